#include "lib/live/probe_refusal.h"

#include <errno.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/host/lockdown.h"
#include "lib/probe/kernel.h"

#define LOG_LIMIT (1 << 20)
#define COMMAND "\n  Command: "

/*
 * An entry of error_log is
 *
 *	[ 12.3] trace_uprobe: error: REASON
 *	  Command: LINE
 *	             ^
 *
 * and any tool may have written one, so ours is the last that has our group in it. Returns the
 * reason, or null, and sets *@word to the number of the word that the caret is under.
 */
static char *read_reason(int root, const char *line, size_t *word)
{
	AUTO_FREE char *key = mem_printf(COMMAND "%.*s ", (int)strcspn(line, " "), line);
	AUTO_FREE char *log = NULL;
	char *command = NULL;

	error_free(file_read(root, "error_log", LOG_LIMIT, &log, NULL));
	for (char *at = log; at && (at = strstr(at, key)); at++)
		command = at;
	if (!command)
		return NULL;
	*command = '\0';
	command += strlen(COMMAND);

	const char *heading = strrchr(log, '\n') ?: log, *caret = strchrnul(command, '\n');
	const char *reason = strstr(heading, "error: ");
	size_t column = *caret ? 1 + strspn(caret + 1, " ") : 0;

	for (size_t i = 0; i + strlen(COMMAND) < column && command + i < caret; i++)
		*word += command[i] == ' ';
	return reason ? mem_strdup(reason + strlen("error: ")) : NULL;
}

static struct error *blame_argument(const struct probe_arg *arg, const char *reason)
{
	struct error *err = error_new(ERROR_SYSTEM, "the kernel refuses the argument %s: \"%s\"",
				      arg->written ? arg->written : arg->name, reason);

	return error_hint(err, "the kernel got it as %s=%s; %s", arg->name, arg->fetch,
			  strstr(reason, "register")
				  ? "registers have the kernel's names, such as %di, %r8 and %x0"
				  : "change it or leave it out");
}

/* tracefs often says only EINVAL. Returns the probe PMU's errno, which fallbacks depend on. */
static int as_pmu_would(const struct event *event, int code)
{
	if (code != EINVAL || event->probe != PROBE_KERNEL || !event->probe_text)
		return code;

	size_t count = probe_kernel_count(event->probe_text);

	return count == 1 ? code : count ? EADDRNOTAVAIL : ENOENT;
}

/* What the kernel means by the errnos that it has for a kprobe's place. */
static const char *kprobe_cause(int code)
{
	return code == ENOENT	       ? "there is no such function"
	       : code == EADDRNOTAVAIL ? "several functions have that name"
	       : code == EILSEQ	       ? "that is not the start of an instruction"
				       : "it is unknown, or barred from probing";
}

static struct error *blame_place(const struct event *event, const char *line, int code,
				 const char *reason)
{
	const char *place = strchr(line, ' ') + 1;
	AUTO_FREE char *cause =
		mem_strdup(event->probe == PROBE_KERNEL ? kprobe_cause(code) : strerror(code));

	if (reason)
		mem_append(&cause, " (\"%s\")", reason);

	struct error *err = error_new(ERROR_SYSTEM, "the kernel cannot probe %.*s: %s",
				      (int)strcspn(place, " "), place, cause);

	if (event->probe == PROBE_USER)
		return error_hint(error_field(err, "uprobe_path"), "the definition was: %s", line);
	error_hint(error_field(err, code == EILSEQ ? "probe_offset" : "kprobe_func"),
		   "choose a function that /proc/kallsyms lists once, and an offset that starts an "
		   "instruction; some functions are barred from probing");
	return event->probe_text ? probe_hint_kernel_function(err, event->probe_text) : err;
}

struct error *probe_refusal(const struct event *event, const char *line, int code, int root)
{
	size_t word = 0;
	AUTO_FREE char *reason = read_reason(root, line, &word);
	struct error *err;

	if (code == EPERM && lockdown_hides_kernel())
		err = error_hint(
			error_new(ERROR_SYSTEM, LOCKDOWN_CAUSE),
			"use a tracepoint or a uprobe without arguments; or " LOCKDOWN_FIX);
	else if (reason && word >= 2 && word - 2 < event->spec->arg_count)
		err = blame_argument(&event->spec->args[word - 2], reason);
	else
		err = blame_place(event, line, code = as_pmu_would(event, code), reason);
	return error_stage(error_set_errno(err, code), STAGE_OPEN);
}
