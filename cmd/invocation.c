#include "cmd/cmd.h"
#include "cmd/printer.h"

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

struct error *invocation_printer(struct invocation *call)
{
	struct error *err = invocation_output(call);

	if (!err && !call->printer)
		call->printer = printer_new(&call->options, call->output);
	return err;
}

struct error *invocation_finish(struct invocation *call, struct error *err)
{
	if (call->finished)
		return err;
	call->finished = true;
	if (err && call->options.meta)
		error_free(invocation_printer(call));
	if (call->printer)
		err = printer_close(TAKE(call->printer), err);

	struct error *unwritten = call->output ? output_close(call->output) : NULL;

	/* Loss hardly matters beside output that could not be written. */
	if (unwritten && (!err || err->kind == ERROR_LOSS)) {
		error_free(err);
		return unwritten;
	}
	error_free(unwritten);
	return err;
}
