/* Dispatch, and the one place that prints an error and picks the exit status. */
#include <fcntl.h>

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

struct subcommand {
	const char *name, *usage, *doc;
	unsigned int options; /* its FOR_* bit */
	struct error *(*run)(struct invocation *call);
	enum run_mode mode;
};

static const struct subcommand subcommands[] = {
	{ "", "[OPTIONS] [-- COMMAND [ARG...]]", "Run the request on stdin.", FOR_RUN, cmd_run },
	{ "record", "[OPTIONS] [COMMAND...]", "Sample, as perf record does; by default, cycles.",
	  FOR_RUN, cmd_run, MODE_RECORD },
	{ "stat", "[OPTIONS] [COMMAND...]", "Count, as perf stat does.", FOR_RUN, cmd_run,
	  MODE_STAT },
	{ "trace", "[OPTIONS] [COMMAND...]", "Print system calls, as strace does; -e picks them.",
	  FOR_RUN, cmd_run, MODE_TRACE },
	{ "explain", "[record|stat] [OPTIONS]", "Resolve it and try to open it; run nothing.",
	  FOR_RUN, cmd_explain },
	{ "list", "[GLOB...]", "List the events of this machine.", FOR_LIST, cmd_list },
	{ "describe", "EVENT|GLOB...", "Show a tracepoint's payload layout.", FOR_DESCRIBE,
	  cmd_describe },
	{ "diff", "OLD NEW [EVENT...]", "Compare two kernels' layouts, or their answers to -f.",
	  FOR_DIFF, cmd_diff },
	{ "decode", "[OPTIONS] FILE|-", "Print perf.data as the same JSON lines.", FOR_DECODE,
	  cmd_decode },
	{ "check", "FILE|DIR...", "Run regression checks, as TAP.", FOR_CHECK, cmd_check },
	{ "doctor", "", "Say what this user may trace, and how to get more.", FOR_DOCTOR,
	  cmd_doctor },
	{ "schema", "request|output|check", "Print a JSON Schema.", FOR_SCHEMA, cmd_schema },
};

static const char examples[] =
	"\nExamples:\n"
	"  perf2json -e syscalls:sys_enter_openat -- cat /etc/hostname | jq .sample.raw\n"
	"  perf2json record -F 99 -g -o profile.jsonl ./app\n"
	"  perf2json stat --text ls\n"
	"  perf2json trace -e %file --text ls\n"
	"  perf2json -e 'syscalls:*' --pair --by event --weight duration --text ls\n"
	"  echo '{\"config\": \"page-faults\", \"sample_period\": 1, \"sample_type\": "
	"\"IP|ADDR\",\n"
	"         \"exclude_kernel\": true}' | perf2json -- true\n"
	"\nThe manual: man perf2json\n";

static void print_option(struct buffer *w, const struct key *key, enum run_mode mode)
{
	const char *argument = key_flag_argument(key) ?: "";
	AUTO_FREE char *letter = key->flag.letter ? mem_printf("-%c,", key->flag.letter) : NULL;
	AUTO_FREE char *flag = key_flag_name(key);
	AUTO_FREE char *dashed = mem_printf("--%s", flag);

	if (mode == MODE_TRACE && strace_flags_replace(dashed))
		return;
	if (mode == MODE_TRACE && strace_flags_replace((char[]){ '-', key->flag.letter, '\0' }))
		free(TAKE(letter));
	mem_append(&flag, *argument == '[' ? "%s" : " %s", argument);
	buffer_printf(w, "  %-3s --%-23s  %s\n", letter ?: "", flag, key->doc);
}

static void print_options(struct buffer *w, const struct subcommand *chosen)
{
	const char *heading = NULL;

	for (const struct key *key = option_keys; key->name; key++) {
		if (!(key->flag.subcommands & chosen->options))
			continue;
		if (heading != options_heading(key)) {
			heading = options_heading(key);
			buffer_printf(w, "\n%s:\n", heading);
		}
		print_option(w, key, chosen->mode);
	}
}

static struct error *print_help(struct invocation *call, const struct subcommand *chosen)
{
	free(TAKE(call->options.output));

	struct error *err = invocation_output(call);

	if (err)
		return err;

	struct buffer *w = &call->output->w;

	if (!call->options.help) {
		buffer_printf(w, "perf2json %s\n", VERSION);
		return NULL;
	}
	buffer_printf(w, "Usage:\n");
	for (const struct subcommand *s = subcommands; s < subcommands + ARRAY_SIZE(subcommands);
	     s++) {
		AUTO_FREE char *usage =
			mem_printf("%s%s%s", s->name, *s->name ? " " : "", s->usage);

		if (s == chosen || chosen == subcommands)
			buffer_printf(w, "  perf2json %-35s %s\n", usage, s->doc);
	}
	if (chosen->mode == MODE_TRACE)
		buffer_puts(w, strace_flags_help);
	print_options(w, chosen);
	if (chosen == subcommands)
		buffer_printf(w, "%s", examples);
	return NULL;
}

/* The subcommand named @word, which may be null. The default is the nameless first row. */
static const struct subcommand *find_subcommand(const char *word)
{
	for (size_t i = 1; word && i < ARRAY_SIZE(subcommands); i++)
		if (!strcmp(word, subcommands[i].name))
			return &subcommands[i];
	return subcommands;
}

static struct error *stray_word(const char *word)
{
	struct suggestion nearest = { .typed = word };
	struct error *err = error_new(ERROR_REQUEST, "unexpected argument \"%s\"", word);

	if (find_subcommand(word) != subcommands)
		return error_hint(err, "a subcommand comes before its options, and a command of "
				       "that name after --");
	if (perf_command_advice(word))
		return error_hint(err, "%s", perf_command_advice(word));
	for (size_t i = 1; i < ARRAY_SIZE(subcommands); i++)
		suggest_offer(&nearest, subcommands[i].name);
	return suggest_hint(&nearest, err, "a command goes after --, and a request file after -f");
}

/* If the flags name the events, the operands are the command, even without "--" before them. */
static void take_command(struct invocation *call)
{
	struct options *options = &call->options;

	if (!call->operands.count || !options_name_events(options) ||
	    find_subcommand(call->operands.items[0]) != subcommands)
		return;
	options->command = call->operands;
	call->operands = (struct strings){ 0 };
	options_note_given(options, options_find_key("command"));
}

static struct error *dispatch(struct invocation *call, char **argv)
{
	const struct subcommand *chosen = find_subcommand(*argv);
	char **words = argv;

	argv += chosen != subcommands;
	call->options.mode = chosen->mode;
	call->options.explain = chosen->run == cmd_explain;
	if (call->options.explain && find_subcommand(*argv)->mode)
		call->options.mode = find_subcommand(*argv++)->mode;

	AUTO_STRINGS struct strings translated = { 0 };
	const size_t name_count = argv - words;
	const char *recording = NULL;
	struct error *err = NULL;

	if (call->options.mode == MODE_TRACE) {
		err = strace_flags_translate(words, name_count, &translated, &recording);
		words = translated.items;
		argv = words + name_count;
	}
	err = err ?: arguments_parse(&call->options, chosen->options, argv, &call->operands);

	/* A run's options are not complete until its request is read, and diff's imply nothing. */
	if (!err && !(chosen->options & (FOR_RUN | FOR_DIFF)))
		err = options_settle(&call->options);
	if (err)
		return err;
	if (chosen->options == FOR_RUN)
		take_command(call);
	if (call->options.help || call->options.version)
		return print_help(call, chosen);
	if (call->operands.count && chosen->options & (FOR_RUN | FOR_DOCTOR))
		return stray_word(call->operands.items[0]);
	if (recording)
		return cmd_trace_recording(call, recording);
	if (call->options.guest.kernels.count)
		return cmd_on_kernels(call, chosen->options, words, name_count);
	return chosen->run(call);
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
