/* perf2json explain: everything that a run does, short of starting. */
#include "cmd/cmd.h"
#include "lib/run/variants.h"

struct error *cmd_explain(struct invocation *call)
{
	AUTO(variants_free) struct variants variants = { 0 };
	AUTO_ERROR struct error *unreadable = variants_read(&variants, &call->options);

	/* The request's output file and meta lines are the run's; the answer goes to stdout. */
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
