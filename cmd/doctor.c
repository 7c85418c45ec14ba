/* perf2json doctor */
#include "lib/inspect/doctor.h"

#include "cmd/cmd.h"
#include "lib/output/console.h"

struct error *cmd_doctor(struct invocation *call)
{
	struct error *err = invocation_output(call);

	if (err)
		return err;

	AUTO_JSON json_t *report = doctor_examine(call->options.tracefs);

	if (call->options.text)
		doctor_write_text(&call->output->w, report, console_wants_colour(call->output->fd));
	else
		jsonw_line(&call->output->w, report);
	return NULL;
}
