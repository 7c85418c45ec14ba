#include "lib/run/print_thread.h"

#include <errno.h>
#include <sys/eventfd.h>

#include "lib/host/priority.h"
#include "lib/host/signals.h"

/* A thread's default stack follows ulimit -s, which may be more than can be mapped. */
#define STACK_SIZE (4 << 20)

static void print_passes(struct engine *engine, struct pass *pass)
{
	pipeline_start(engine->pipeline, &engine->start);
	do {
		u64 deadline = engine->ops->print(engine, pass);

		if (pipeline_is_done(engine->pipeline))
			engine_request_end(engine);
		pass = queue_pop(&engine->queue, deadline);
	} while (pass || !queue_is_spent(&engine->queue));
	engine->ops->print_end(engine);
}

static void *print_thread_main(void *context)
{
	struct print_thread *printing = context;
	struct engine *engine = printing->engine;

	engine->print_tid = gettid();
	sem_post(&printing->running);
	priority_make_patient();

	struct pass *first = queue_pop(&engine->queue, QUEUE_FOR_EVER);

	engine_forward_warnings(engine);
	if (first)
		print_passes(engine, first);
	engine->err = pipeline_close(engine->pipeline, engine->err);
	return NULL;
}

static void free_resources(struct print_thread *printing)
{
	sem_destroy(&printing->running);
	queue_free(&printing->engine->queue);
	scope_close(&printing->engine->wake_fd);
}

struct error *print_thread_start(struct print_thread *printing, struct engine *engine)
{
	printing->engine = engine;
	engine->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (engine->wake_fd < 0)
		return error_errno(ERROR_SYSTEM, errno, "cannot make an eventfd");
	queue_init(&engine->queue, engine->session->options->buffer, engine->wake_fd);
	sem_init(&printing->running, 0, 0);

	struct error *err =
		signals_start_thread(&printing->thread, STACK_SIZE, print_thread_main, printing);

	if (err)
		free_resources(printing);
	while (!err && sem_wait(&printing->running))
		;
	return err;
}

struct error *print_thread_join(struct print_thread *printing, struct error *err)
{
	struct engine *engine = printing->engine;

	engine->err = err;
	queue_close(&engine->queue);
	pthread_join(printing->thread, NULL);
	free_resources(printing);
	return TAKE(engine->err);
}
