/* perf2json explain: everything that a run does, short of starting. */
#include "cmd/cmd.h"
#include "lib/live/run.h"

struct error *cmd_explain(struct invocation *call)
{
	AUTO(request_free) struct request request = { 0 };
	AUTO(warnings_free) struct warnings warnings = { 0 };
	AUTO_ERROR struct error *unreadable = invocation_request(call, &request, &warnings);

	/* The request's output file and meta lines are the run's; this answer is one object. */
	free(TAKE(call->options.output));
	call->options.meta = false;

	struct error *err = invocation_output(call);
	struct run_setup setup = { &call->options, &request, call->output, &warnings };

	if (err)
		return err;
	if (unreadable) {
		run_explain_failure(&setup, unreadable);
		return TAKE(unreadable);
	}

	struct run *run = run_new(&setup);

	err = invocation_close(call, run_explain(run));
	run_free(run);
	return err;
}
