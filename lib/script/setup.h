/* Working out, from a session's plan and its script, all that the runner will need. */
#pragma once

#include "lib/live/session.h"
#include "lib/script/runner.h"

/* Fills in all but the channel and the socket. Free it whatever the result. */
struct error *setup_make(struct runner_setup *setup, struct session *s,
			 const struct script *script);

/* Makes the filters again, with @runner_pid as $PID where there is nothing else for it to mean. */
struct error *setup_filters(struct runner_setup *setup, struct session *s, int runner_pid);

/* How large a log the script deserves. */
size_t setup_log_size(const struct runner_setup *setup);

void setup_free(struct runner_setup *setup);
