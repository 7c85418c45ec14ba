#include "cmd/cmd.h"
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

struct error *invocation_finish(struct invocation *call, struct error *err)
{
	if (call->finished)
		return err;
	call->finished = true;
	if (err && call->options.meta)
		error_free(invocation_pipeline(call));
	if (call->pipeline)
		err = pipeline_close(TAKE(call->pipeline), err);

	struct error *unwritten = call->output ? output_close(call->output) : NULL;

	/* Loss hardly matters beside output that could not be written. */
	if (unwritten && (!err || err->kind == ERROR_LOSS)) {
		error_free(err);
		return unwritten;
	}
	error_free(unwritten);
	return err;
}
