/* The main job: run the request, and print its records. */
#include "cmd/cmd.h"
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
