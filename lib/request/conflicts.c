#include "lib/request/conflicts.h"

#include <string.h>

static struct error *conflict(const char *message, const char *hint)
{
	return error_hint(error_new(ERROR_REQUEST, "%s", message), "%s", hint);
}

struct error *conflicts_without_guest(const struct options *options, const char *hint)
{
	for (size_t i = 0; i < options->typed.count; i++)
		if (options_is_for_guests(&option_keys[options->typed.items[i]]))
			return conflict("an option for a guest is given, but no kernel", hint);
	return NULL;
}

struct error *conflicts_find_flags(const struct options *options)
{
	if (options_has_flag(options, "inherit") && options_has_flag(options, "no_inherit"))
		return conflict("--inherit does not go with --no-inherit", "give only one of them");
	if (options->mode == MODE_TRACE && options_has_flag(options, "output") && options->output &&
	    strchr("|!", *options->output))
		return conflict("-o takes a file, and not a command as in strace",
				"leave it out and pipe stdout, or write ./ before the file's name");
	if (options->duration && options->delay >= options->duration && !options->steps &&
	    (options_has_flag(options, "delay") || options_has_flag(options, "duration")))
		return conflict("the run would end before --delay enables its events",
				"--duration includes the delay, so make it longer");
	return options->guest.kernels.count
		       ? NULL
		       : conflicts_without_guest(options, "add --kernel IMAGE");
}

struct error *conflicts_find(const struct options *options)
{
	if (options->frequency && options->period)
		return conflict("--freq and --period cannot be combined",
				"keep one, or give an event its own, as in page-faults/period=10/");
	if (options->mode == MODE_STAT &&
	    (options->frequency || options->period || options->callchain))
		return conflict("stat counts, so it has no use for -F, -c, -g or --call-graph",
				"`perf2json record` samples");
	if (options->mode == MODE_STAT && (options->pair || options_add_up(options)))
		return conflict("stat counts, so it has no samples for --by, --weight or --pair",
				"leave out the word stat, or split the counts with --per");
	if (options->steps && options->delay)
		return conflict("a script has no use for \"delay\"",
				"add a sleep step and an enable step");
	if (options->steps && options->interval)
		return conflict("a script has no use for \"interval\"", "add sleep and read steps");
	return NULL;
}
