/*
 * The thread that prints a script's lines. It is the only one that may wait for stdout, so a slow
 * reader delays neither a step nor the answer to Ctrl-C.
 */
#pragma once

#include "lib/script/transcript.h"
#include "lib/stream/queue.h"

struct printer {
	struct pipeline *pipeline;
	const struct pipeline_start *start;
	struct transcript transcript;
	struct queue queue;
	int wake_fd; /* an eventfd, written when the queue has room, and with ->satisfied */
	atomic_bool satisfied; /* more lines would be in vain */
	pthread_t thread;
};

/* From here to printer_join(), @pipeline belongs to the thread. It prints START first. */
struct error *printer_start(struct printer *printer, struct pipeline *pipeline,
			    const struct pipeline_start *start, size_t buffer_limit);

/* Queues @entries, whether or not there is room, and empties the buffer. */
void printer_add(struct printer *printer, struct buffer *entries);

/* Waits until all is printed. */
void printer_join(struct printer *printer);
