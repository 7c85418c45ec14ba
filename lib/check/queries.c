#include "lib/check/queries.h"

#include <errno.h>
#include <sys/socket.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/host/processes.h"
#include "lib/json/jsonw.h"

/* A batch and the module are one argument of jq, and the kernel allows an argument 128 KiB. */
#define BATCH_BYTES (80 << 10)
#define MODULE_BYTES (40 << 10)
#define QUERY_OVERHEAD 160 /* also keeps a batch under jq's limit of 4096 closures */

#define NESTING_MAX 64
#define COMPILE_TIMEOUT (120 * NS_PER_SECOND)
#define READ_SIZE (64 << 10)
#define INCLUDE "include \"perf2json\";"

/*
 * Moves *@text past @closer. Returns false if a bracket, string or comment is not closed properly.
 */
static bool skip_code(const char **text, char closer, int depth);

static bool skip_string(const char **text, int depth)
{
	for (char c; (c = *(*text)++);) {
		if (c == '"')
			return true;
		if (c == '\\' && (!(c = *(*text)++) || (c == '(' && !skip_code(text, ')', depth))))
			return false;
	}
	return false;
}

/* The versions of jq disagree on whether a backslash or a carriage return ends a comment's line. */
static bool skip_comment(const char **text)
{
	*text += strcspn(*text, "\n\r\\");
	return !**text || **text == '\n';
}

static bool skip_code(const char **text, char closer, int depth)
{
	static const char openers[] = "([{", closers[] = ")]}";
	bool is_sound = ++depth < NESTING_MAX;

	while (is_sound) {
		char c = *(*text)++;
		const char *opener = strchr(openers, c);

		if (!c || strchr(closers, c))
			return c == closer;
		if (opener)
			is_sound = skip_code(text, closers[opener - openers], depth);
		else if (c == '"')
			is_sound = skip_string(text, depth);
		else if (c == '#')
			is_sound = skip_comment(text);
	}
	return false;
}

static bool may_join_batch(const char *text)
{
	/* Builtins that would see or disturb the batch, and directives that must come first. */
	static const char *const words[] = { "input", "halt",	    "$__loc__",
					     "$ARGS", "include \"", "import \"" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (strstr(text, words[i]))
			return false;
	return strlen(text) < BATCH_BYTES / 2 && skip_code(&text, '\0', 0);
}

void queries_init(struct queries *queries, const struct programs *programs)
{
	*queries = (struct queries){ programs, .indexes = json_object(), .socket = -1 };
	if (programs->jq_module)
		error_free(file_read(AT_FDCWD, programs->jq_module, MODULE_BYTES, &queries->module,
				     NULL));
}

void queries_add(struct queries *queries, const char *text)
{
	bool includes = queries->module && !strncmp(text, INCLUDE, strlen(INCLUDE));
	const char *body = text + (includes ? strlen(INCLUDE) : 0);
	size_t size = strlen(body) + QUERY_OVERHEAD, index = queries->count;

	if (json_object_get(queries->indexes, text) || !may_join_batch(body))
		return;
	json_object_set_new(queries->indexes, text, json_integer((json_int_t)index));

	bool starts_batch = !index || queries->batch_size + size > BATCH_BYTES;
	struct query query = { mem_strdup(body), includes,
			       starts_batch ? index : queries->items[index - 1].batch_start };

	queries->batch_size = size + (starts_batch ? 0 : queries->batch_size);
	*MEM_PUSH(queries->items, queries->count) = query;
}

/*
 * The jq program for a batch. It prints an empty line at once, to show that it has compiled. It
 * then prints a line for each question: the answer as JSON, or an empty line if the query gave an
 * error or not exactly one value.
 */
static char *write_program(const struct queries *queries, size_t first, size_t end)
{
	struct buffer lists[2] = { 0 }, w = { 0 };

	for (size_t i = first; i < end; i++)
		if (queries->items[i].text)
			buffer_printf(&lists[queries->items[i].includes_module],
				      "if .query == %zu then .lines | [limit(2; (\n%s\n))] else "
				      "empty end, ",
				      i, queries->items[i].text);

	bool needs_module = buffer_size(&lists[true]);
	AUTO_FREE char *plain = buffer_take_string(&lists[false]);
	AUTO_FREE char *with_module = buffer_take_string(&lists[true]);

	buffer_printf(&w,
		      "\"\", (inputs | .variant as $variant | try ((%s(%s\n%sempty)) | "
		      "if length == 1 then .[0] | tojson else \"\" end) catch \"\")",
		      plain, needs_module ? queries->module : "", with_module);
	return buffer_take_string(&w);
}

static void stop_jq(struct queries *queries)
{
	child_free(&queries->jq);
	scope_close(&queries->socket);
}

/* Sends @question, and reads one line of reply. If no line comes, stops jq. */
static enum query_outcome converse(struct queries *queries, struct bytes question, u64 timeout,
				   char **line)
{
	struct timeval limit = { (time_t)(timeout / NS_PER_SECOND),
				 (long)(timeout % NS_PER_SECOND / 1000) };
	AUTO_BUFFER struct buffer reply = { 0 };
	ssize_t size = 1;

	setsockopt(queries->socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
	setsockopt(queries->socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	for (size_t sent = 0; size > 0 && sent < question.size; sent += size)
		size = send(queries->socket, question.data + sent, question.size - sent,
			    MSG_NOSIGNAL);
	while (size > 0 && buffer_size(&reply) < JOB_OUTPUT_LIMIT_MB << 20) {
		size = recv(queries->socket, buffer_reserve(&reply, READ_SIZE), READ_SIZE, 0);
		reply.pos += size > 0 ? size : 0;
		if (size > 0 && reply.pos[-1] == '\n') {
			reply.pos--;
			*line = buffer_take_string(&reply);
			return QUERY_ANSWERED;
		}
	}

	bool timed_out = size < 0 && errno == EAGAIN;

	stop_jq(queries);
	return timed_out ? QUERY_TIMED_OUT : QUERY_UNANSWERED;
}

static _Noreturn void become_jq(const char *jq, const char *program, int socket)
{
	dup2(socket, STDIN_FILENO);
	dup2(socket, STDOUT_FILENO);
	dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
	processes_offer_to_oom_killer();
	execl(jq, jq, "-nr", "--unbuffered", program, NULL);
	_exit(ERROR_CANNOT_RUN);
}

/* Starts jq on the queries from @first up to @end. Returns whether all of them compile. */
static bool start_jq(struct queries *queries, size_t first, size_t end)
{
	AUTO_FREE char *program = write_program(queries, first, end);
	AUTO_FREE char *greeting = NULL;
	int ends[2];

	stop_jq(queries);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return false;
	if (!child_fork(&queries->jq, CHILD_DIES))
		become_jq(queries->programs->jq, program, ends[1]);
	close(ends[1]);
	queries->socket = ends[0];
	return converse(queries, (struct bytes){ 0 }, COMPILE_TIMEOUT, &greeting) == QUERY_ANSWERED;
}

/* Finds, by halves, the queries that keep the range from compiling, and takes them out. */
static void drop_broken(struct queries *queries, size_t first, size_t end)
{
	size_t middle = (first + end) / 2;

	if (end - first == 1) {
		free(TAKE(queries->items[first].text));
		return;
	}
	if (!start_jq(queries, first, middle))
		drop_broken(queries, first, middle);
	if (!start_jq(queries, middle, end))
		drop_broken(queries, middle, end);
}

static bool load_batch(struct queries *queries, size_t first)
{
	size_t end = first;

	if (queries->jq.pid && queries->loaded == first)
		return true;
	while (end < queries->count && queries->items[end].batch_start == first)
		end++;
	queries->loaded = first;
	if (start_jq(queries, first, end))
		return true;
	drop_broken(queries, first, end);
	if (start_jq(queries, first, end))
		return true;
	for (size_t i = first; i < end; i++)
		free(TAKE(queries->items[i].text));
	return false;
}

enum query_outcome queries_ask(struct queries *queries, const char *text, const json_t *variant,
			       struct bytes lines, u64 timeout, char **answer)
{
	const json_t *index = json_object_get(queries->indexes, text);
	const struct query *query = index ? &queries->items[json_integer_value(index)] : NULL;
	AUTO_BUFFER struct buffer question = { 0 };

	if (!query || !query->text || !load_batch(queries, query->batch_start))
		return QUERY_UNANSWERED;
	if (!query->text) /* loading has shown that it does not compile */
		return QUERY_UNANSWERED;
	buffer_printf(&question, "{\"query\":%lld,\"variant\":", json_integer_value(index));
	jsonw_value(&question, variant ?: json_null());
	buffer_literal(&question, "\"lines\":[");

	/* Join the lines with commas, to make the elements of an array. */
	char *to = buffer_reserve(&question, lines.size);

	for (size_t i = 0; i < lines.size; i++)
		to[i] = (char)(lines.data[i] == '\n' && i + 1 < lines.size ? ',' : lines.data[i]);
	question.pos += lines.size;
	buffer_literal(&question, "]}\n");

	enum query_outcome outcome = converse(queries, buffer_view(&question), timeout, answer);

	if (outcome != QUERY_ANSWERED || **answer)
		return outcome;
	free(TAKE(*answer));
	return QUERY_UNANSWERED;
}

void queries_free(struct queries *queries)
{
	if (!queries->indexes)
		return;
	stop_jq(queries);
	for (size_t i = 0; i < queries->count; i++)
		free(queries->items[i].text);
	free(queries->items);
	free(queries->module);
	json_decref(queries->indexes);
}
