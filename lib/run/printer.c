#include "lib/run/printer.h"

#include <errno.h>
#include <sys/eventfd.h>

#include "lib/base/clock.h"
#include "lib/host/signals.h"

/* Within a long step, a record waits this long for older ones from other rings. */
#define ORDER_HOLD (20 * NS_PER_MS)
#define IDLE_TIME (250 * NS_PER_MS)

#define STACK_SIZE (4 << 20)

static void *printer_main(void *context)
{
	struct printer *printer = context;
	struct pipeline *pipeline = printer->pipeline;
	u64 safe = 0, newest = 0, seen_at = 0;

	pipeline_start(pipeline, printer->start);
	while (!queue_is_spent(&printer->queue)) {
		u64 wait = safe < pipeline->newest ? ORDER_HOLD : IDLE_TIME;
		struct pass *pass = queue_pop(&printer->queue, clock_now() + wait);
		u64 now = pass ? pass->began : clock_now();

		if (pass)
			transcript_print(&printer->transcript, pipeline,
					 (struct bytes){ pass->first->data, pass->first->size });
		pass_free(pass);
		if (now >= seen_at + ORDER_HOLD) {
			safe = newest;
			newest = pipeline->newest;
			seen_at = now;
		}
		pipeline_release(pipeline, safe);
		if (pipeline_is_done(pipeline) && !atomic_exchange(&printer->satisfied, true))
			eventfd_write(printer->wake_fd, 1);
	}
	pipeline_release(pipeline, PIPELINE_EVERYTHING);
	transcript_end(&printer->transcript, pipeline);
	return NULL;
}

struct error *printer_start(struct printer *printer, struct pipeline *pipeline,
			    const struct pipeline_start *start, size_t buffer_limit)
{
	printer->pipeline = pipeline;
	printer->start = start;
	printer->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (printer->wake_fd < 0)
		return error_errno(ERROR_SYSTEM, errno, "cannot make an eventfd");
	queue_init(&printer->queue, buffer_limit, printer->wake_fd);

	struct error *err =
		signals_start_thread(&printer->thread, STACK_SIZE, printer_main, printer);

	if (err) {
		queue_free(&printer->queue);
		close(printer->wake_fd);
	}
	return err;
}

/* The queue holds passes of batches, so the entries travel as the bytes of one batch. */
void printer_add(struct printer *printer, struct buffer *entries)
{
	if (!buffer_size(entries))
		return;

	struct batch *batch = batch_new(NULL, buffer_size(entries));
	struct pass *pass = pass_new();

	memcpy(batch->data, entries->start, batch->size);
	buffer_clear(entries);
	pass->began = clock_now();
	pass_add(pass, batch);
	queue_push(&printer->queue, pass);
}

void printer_join(struct printer *printer)
{
	queue_close(&printer->queue);
	pthread_join(printer->thread, NULL);
	queue_free(&printer->queue);
	close(printer->wake_fd);
}
