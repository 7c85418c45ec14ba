#include "lib/stream/queue.h"

#include <sys/eventfd.h>
#include <time.h>

struct pass *pass_new(void)
{
	struct pass *pass = mem_alloc(sizeof(*pass));

	pass->size = sizeof(*pass);
	return pass;
}

void pass_add(struct pass *pass, struct batch *batch)
{
	*(pass->first ? &pass->last->next : &pass->first) = batch;
	pass->last = batch;
	pass->size += sizeof(*batch) + batch->size + batch->aux_size;
}

struct batch *pass_take(struct pass *pass)
{
	struct batch *batch = pass->first;

	if (batch)
		pass->first = TAKE(batch->next);
	return batch;
}

void pass_free(struct pass *pass)
{
	if (!pass)
		return;
	while (pass->first)
		batch_free(pass_take(pass));
	warnings_free(&pass->warnings);
	free(pass->sleepers);
	free(pass);
}

void queue_init_lock(pthread_mutex_t *lock)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);

	/* A kernel may be built without priority-inheritance futexes. */
	if (pthread_mutex_init(lock, &attributes))
		pthread_mutex_init(lock, NULL);
	pthread_mutexattr_destroy(&attributes);
}

void queue_init(struct queue *queue, size_t limit, int room_fd)
{
	pthread_condattr_t attributes;

	*queue = (struct queue){ .limit = limit, .room_fd = room_fd };
	queue_init_lock(&queue->lock);
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&queue->filled, &attributes);
	pthread_condattr_destroy(&attributes);
}

size_t queue_size(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);

	size_t size = queue->size;

	pthread_mutex_unlock(&queue->lock);
	return size;
}

void queue_push(struct queue *queue, struct pass *pass)
{
	pthread_mutex_lock(&queue->lock);
	*(queue->first ? &queue->last->next : &queue->first) = pass;
	queue->last = pass;
	queue->size += pass->size;
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_signal(&queue->filled);
}

void queue_close(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->closed = true;
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_signal(&queue->filled);
}

bool queue_is_spent(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);

	bool spent = queue->closed && !queue->first;

	pthread_mutex_unlock(&queue->lock);
	return spent;
}

struct pass *queue_pop(struct queue *queue, u64 deadline)
{
	struct timespec until = { (time_t)(deadline / NS_PER_SECOND),
				  (long)(deadline % NS_PER_SECOND) };
	int code = 0;

	pthread_mutex_lock(&queue->lock);
	while (!queue->first && !queue->closed && !code)
		code = deadline == QUEUE_FOR_EVER
			       ? pthread_cond_wait(&queue->filled, &queue->lock)
			       : pthread_cond_timedwait(&queue->filled, &queue->lock, &until);

	struct pass *pass = queue->first;
	bool was_full = queue->size >= queue->limit;

	if (pass) {
		queue->first = TAKE(pass->next);
		queue->size -= pass->size;
	}

	bool has_room = queue->size < queue->limit;

	pthread_mutex_unlock(&queue->lock);
	if (was_full && has_room)
		eventfd_write(queue->room_fd, 1);
	return pass;
}

void queue_free(struct queue *queue)
{
	pthread_mutex_destroy(&queue->lock);
	pthread_cond_destroy(&queue->filled);
}
