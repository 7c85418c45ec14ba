/* perf2json decode: the records of a perf.data recording, through the pipeline of a live run. */
#include "cmd/cmd.h"
#include "lib/output/console.h"
#include "lib/replay/replay.h"

static struct error *check_usage(struct invocation *call)
{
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
	struct error *err = check_usage(call);

	if (!err)
		err = invocation_pipeline(call);
	if (err)
		return err;

	bool shows_progress = !call->options.quiet && console_wants_status(call->output->fd);
	struct replay *replay = replay_new(&call->options, call->pipeline, shows_progress);

	/* Opening a FIFO can block, and until it is open there is no output to keep whole. */
	err = replay_open(replay, call->operands.items[0]);
	if (!err)
		err = invocation_signals(call, false);
	if (!err)
		err = replay_run(replay);
	err = invocation_finish(call, err);
	replay_free(replay);
	return err;
}
