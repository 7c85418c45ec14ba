#include "lib/output/console.h"

#include <poll.h>

#include "lib/base/utf8.h"
#include "lib/host/signals.h"
#include "lib/json/jsonw.h"

#define ERASE_LINE "\r\033[K"

/* A terminal that accepts nothing for this long is taken to be stopped, as by Ctrl-S. */
#define PATIENCE_MS 200

static bool is_capable_terminal(int fd)
{
	const char *term = getenv("TERM");

	return isatty(fd) && !(term && !strcmp(term, "dumb"));
}

bool console_wants_colour(int fd)
{
	const char *off = getenv("NO_COLOR");

	return is_capable_terminal(fd) && !(off && *off);
}

bool console_wants_status(int output_fd)
{
	return is_capable_terminal(STDERR_FILENO) && !isatty(output_fd);
}

static bool await_room(bool must_wait)
{
	struct pollfd fd = { STDERR_FILENO, POLLOUT };

	for (int ready; (ready = poll(&fd, 1, PATIENCE_MS)) <= 0;)
		if (!ready && (!must_wait || signals_stop_level()))
			return false;
	return true;
}

static void say(bool must_wait, const char *before, const char *text, const char *after)
{
	AUTO_FREE char *all = mem_printf("%s%s%s", before, text, after);

	if (!*all || !await_room(must_wait))
		return;

	/* If stderr is broken, there is nowhere left to say so. */
	if (write(STDERR_FILENO, all, strlen(all)) < 0)
		return;
}

static void add_printable(char **text, const char *format, const char *part)
{
	AUTO_FREE char *printable = part && *part ? utf8_printable(bytes_of(part)) : NULL;

	if (printable)
		mem_append(text, format, printable);
}

static void say_lines(bool must_wait, const char *text)
{
	say(must_wait, is_capable_terminal(STDERR_FILENO) ? ERASE_LINE : "", text, "\n");
}

void console_report(const struct error *err)
{
	AUTO_FREE char *text =
		mem_strdup(err->kind == ERROR_NONE ? "perf2json: warning: " : "perf2json: ");
	AUTO_FREE char *hint = err->hint ? mem_strdup(err->hint) : NULL;

	if (err->kind == ERROR_REQUEST || (err->where && !strncmp(err->where, "/steps/", 7)))
		add_printable(&text, "at %s: ", err->where);
	add_printable(&text, "%s: ", err->event);
	if (err->kind == ERROR_SYSTEM && err->event && err->code)
		mem_append(&text, "%s gave %s: ", error_stage_name(error_stage_of(err)),
			   error_code_name(err->code));
	add_printable(&text, "%s", err->message);
	for (char *rest = hint; rest;)
		add_printable(&text, "\n  %s", strsep(&rest, "\n"));
	say_lines(true, text);
}

void console_report_all(struct warnings *warnings, bool may_wait)
{
	struct pollfd fd = { STDERR_FILENO, POLLOUT };

	while (warnings->first && (may_wait || poll(&fd, 1, 0) > 0)) {
		AUTO_ERROR struct error *warning = warnings_take(warnings);

		console_report(warning);
	}
}

static void say_sentence(bool must_wait, const char *sentence)
{
	AUTO_FREE char *text = mem_strdup("perf2json: ");

	add_printable(&text, "%s", sentence);
	say_lines(must_wait, text);
}

void console_note(const char *format, ...)
{
	AUTO_FREE char *sentence = MEM_FORMAT_ARGS(format);

	say_sentence(true, sentence);
}

void console_aside(const char *format, ...)
{
	AUTO_FREE char *sentence = MEM_FORMAT_ARGS(format);

	say_sentence(false, sentence);
}

void console_status(const char *format, ...)
{
	AUTO_FREE char *text = mem_strdup("");
	AUTO_FREE char *status = MEM_FORMAT_ARGS(format);

	add_printable(&text, "%s", status);

	/* With wrapping off, a narrow terminal cuts the line short instead of scrolling. */
	say(false, ERASE_LINE "\033[?7l", text, "\033[?7h\r");
}

void console_status_clear(void)
{
	say(false, is_capable_terminal(STDERR_FILENO) ? ERASE_LINE : "", "", "");
}
