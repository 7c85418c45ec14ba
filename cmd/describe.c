/* perf2json describe */
#include "lib/inspect/describe.h"

#include "cmd/cmd.h"

struct error *cmd_describe(struct invocation *call)
{
	AUTO_TRACEFS struct tracefs *fs = tracefs_new(call->options.tracefs);
	AUTO_EVENTS struct events events = { 0 };
	struct error *err = describe_resolve(fs, &call->operands, &call->options, &events);

	if (!err)
		err = invocation_output(call);
	return err ?: describe_write(fs, &events, &call->options, call->output);
}
