/*
 * The files of this machine that a guest needs, each at the path that it has here. A program brings
 * its libraries. A script brings its interpreter, and a shell's script the programs
 * that it names.
 */
#pragma once

#include "lib/guest/initramfs.h"

struct needs {
	struct initramfs *archive;
	bool has_programs; /* from --root, so no program or library is taken but by needs_add_path()
			    */
	bool wants_debug_files; /* a probe, or a request for symbols, also sets this */

	/* Private. */
	struct strings binaries; /* whose libraries needs_finish() adds */
	json_t *seen;
};

void needs_begin(struct needs *needs, struct initramfs *archive);
struct error *needs_finish(struct needs *needs);
void needs_free(struct needs *needs);

/* Adds the workload, sh, and the names of users. */
void needs_add_basics(struct needs *needs);

/* Adds a file, or a directory and all below it. */
struct error *needs_add_path(struct needs *needs, const char *path);

/* The functions below pass over whatever does not exist, and leave the complaint to the guest. */

/* Adds the program on PATH that is called @word, and the regular file at the path @word. */
void needs_add_word(struct needs *needs, const char *word);

/* Adds the programs and regular files that the words of @command name. */
void needs_add_command(struct needs *needs, const struct strings *command);

/* Adds the files that the events in @text probe. @program is the command's first word, or null. */
void needs_add_probed(struct needs *needs, const char *text, const char *program);

/* Adds what a request or a check names. @home is the directory of a check's file, or null. */
void needs_add_request(struct needs *needs, const json_t *request, const char *home);

/* Adds the file or directory of checks @path with what they name. */
struct error *needs_add_checks(struct needs *needs, const char *path);
