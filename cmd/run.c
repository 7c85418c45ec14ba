/* The main job: run the request, and print its records. */
#include "lib/live/run.h"
#include "cmd/cmd.h"

struct error *cmd_run(struct invocation *call)
{
	AUTO(request_free) struct request request = { 0 };
	AUTO(warnings_free) struct warnings warnings = { 0 };
	struct error *err = invocation_request(call, &request, &warnings);

	if (!err)
		err = invocation_output(call);
	if (!err)
		err = invocation_signals(call, true);
	if (err)
		return err;

	struct run_setup setup = { &call->options, &request, call->output, &warnings };
	struct run *run = run_new(&setup);

	err = invocation_close(call, run_capture(run));
	call->status = run_status(run);
	run_free(run);
	return err;
}
