#include "cmd/invocation.h"

#include "lib/host/signals.h"
#include "lib/pipeline/pipeline.h"

struct error *invocation_output(struct invocation *call)
{
	if (call->output)
		return NULL;

	AUTO_FREE struct output *output = mem_alloc(sizeof(*output));
	struct error *err = output_open(output, call->options.output, call->options.append);

	if (!err)
		call->output = TAKE(output);
	return err;
}

struct error *invocation_pipeline(struct invocation *call)
{
	struct error *err = invocation_output(call);

	if (!err && !call->pipeline)
		call->pipeline = pipeline_new(&call->options, call->output);
	return err;
}

static void abandon_output(void *output)
{
	output_hurry(output);
}

struct error *invocation_signals(struct invocation *call, bool even_if_ignored)
{
	return signals_take(
		&(struct signal_options){ even_if_ignored, abandon_output, call->output });
}

struct error *invocation_close(struct invocation *call, struct error *err)
{
	call->finished = true;

	struct error *unwritten = call->output ? output_close(call->output) : NULL;

	/* Unregister abandon_output(), or a late signal would use the closed output. */
	if (signals_fd() >= 0)
		error_free(signals_take(&(struct signal_options){ 0 }));

	/* Failing to write the output outranks lost records, but no other error. */
	if (unwritten && (!err || err->kind == ERROR_LOSS)) {
		error_free(err);
		return unwritten;
	}
	error_free(unwritten);
	return err;
}

struct error *invocation_finish(struct invocation *call, struct error *err)
{
	if (call->finished)
		return err;
	if (err && call->options.meta && !format_is_chosen_by_name(&call->options))
		error_free(invocation_pipeline(call));
	if (call->pipeline)
		err = pipeline_close(TAKE(call->pipeline), err);
	return invocation_close(call, err);
}
