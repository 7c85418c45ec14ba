#include "lib/check/filters.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "lib/json/jsonw.h"

/* The program is one argument of jq's, and the kernel allows an argument 128 KiB. */
#define PROGRAM_MAX (120 << 10)
#define FILTERS_MAX 1000

/* Beyond this much input, jq's start is the smaller part of its time. */
#define LINES_MAX (1 << 20)

#define START_SECONDS 20
#define ANSWER_SECONDS 2

static void add_filter(struct filters *filters, const json_t *value)
{
	const char *text = json_string_value(value);

	/* These would reach beyond their own question, or do not compile inside another filter. */
	if (!text || strstr(text, "input") || strstr(text, "halt") || strstr(text, "include") ||
	    strstr(text, "import") || strstr(text, "__loc__"))
		return;
	if (!filters->numbers)
		filters->numbers = json_object();
	if (!json_object_get(filters->numbers, text) &&
	    json_object_size(filters->numbers) < FILTERS_MAX)
		json_object_set_new(filters->numbers, text,
				    json_integer((json_int_t)json_object_size(filters->numbers)));
}

void filters_collect(struct filters *filters, const json_t *document)
{
	const char *key;
	json_t *value, *item;
	size_t i;

	json_array_foreach(document, i, item)
		filters_collect(filters, item);
	json_object_foreach((json_t *)document, key, value) {
		const char *last_step = strrchr(key, '/');

		if (!strcmp(key, "jq"))
			add_filter(filters, value);
		else if (last_step && !strcmp(last_step, "/jq"))
			json_array_foreach(value, i, item)
				add_filter(filters, item);
		else
			filters_collect(filters, value);
	}
}

/* No bracket surrounds a filter, since one with its own unpaired must not come to compile. */
static char *make_program(const json_t *numbers)
{
	struct buffer program = { 0 };
	const char *filter;
	json_t *number;

	buffer_literal(&program,
		       "true, (inputs | try ([.variant as $variant | if false then empty ");
	json_object_foreach((json_t *)numbers, filter, number)
		if (buffer_size(&program) + strlen(filter) < PROGRAM_MAX)
			buffer_printf(&program, "elif .number == %lld then .lines | %s\n",
				      json_integer_value(number), filter);
	buffer_literal(&program, "else empty end] == [.wanted]) catch false)");
	return buffer_take_string(&program);
}

static _Noreturn void become_jq(const char *jq, const char *program, int socket, pid_t parent)
{
	int null = open("/dev/null", O_WRONLY | O_CLOEXEC);

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() == parent && dup2(socket, STDIN_FILENO) >= 0 &&
	    dup2(socket, STDOUT_FILENO) >= 0 && dup2(null, STDERR_FILENO) >= 0)
		execl(jq, jq, "-n", "--unbuffered", program, NULL);
	_exit(1);
}

static void stop_jq(struct filters *filters)
{
	if (!filters->pid)
		return;
	kill(filters->pid, SIGKILL);
	waitpid(filters->pid, NULL, 0);
	close(filters->socket);
	filters->pid = 0;
}

static void set_patience(int socket, int seconds)
{
	struct timeval limit = { .tv_sec = seconds };

	setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
}

/* jq writes each answer whole. After anything but the two that it should give, it is stopped. */
static bool read_answer(struct filters *filters)
{
	char answer[16] = "";

	if (recv(filters->socket, answer, sizeof(answer) - 1, 0) > 0 && !strcmp(answer, "true\n"))
		return true;
	if (strcmp(answer, "false\n"))
		stop_jq(filters);
	return false;
}

/* The program's first answer says that it has compiled. */
static bool start_jq(struct filters *filters, const char *jq)
{
	AUTO_FREE char *program = make_program(filters->numbers);
	pid_t self = getpid(), child;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return false;
	child = fork();
	if (!child)
		become_jq(jq, program, ends[1], self);
	close(ends[1]);
	if (child < 0) {
		close(ends[0]);
		return false;
	}
	filters->pid = child;
	filters->socket = ends[0];
	set_patience(ends[0], START_SECONDS);
	if (!read_answer(filters))
		return false;
	set_patience(ends[0], ANSWER_SECONDS);
	return true;
}

static void write_question(struct buffer *w, const json_t *number,
			   const struct filter_question *question)
{
	buffer_literal(w, "{\"number\":");
	jsonw_value(w, number);
	jsonw_key(w, "variant");
	jsonw_value(w, question->variant ?: json_null());
	jsonw_key(w, "wanted");
	jsonw_value(w, question->wanted);
	buffer_literal(w, "\"lines\":[");
	for (size_t i = 0; i < question->lines.size; i++)
		buffer_add(w,
			   question->lines.data[i] == '\n' ? (const u8 *)","
							   : &question->lines.data[i],
			   1);
	jsonw_close(w, ']');
	jsonw_end_line(w);
}

bool filters_confirm(struct filters *filters, const char *jq,
		     const struct filter_question *question)
{
	const json_t *number = json_object_get(filters->numbers, question->filter);
	AUTO_BUFFER struct buffer text = { 0 };

	if (!number || filters->is_broken || question->lines.size > LINES_MAX)
		return false;
	filters->is_broken = !filters->pid && !start_jq(filters, jq);
	if (filters->is_broken)
		return false;
	write_question(&text, number, question);
	if (send(filters->socket, text.start, buffer_size(&text), MSG_NOSIGNAL) ==
	    (ssize_t)buffer_size(&text))
		return read_answer(filters);
	stop_jq(filters);
	return false;
}

void filters_free(struct filters *filters)
{
	stop_jq(filters);
	json_decref(filters->numbers);
}
