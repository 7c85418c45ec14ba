/*
 * The files of this machine that a guest needs, each at the path that it has here. With a program
 * come its libraries, with a script its interpreter, and with a shell script the programs that it
 * names.
 */
#pragma once

#include "lib/guest/initramfs.h"

struct needs {
	struct initramfs *archive;
	/*
	 * The guest's programs come from --root, so only needs_add_path() copies programs and
	 * libraries from this machine.
	 */
	bool has_programs;
	bool wants_debug_files; /* a probe, or a request for symbols, also sets this */

	/* Private. */
	struct strings binaries; /* whose libraries needs_finish() adds */
	json_t *seen;
};

void needs_begin(struct needs *needs, struct initramfs *archive);
struct error *needs_finish(struct needs *needs);
void needs_free(struct needs *needs);

/* Adds the workload, /bin/sh, the loader's cache, /etc/passwd and /etc/group. */
void needs_add_basics(struct needs *needs);

/* Adds a file, or a directory and all below it. */
struct error *needs_add_path(struct needs *needs, const char *path);

/* The functions below skip any file that does not exist. The command in the guest reports it. */

/* Adds the program on PATH that is called @word, and the regular file at the path @word. */
void needs_add_word(struct needs *needs, const char *word);

/* Adds the programs and regular files that the words of @command name. */
void needs_add_command(struct needs *needs, const struct strings *command);

/* Adds the files that the events in @text probe. @program is the command's first word, or null. */
void needs_add_probed(struct needs *needs, const char *text, const char *program);

/* Adds what a request or a check names. @home is the directory of a check's file, or null. */
void needs_add_request(struct needs *needs, const json_t *request, const char *home);

/* Adds @path, a file or a directory of checks, and the files that those checks name. */
struct error *needs_add_checks(struct needs *needs, const char *path);
