/* perf2json check: runs check files, and prints TAP. */
#include "cmd/cmd.h"
#include "lib/check/suite.h"

struct error *cmd_check(struct invocation *call)
{
	struct error *err;

	if (!call->operands.count)
		return error_hint(error_new(ERROR_REQUEST, "no check was named"),
				  "usage: perf2json check FILE|DIR...");
	err = invocation_output(call);
	return err ? err : suite_run(&call->operands, &call->options, call->output, &call->status);
}
