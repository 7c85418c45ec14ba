#include "cmd/subcommands.h"

#include <sys/stat.h>

#include "lib/check/schema.h"
#include "lib/check/suite.h"
#include "lib/diff/diff.h"
#include "lib/inspect/describe.h"
#include "lib/inspect/doctor.h"
#include "lib/inspect/doctor_text.h"
#include "lib/inspect/list.h"
#include "lib/inspect/schema_output.h"
#include "lib/inspect/schema_request.h"
#include "lib/output/console.h"
#include "lib/replay/replay.h"
#include "lib/request/idle.h"
#include "lib/run/variants.h"

struct error *cmd_run(struct invocation *call)
{
	AUTO(variants_free) struct variants variants = { 0 };
	struct error *err = variants_read(&variants, &call->options);

	if (!err)
		err = invocation_output(call);
	if (!err)
		err = invocation_signals(call, true);
	if (err)
		return err;
	err = variants_capture(&variants, call->output);
	call->status = variants.status;
	return invocation_close(call, err);
}

struct error *cmd_explain(struct invocation *call)
{
	AUTO(variants_free) struct variants variants = { 0 };
	AUTO_ERROR struct error *unreadable = variants_read(&variants, &call->options);

	/* "output" and "meta" describe the run. explain itself always prints to stdout. */
	free(TAKE(call->options.output));
	call->options.meta = false;

	struct error *err = invocation_output(call);

	if (err)
		return err;
	if (unreadable) {
		variants_explain_failure(&variants, call->output, unreadable);
		return TAKE(unreadable);
	}
	err = variants_explain(&variants, call->output);
	call->status = variants.status;
	return invocation_close(call, err);
}

/* As in perf, the default is what was piped in, or else perf.data. */
static const char *default_recording(void)
{
	struct stat input;

	return fstat(STDIN_FILENO, &input) || S_ISCHR(input.st_mode) ? "perf.data" : "-";
}

/* Leaves the recording's path as the only operand. */
static struct error *choose_recording(struct invocation *call)
{
	if (call->options.input || !call->operands.count)
		strings_add(&call->operands,
			    mem_strdup(call->options.input ?: default_recording()));
	if (call->operands.count != 1)
		return error_hint(error_new(ERROR_REQUEST, "decode takes one file, not %zu",
					    call->operands.count),
				  "run perf2json decode perf.data, or give - to read stdin");

	const char *path = call->operands.items[0];

	if (!strcmp(path, "-") && isatty(STDIN_FILENO))
		return error_hint(error_new(ERROR_REQUEST, "stdin is a terminal, not a recording"),
				  "run perf record -o - ... | perf2json decode -");
	return options_spare_input(&call->options, path, "recording");
}

struct error *cmd_decode(struct invocation *call)
{
	struct error *err = choose_recording(call) ?: idle_check_decode(&call->options);

	if (!err)
		err = invocation_pipeline(call);
	if (err)
		return err;

	bool shows_progress = !call->options.quiet && console_wants_status(call->output->fd);
	struct replay *replay = replay_new(&call->options, call->pipeline, shows_progress);

	/*
	 * Handle signals only after the open, so that Ctrl-C still ends a wait for a FIFO's writer.
	 */
	err = replay_open(replay, call->operands.items[0]);
	if (!err)
		err = invocation_signals(call, false);
	if (!err)
		err = replay_run(replay);
	err = invocation_finish(call, err);
	replay_free(replay);
	return err;
}

struct error *cmd_trace_recording(struct invocation *call)
{
	struct options *options = &call->options;
	bool is_live = options->explain;

	for (size_t i = 0; i < options->given.count; i++) {
		const struct key *key = &option_keys[options->given.items[i]];

		is_live |= !(key->flag.subcommands & FOR_DECODE) && strcmp(key->name, "event");
	}
	if (is_live)
		return error_hint(error_new(ERROR_REQUEST,
					    "-i reads a recording, so it takes no command, "
					    "target or other option of a live run"),
				  "besides -e, it takes what `perf2json decode --help` lists");
	return options_settle(options) ?: cmd_decode(call);
}

struct error *cmd_check(struct invocation *call)
{
	struct error *err;

	if (!call->operands.count)
		return error_hint(error_new(ERROR_REQUEST, "no check was named"),
				  "usage: perf2json check FILE|DIR...");
	err = invocation_output(call);
	return err ? err : suite_run(&call->operands, &call->options, call->output, &call->status);
}

struct error *cmd_diff(struct invocation *call)
{
	bool differs = false;
	struct error *err =
		invocation_output(call)
			?: diff_run(&call->operands, &call->options, call->output, &differs);

	call->status = differs;
	err = invocation_close(call, err);
	if (err && err->kind == ERROR_DATA)
		err->kind = ERROR_REQUEST;
	return err;
}

struct error *cmd_list(struct invocation *call)
{
	struct error *err = invocation_output(call);

	return err ?: list_events(&call->operands, &call->options, call->output);
}

struct error *cmd_describe(struct invocation *call)
{
	AUTO_TRACEFS struct tracefs *fs = tracefs_new(call->options.tracefs);
	AUTO_EVENTS struct events events = { 0 };
	struct error *err = describe_resolve(fs, &call->operands, &call->options, &events);

	if (!err)
		err = invocation_output(call);
	return err ?: describe_write(fs, &events, &call->options, call->output);
}

struct error *cmd_doctor(struct invocation *call)
{
	struct error *err = invocation_output(call);

	if (err)
		return err;

	AUTO_JSON json_t *report = doctor_examine(call->options.tracefs);

	if (call->options.text)
		doctor_write_text(&call->output->w, report, console_wants_colour(call->output->fd));
	else
		jsonw_line(&call->output->w, report);
	return NULL;
}

static json_t *schema_by_name(const char *name)
{
	if (!strcmp(name, "request"))
		return schema_request(NULL);
	if (!strcmp(name, "check"))
		return schema_request(check_schema_properties());
	return strcmp(name, "output") ? NULL : schema_output();
}

struct error *cmd_schema(struct invocation *call)
{
	const char *name = call->operands.count == 1 ? call->operands.items[0] : "";
	AUTO_JSON json_t *body = schema_by_name(name);

	if (!body)
		return error_hint(error_new(ERROR_REQUEST, "schema takes the name of one schema"),
				  "write `perf2json schema request`, `output` or `check`");

	AUTO_JSON json_t *schema =
		json_pack("{ss ss+}", "$schema", "https://json-schema.org/draft/2020-12/schema",
			  "title", "perf2json ", name);
	struct error *err = invocation_output(call);

	json_object_update(schema, body);
	if (!err)
		jsonw_line(&call->output->w, schema);
	return err;
}
