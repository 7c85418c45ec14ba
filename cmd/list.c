/* perf2json list */
#include "lib/inspect/list.h"

#include "cmd/cmd.h"

struct error *cmd_list(struct invocation *call)
{
	struct error *err = invocation_output(call);

	return err ?: list_events(&call->operands, &call->options, call->output);
}
