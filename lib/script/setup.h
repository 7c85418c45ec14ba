/* Working out, from a session's plan and its script, all that the runner will need. */
#pragma once

#include "lib/live/session.h"
#include "lib/script/runner.h"

/*
 * Fills in all but the channel, the socket, ->max_stack, ->tick and ->is_trial. Call setup_free()
 * even after an error.
 */
struct error *setup_make(struct runner_setup *setup, struct session *s,
			 const struct script *script);

/*
 * Builds the filters of the events and steps, replacing any built before. $PID means @runner_pid if
 * there is no command or target pid.
 */
struct error *setup_filters(struct runner_setup *setup, struct session *s, int runner_pid);

/* The size in bytes for the channel's log. */
size_t setup_log_size(const struct runner_setup *setup);

void setup_free(struct runner_setup *setup);
