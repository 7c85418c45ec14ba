/*
 * Attaching to processes that keep making threads, without stopping them.
 *
 * A thread that starts while the events are being opened inherits all, some or none of them. If it
 * has none it would be missed, and if it has any, fds of its own would report everything twice. So
 * when such a thread is found, the inherited events are opened again, one thread at a time and
 * between markers (markers.h), until each thread has fds of its own or has inherited every event.
 */
#pragma once

#include "lib/live/fds.h"

/* A zeroed one is empty. */
struct attach {
	struct attached_target *targets;
	size_t count;
};

/* Once the events of @plan are open: whether a thread has started that may lack some of them. */
bool attach_is_needed(const struct plan *plan);

/*
 * Opens the inherited events of @plan anew, and updates the targets' ->subjects, which calls for a
 * new plan. Returns false, and changes no target, if threads start too fast or fds run out.
 */
bool attach_open(struct attach *attach, const struct plan *plan, const struct numbers *cpus);

/* Moves the fds into the @fds of the new @plan, and marks the slots that need none. */
void attach_hand_over(struct attach *attach, const struct plan *plan, const struct fds *fds);

void attach_free(struct attach *attach);
