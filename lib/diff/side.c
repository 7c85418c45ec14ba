#include "lib/diff/side.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/guest/guest.h"
#include "lib/host/processes.h"
#include "lib/json/jsonw.h"
#include "lib/process/job.h"

#define SAVED_LIMIT ((size_t)JOB_OUTPUT_LIMIT_MB << 20)
#define RUNNING_TIME (3600 * NS_PER_SECOND)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LARGEST_EXACT_REAL 0x1p53

static const char kinds_hint[] = "a side is a kernel, the word running, a saved tracefs, or a file "
				 "with the lines of describe or explain, in UTF-8";

static struct error *read_saved(struct side *side)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	struct error *err =
		strcmp(side->name, "-")
			? file_read(AT_FDCWD, side->name, SAVED_LIMIT, &text, &size)
			: file_read_fd(STDIN_FILENO, "stdin", SAVED_LIMIT, &text, &size);

	if (err) {
		err->kind = ERROR_REQUEST;
		return error_hint(err, "%s", kinds_hint);
	}

	size_t mark = strncmp(text, BYTE_ORDER_MARK, 3) ? 0 : 3;

	side->kind = SIDE_SAVED;
	buffer_add(&side->lines, text + mark, size - mark);
	return NULL;
}

/* Whether the regular file at @path starts as JSON lines do, or is empty. */
static bool looks_saved(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char start[64] = "";

	if (fd < 0 || read(fd, start, sizeof(start) - 1) <= 0)
		return true;
	return start[strspn(start, BYTE_ORDER_MARK " \t\r\n")] == '{';
}

struct error *side_open(struct side *side, const char *name)
{
	AUTO_FREE char *events = mem_printf("%s/events", name);
	struct stat status;

	*side = (struct side){ name, SIDE_KERNEL };
	if (!strcmp(name, "running"))
		side->kind = SIDE_RUNNING;
	else if (!access(events, F_OK))
		side->kind = SIDE_TRACEFS;
	else if (stat(name, &status) ||
		 (S_ISREG(status.st_mode) ? looks_saved(name) : !S_ISDIR(status.st_mode)))
		return read_saved(side);
	return NULL;
}

static void write_request(struct buffer *text, const json_t *request)
{
	for (size_t i = 0; i < json_array_size(request); i++)
		jsonw_line(text, json_array_get(request, i));
}

/* Gives the side the stdout @out of a command that has exited, or fails with its stderr @err. */
static struct error *take_lines(struct side *side, const struct question *question, int status,
				struct buffer *out, struct buffer *err)
{
	const char *prefix = "perf2json: ";

	if (!status || (question->may_fail && buffer_size(out))) {
		side->lines = *out;
		*out = (struct buffer){ 0 };
		return NULL;
	}

	AUTO_FREE char *text = buffer_take_string(err);
	char *rest = text + (strncmp(text, prefix, strlen(prefix)) ? 0 : strlen(prefix));
	const char *message = strsep(&rest, "\n"), *hint = strsep(&rest, "\n");
	struct error *failure = error_new(status == ERROR_SYSTEM ? ERROR_SYSTEM : ERROR_REQUEST,
					  "%s: %s", side->name, message);

	if (!*message)
		mem_append(&failure->message, "perf2json ended with status %d", status);
	return hint && *hint == ' ' ? error_hint(failure, "%s", hint + strspn(hint, " ")) : failure;
}

static struct error *ask_here(struct side *side, const struct question *question)
{
	AUTO_STRINGS struct strings argv = { 0 };
	AUTO_BUFFER struct buffer input = { 0 };
	AUTO_JOB_RESULT struct job_result result = { 0 };

	strings_add(&argv,
		    realpath(PROCESSES_OWN_PROGRAM, NULL) ?: mem_strdup(PROCESSES_OWN_PROGRAM));
	for (size_t i = 0; i < question->words.count; i++)
		strings_add(&argv, mem_strdup(question->words.items[i]));
	if (side->kind == SIDE_TRACEFS)
		strings_add(&argv, mem_printf("--tracefs=%s", side->name));
	write_request(&input, question->request);

	struct job job = { (const char *const *)argv.items, buffer_view(&input), RUNNING_TIME };
	struct error *err = job_run(&job, &result);

	if (err || result.end == JOB_EXITED)
		return err ?: take_lines(side, question, result.status, &result.out, &result.err);

	AUTO_FREE char *end = job_describe_end(&job, &result);

	return error_new(ERROR_SYSTEM, "%s: perf2json %s", side->name, end);
}

static struct error *pack(struct errand *errand, const struct question *question,
			  const struct guest_options *options)
{
	AUTO_BUFFER struct buffer input = { 0 };
	struct error *err = errand_begin(errand, options);

	if (err)
		return err;
	write_request(&input, question->request);
	errand_set_input(errand, buffer_view(&input));
	if (question->request)
		needs_add_request(&errand->needs, question->request, NULL);
	return errand_finish(errand, &question->words);
}

static struct error *ask_guests(struct side sides[SIDES], const struct question *question,
				const struct guest_options *options)
{
	AUTO_STRINGS struct strings paths = { 0 };
	AUTO(errand_free) struct errand errand = { 0 };
	AUTO(guests_free) struct guests guests = { 0 };

	for (struct side *side = sides; side < sides + SIDES; side++)
		if (side->kind == SIDE_KERNEL)
			strings_add(&paths, mem_strdup(side->name));
	if (!paths.count)
		return NULL;

	struct error *err = guests_open(&guests, &paths);

	if (err && !err->code && err->hint)
		mem_append(&err->hint, "; %s", kinds_hint);
	if (!err)
		err = pack(&errand, question, options) ?: guests_run(&guests, &errand, NULL, NULL);

	struct guest *guest = guests.items;

	for (struct side *side = sides; !err && side < sides + SIDES; side++) {
		if (side->kind != SIDE_KERNEL)
			continue;
		err = guest->failure ? TAKE(guest->failure)
				     : take_lines(side, question, guest->status,
						  &guest->streams[GUEST_STDOUT],
						  &guest->streams[GUEST_STDERR]);
		guest++;
	}
	return err;
}

struct error *sides_ask(struct side sides[SIDES], const struct question *question,
			const struct guest_options *options)
{
	struct error *err = NULL;

	for (struct side *side = sides; !err && side < sides + SIDES; side++)
		if (side->kind == SIDE_RUNNING || side->kind == SIDE_TRACEFS)
			err = ask_here(side, question);
	return err ?: ask_guests(sides, question, options);
}

/* Returns a new reference to @json, in which each whole real has become an integer again. */
static json_t *restore_integers(json_t *json)
{
	double real = json_real_value(json);
	const char *key;
	json_t *value;
	size_t i;

	if (json_is_real(json) && real >= -LARGEST_EXACT_REAL && real <= LARGEST_EXACT_REAL &&
	    real == (double)(json_int_t)real)
		return json_integer((json_int_t)real);
	json_array_foreach(json, i, value)
		json_array_set_new(json, i, restore_integers(value));
	json_object_foreach(json, key, value)
		json_object_iter_set_new(json, json_object_key_to_iter(key),
					 restore_integers(value));
	return json_incref(json);
}

/*
 * Reads the value at *@at, and moves past it. Numbers are read as reals, since jansson refuses the
 * integers from 2^63 on, which a line may have outside the keys that diff compares.
 */
static json_t *read_value(const char **at, const char *end, json_error_t *fault)
{
	AUTO_JSON json_t *line = json_loadb(
		*at, end - *at, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL,
		fault);

	*at += fault->position;
	return line ? restore_integers(line) : NULL;
}

static size_t line_number(const struct side *side, const char *at)
{
	size_t number = 1;

	for (const char *p = side->lines.start; p + 1 < at; p++)
		number += *p == '\n';
	return number;
}

static struct error *vet_kernel(const json_t *line, json_t **kernel)
{
	json_t *own = json_object_get(line, "kernel");

	if (!*kernel)
		*kernel = json_incref(own);
	if (!own || json_equal(own, *kernel))
		return NULL;
	return error_hint(error_new(ERROR_REQUEST, "the lines are from more than one kernel"),
			  "save each kernel's lines in a file of its own");
}

struct error *side_visit(const struct side *side,
			 struct error *(*visit)(json_t *line, void *context), void *context)
{
	const char *at = side->lines.start, *end = side->lines.pos;
	AUTO_JSON json_t *kernel = NULL;
	json_error_t fault;

	for (bool is_first = true;; is_first = false) {
		while (at < end && isspace((u8)*at))
			at++;
		if (at == end && is_first)
			return error_hint(error_new(ERROR_REQUEST, "%s has no lines", side->name),
					  "%s", kinds_hint);
		if (at == end)
			return NULL;

		AUTO_JSON json_t *line = read_value(&at, end, &fault);
		struct error *err = line ? vet_kernel(line, &kernel) ?: visit(line, context)
					 : error_new(ERROR_REQUEST, "not JSON: %s", fault.text);

		if (err && side->kind == SIDE_SAVED)
			return error_context(err, "%s, line %zu", side->name,
					     line_number(side, at));
		if (err)
			return error_context(err, "%s", side->name);
	}
}

bool side_starts_with_key(const struct side *side, const char *key)
{
	const char *at = side->lines.start;
	json_error_t fault;
	AUTO_JSON json_t *line = at ? read_value(&at, side->lines.pos, &fault) : NULL;

	return json_object_get(line, key);
}

void side_free(struct side *side)
{
	buffer_free(&side->lines);
}
