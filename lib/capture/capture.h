/*
 * The engine for a request without steps. capture.c opens the events and starts the command,
 * loop.c is what the main thread does from then on, and passes.c what the print thread does.
 */
#pragma once

#include "lib/capture/feedback.h"
#include "lib/capture/newcomers.h"
#include "lib/capture/status.h"
#include "lib/live/engine.h"

/* How far the records are known to be complete, and so may be printed. */
struct progress {
	u64 safe;

	/*
	 * ->newest is the latest timestamp that had been seen at the moment ->when. A pass that
	 * begins ORDER_HOLD after ->when has every record up to ->newest, whatever the records'
	 * clock.
	 */
	u64 newest, when;
	size_t size; /* of the passes since ->when */
};

struct capture {
	struct engine engine;
	struct drain drain;
	struct status status;
	atomic_bool print_is_raised; /* the print thread fell behind, and has a higher priority */

	/* Used by the main thread. */
	int epoll_fd;
	bool command_is_loaded; /* the command is stopped just after its exec */
	bool stopping, command_ended_it;

	/* Used by the print thread. */
	struct progress progress;
	u64 tick_period, tick_at; /* 0 until the first pass */
	u64 cpus_checked_at;	  /* on the records' clock */
	struct feedback feedback;
	struct newcomers newcomers;
	bool watches_execs; /* some event is a mem:SYMBOL, and no exec has drawn a warning yet */
	char *loss_advice;
};

/* @session must outlive the engine. */
MEM_RESULT struct engine *capture_new(struct session *session);

static inline struct capture *capture_of(struct engine *engine)
{
	return (struct capture *)engine;
}
