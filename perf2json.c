/* Dispatch, and the one place that prints an error and picks the exit status. */
#include <fcntl.h>
#include <fnmatch.h>

#include "cmd/help.h"
#include "cmd/on_kernels.h"
#include "cmd/subcommands.h"
#include "lib/base/suggest.h"
#include "lib/check/suite.h"
#include "lib/guest/init.h"
#include "lib/host/signals.h"
#include "lib/live/probe_exit.h"
#include "lib/output/console.h"
#include "lib/request/arguments.h"
#include "lib/request/perf_flags.h"
#include "lib/request/strace_flags.h"
#include "lib/script/runner_exec.h"

static struct error *print_help(struct invocation *call, const struct subcommand *chosen)
{
	free(TAKE(call->options.output));

	struct error *err = invocation_output(call);

	if (!err && call->options.help)
		help_write(&call->output->w, chosen);
	else if (!err)
		buffer_printf(&call->output->w, "perf2json %s\n", VERSION);
	return err;
}

static bool is_named_as_recording(const char *word)
{
	return !fnmatch("*.data", word, 0) || !fnmatch("*.data.old", word, 0);
}

/* The error for @word, where it may have been meant as a subcommand. */
static struct error *stray_word(const char *word, const char *otherwise)
{
	struct suggestion nearest = { .typed = word };
	struct error *err = error_new(ERROR_REQUEST, "unexpected argument \"%s\"", word);

	if (subcommand_find(word) != subcommands)
		return error_hint(err, "a subcommand comes before its options, and a command of "
				       "that name after --");
	if (perf_command_advice(word))
		return error_hint(err, "%s", perf_command_advice(word));
	if (is_named_as_recording(word))
		return error_hint(err, "`perf2json decode FILE` reads a recording");
	for (const struct subcommand *s = subcommands + 1; s->name; s++)
		suggest_offer(&nearest, s->name);
	suggest_offer(&nearest, "help");
	suggest_offer(&nearest, "version");
	return suggest_hint(&nearest, err, otherwise);
}

/* `help` and `version` are special only as the first word, so they can still name a command. */
static struct error *help_or_version(struct invocation *call, char **argv)
{
	call->options.help = !strcmp(*argv++, "help");

	const struct subcommand *chosen = subcommand_find(call->options.help ? *argv : NULL);

	argv += chosen != subcommands;
	if (chosen->run == cmd_explain && subcommand_find(*argv)->mode)
		chosen = subcommand_find(*argv++);
	if (*argv && strcmp(*argv, "help") && strcmp(*argv, "version") && strcmp(*argv, "--help"))
		return stray_word(*argv, "`perf2json help` lists the subcommands");
	return print_help(call, chosen);
}

/* If the flags name the events, the operands are the command, even without "--" before them. */
static void take_command(struct invocation *call)
{
	struct options *options = &call->options;

	if (!call->operands.count || !options_name_events(options) ||
	    subcommand_find(call->operands.items[0]) != subcommands)
		return;
	options->command = call->operands;
	call->operands = (struct strings){ 0 };
	options_note_given(options, options_find_key("command"));
}

static struct error *dispatch(struct invocation *call, char **argv)
{
	if (*argv && (!strcmp(*argv, "help") || !strcmp(*argv, "version")))
		return help_or_version(call, argv);

	const struct subcommand *first = subcommand_find(*argv), *chosen = first;
	char **words = argv;

	argv += first != subcommands;
	call->options.explain = first->run == cmd_explain;
	if (call->options.explain && subcommand_find(*argv)->mode)
		chosen = subcommand_find(*argv++);
	call->options.mode = chosen->mode;

	AUTO_STRINGS struct strings translated = { 0 };
	const size_t name_count = argv - words;
	struct error *err = NULL;

	if (chosen->mode == MODE_TRACE) {
		err = strace_flags_translate(words, name_count, &translated);
		words = translated.items;
		argv = words + name_count;
	}
	err = err ?: arguments_parse(&call->options, chosen->options, argv, &call->operands);

	/* A run's options are not complete until its request is read, and diff's imply nothing. */
	if (!err && !(chosen->options & (FOR_RUN | FOR_DIFF)))
		err = options_settle(&call->options);
	if (err)
		return err;
	if (call->options.help && chosen == subcommands && call->operands.count)
		chosen = subcommand_find(call->operands.items[0]);
	if (call->options.help || call->options.version)
		return print_help(call, chosen);
	if (chosen->options & FOR_RUN)
		take_command(call);
	if (call->operands.count && chosen->run == cmd_explain &&
	    subcommand_find(*argv) != subcommands)
		return error_hint(error_new(ERROR_REQUEST, "%s opens no events to explain", *argv),
				  "explain goes before record, stat, trace or a run's options");
	if (call->operands.count && chosen->options & FOR_RUN)
		return stray_word(call->operands.items[0],
				  "a command goes after --, and a request file after -f");
	if (call->operands.count && chosen->options == FOR_DOCTOR)
		return stray_word(call->operands.items[0], "doctor takes only options");
	if (chosen->mode == MODE_TRACE && call->options.input)
		return cmd_trace_recording(call);
	if (call->options.guest.kernels.count)
		return cmd_on_kernels(call, chosen->options, words, name_count);
	return first->run(call);
}

/*
 * If fd 0, 1 or 2 is closed, an event would be opened with that number. Fill the gap with
 * /dev/null, opened read-only for stdout, so that writing the output still fails.
 */
static void hold_standard_fds(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", fd == STDERR_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int argc, char **argv)
{
	struct invocation call = { 0 };

	init_main(argc, argv);
	probe_exit_main(argc, argv);
	runner_exec_main(argc, argv);
	hold_standard_fds();
	mem_keep_freed();
	options_init(&call.options);

	AUTO_ERROR struct error *err = invocation_finish(&call, dispatch(&call, argv + !!argc));

	if (err) {
		console_report(err);
		call.status = call.options.bisect ? BISECT_STOP : (int)err->kind;
	}
	signals_finish();
	free(call.output);
	strings_free(&call.operands);
	options_free(&call.options);
	return call.status;
}
