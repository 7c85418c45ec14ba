#include "lib/guest/needs.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/elf/debug_file.h"
#include "lib/elf/search_file.h"
#include "lib/host/workload.h"
#include "lib/json/jsondoc.h"
#include "lib/json/jsonw.h"
#include "lib/process/job.h"

#define SCRIPT_LIMIT (1 << 20)
#define LDD_TIME (120 * NS_PER_SECOND)

/* What may stand around the name of a program or file in a shell's text. */
#define WORD_SEPARATORS " \t\r\n;&|()<>`'\"="

static void add_file(struct needs *needs, const char *path);

/* Returns true only the first time that it is called with this @kind and @name. */
static bool is_new(struct needs *needs, const char *kind, const char *name)
{
	AUTO_FREE char *key = mem_printf("%s %s", kind, name);

	return !json_object_get(needs->seen, key) &&
	       !json_object_set_new_nocheck(needs->seen, key, json_true());
}

void needs_add_word(struct needs *needs, const char *word)
{
	if (!is_new(needs, "word", word))
		return;

	AUTO_FREE char *program = strchr(word, '/') ? NULL : workload_find_program(word);

	if (program)
		add_file(needs, program);
	add_file(needs, word);
}

static void add_words(struct needs *needs, const char *text)
{
	AUTO_FREE char *copy = mem_strdup(text);

	for (char *rest = copy, *word; (word = strsep(&rest, WORD_SEPARATORS));)
		needs_add_word(needs, word);
}

static void add_script(struct needs *needs, const char *path)
{
	AUTO_FREE char *text = NULL;
	size_t size;

	error_free(file_read(AT_FDCWD, path, SCRIPT_LIMIT, &text, &size));
	if (!text || strncmp(text, "#!", 2))
		return;

	char *rest = text + 2, *first_line = strsep(&rest, "\n");
	bool is_shell = strstr(first_line, "sh");

	add_words(needs, first_line);
	for (char *line; is_shell && (line = strsep(&rest, "\n"));)
		if (line[strspn(line, " \t")] != '#')
			add_words(needs, line);
}

static void add_debug_file(struct needs *needs, const char *path)
{
	AUTO_BINARY struct binary *binary = NULL;

	if (is_new(needs, "debug", path))
		error_free(binary_open(path, -1, &binary));

	AUTO_BINARY struct binary *debug = binary ? binary_debug_file(binary, 0, ".symtab") : NULL;

	if (debug)
		free(initramfs_mirror(needs->archive, debug->path));
}

static void add_file(struct needs *needs, const char *path)
{
	AUTO_BINARY struct binary *binary = NULL;
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode) || access(path, R_OK))
		return;
	error_free(binary_open(path, -1, &binary));
	if (binary && needs->has_programs)
		return;

	AUTO_FREE char *real = initramfs_mirror(needs->archive, path);

	if (!real || !is_new(needs, "file", real))
		return;
	if (binary)
		strings_add(&needs->binaries, TAKE(real));
	else
		add_script(needs, real);
}

/* The library in a line of ldd's, "\tNAME => PATH (0x...)" or "\tPATH (0x...)", or null. */
static char *library_in(char *line)
{
	char *arrow = strstr(line, " => "), *address = strstr(line, " (0x");

	if (*line != '\t' || !address)
		return NULL;
	*address = '\0';
	return arrow ? arrow + strlen(" => ") : line + 1;
}

struct error *needs_finish(struct needs *needs)
{
	AUTO_FREE char *ldd = file_find_program("ldd");
	AUTO_FREE const char **argv = mem_array(needs->binaries.count + 2, sizeof(*argv));
	AUTO_JOB_RESULT struct job_result result = { 0 };

	if (!needs->binaries.count)
		return NULL;
	if (!ldd)
		return error_hint(
			error_new(ERROR_SYSTEM, "--kernel needs ldd, which is not on PATH"),
			"it comes with the C library, in the package libc-bin");
	argv[0] = ldd;
	for (size_t i = 0; i < needs->binaries.count; i++)
		argv[i + 1] = needs->binaries.items[i];

	/* ldd's status only says whether some of the binaries are static. */
	struct error *err = job_run(&(struct job){ .argv = argv, .timeout = LDD_TIME }, &result);

	for (char *rest = err ? NULL : result.out.start, *line; (line = strsep(&rest, "\n"));) {
		const char *library = library_in(line);

		if (library)
			add_file(needs, library);
	}
	for (size_t i = 0; needs->wants_debug_files && i < needs->binaries.count; i++)
		add_debug_file(needs, needs->binaries.items[i]);
	return err;
}

static void add_checks_in(struct needs *needs, const char *path)
{
	AUTO_JSON json_t *checks = NULL;
	AUTO_FREE char *home = mem_strdup(path);

	error_free(jsondoc_read(path, &checks));
	needs_add_request(needs, checks, dirname(home));
}

static struct error *add_tree(struct needs *needs, const char *path, bool has_checks)
{
	AUTO_FREE char *real = initramfs_mirror(needs->archive, path);
	AUTO_STRINGS struct strings names = { 0 };
	struct error *err = NULL;
	struct stat status;

	if (!real || stat(real, &status))
		return NULL;
	add_file(needs, real);
	if (has_checks && S_ISREG(status.st_mode) && strcasestr(basename(real), ".json"))
		add_checks_in(needs, path);
	if (S_ISDIR(status.st_mode) && is_new(needs, has_checks ? "checks" : "tree", real))
		err = file_list_all(real, &names);
	for (size_t i = 0; !err && i < names.count; i++) {
		AUTO_FREE char *inner = mem_printf("%s/%s", real, names.items[i]);

		err = add_tree(needs, inner, has_checks);
	}
	return err;
}

static struct error *add_named(struct needs *needs, const char *path, bool has_checks)
{
	if (access(path, R_OK))
		return error_errno(ERROR_REQUEST, errno, "cannot read %s", path);

	AUTO_FREE char *real = initramfs_mirror(needs->archive, path);

	if (!real)
		return error_hint(
			error_new(ERROR_REQUEST, "cannot copy %s to a guest", path),
			"name a regular file or a directory outside /dev, /proc and /sys");
	return add_tree(needs, path, has_checks);
}

struct error *needs_add_path(struct needs *needs, const char *path)
{
	return add_named(needs, path, false);
}

struct error *needs_add_checks(struct needs *needs, const char *path)
{
	struct error *err = add_named(needs, path, true);

	/* A file that the user has named is a check, whatever its extension. */
	if (!err)
		add_checks_in(needs, path);
	return err;
}

void needs_add_command(struct needs *needs, const struct strings *command)
{
	for (size_t i = 0; i < command->count; i++) {
		needs_add_word(needs, command->items[i]);
		add_words(needs, command->items[i]);
	}
}

void needs_add_probed(struct needs *needs, const char *text, const char *program)
{
	static const char *const prefixes[] = { "uprobe:", "uretprobe:", "usdt:", "mem:" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		for (const char *at = text; (at = strstr(at, prefixes[i]));) {
			at += strlen(prefixes[i]);

			AUTO_FREE char *name = mem_strndup(at, strcspn(at, ":"));
			AUTO_BINARY struct binary *binary = NULL;

			needs->wants_debug_files = true;
			needs_add_word(needs, name);
			error_free(search_file_for(name, program, &binary));
			if (binary)
				add_file(needs, binary->path);
		}
	}
}

/* Whether @key is @name, or is a matrix's JSON Pointer with a part that starts with @name. */
static bool is_key(const char *key, const char *name)
{
	const char *found = *key == '/' ? strstr(key, name) : NULL;

	return !strcmp(key, name) || (found && found[-1] == '/');
}

/* Adds the files that @text, a string in a request, names. @key is the nearest key above @text. */
static void add_string(struct needs *needs, const char *key, const char *text, const char *home)
{
	AUTO_FREE char *beside = home ? mem_printf("%s/%s", home, text) : NULL;

	needs_add_probed(needs, text, NULL);
	if (is_key(key, "tracefs"))
		error_free(add_tree(needs, text, false));
	if (!is_key(key, "command") && !is_key(key, "uprobe_path"))
		return;
	needs_add_word(needs, text);
	add_words(needs, text);
	if (beside)
		add_file(needs, beside);
}

static void add_value(struct needs *needs, const char *key, const json_t *value, const char *home)
{
	const json_t *inner;
	size_t i;

	if (json_is_string(value))
		add_string(needs, key, json_string_value(value), home);
	needs->wants_debug_files |= is_key(key, "symbols") || is_key(key, "unwind") ||
				    is_key(key, "lines") || is_key(key, "callchain") ||
				    is_key(key, "call_graph");
	json_array_foreach(value, i, inner)
		add_value(needs, key, inner, home);
	json_object_foreach((json_t *)value, key, inner)
		add_value(needs, key, inner, home);
}

void needs_add_request(struct needs *needs, const json_t *request, const char *home)
{
	add_value(needs, "", request, home);
}

void needs_begin(struct needs *needs, struct initramfs *archive)
{
	*needs = (struct needs){ .archive = archive, .seen = json_object() };
}

void needs_add_basics(struct needs *needs)
{
	static const char *const files[] = { "/bin/sh", "/etc/ld.so.cache", "/etc/passwd",
					     "/etc/group" };
	AUTO_FREE char *workload = workload_find_own();

	add_file(needs, workload ?: "");
	needs_add_word(needs, WORKLOAD_NAME);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		add_file(needs, files[i]);
}

void needs_free(struct needs *needs)
{
	strings_free(&needs->binaries);
	json_decref(needs->seen);
}
