/*
 * perf2json's own dummy events, whose records are never printed:
 *
 *   ROLE_MAPPINGS  follows address spaces, thread names and kernel symbols, for --symbols;
 *   ROLE_FORKS     notices when a probed task makes a thread that the probe misses;
 *   ROLE_EXECS     notices when an exec takes a mem:SYMBOL breakpoint off a task;
 *   ROLE_THREADS   notices a new thread of $PID, which an event filter cannot know;
 *   ROLE_LIFETIME  has a ring, and so hangs up when an inherited count's last task exits;
 *   ROLE_ADDRESSES asks for MMAP, without which the kernel lets no address filter follow a file;
 *   ROLE_SWITCHES  tells --pair when a thread runs on a CPU that --cpu leaves unwatched.
 */
#pragma once

#include "lib/event/event.h"

struct own_needs {
	bool mappings;	   /* the output needs tasks' names and mappings */
	bool is_recording; /* the output keeps the records of ROLE_MAPPINGS */
	bool has_command;
};

/*
 * Adds the dummy events that the run needs. @events must be a run's copies (see copies.h), because
 * the names of the new events are static and must not be freed.
 */
void own_events_add(struct events *events, struct targets *targets, const struct own_needs *needs);

/* Adds the ROLE_SWITCHES events. Like own_events_add(), it needs a run's copies. */
void own_events_add_switches(struct events *events, struct targets *targets,
			     const struct numbers *online);

/* Adds the ROLE_THREADS event, on the processes @pids or, if that is null, on the command. */
void own_events_add_threads(struct events *events, struct targets *targets,
			    const struct numbers *pids);
