#include "lib/capture/hotplug.h"

#include "lib/capture/loop.h"
#include "lib/live/open.h"
#include "lib/live/total.h"

/* Closes slot @index of a group, and keeps what it has counted. */
static void retire(struct session *s, struct planned *leader, size_t index)
{
	for (struct planned *p = leader; p; p = p->sibling)
		total_read(p, &s->fds);
	for (struct planned *p = leader; p; p = p->sibling) {
		struct event_fd *fd = fds_at(&s->fds, &p->slots[index]);

		fd->earlier.value = fd->count.value;
		fd->earlier.lost = fd->count.lost;
		fd->earlier.time_enabled = fd->time_enabled;
		fd->earlier.time_running = fd->time_running;
		rings_let_go(&s->rings, &p->slots[index], fd->fd);
		fds_close(fd);
	}
}

static bool start_slot(struct engine *engine, const struct planned *p, const struct slot *slot)
{
	struct session *s = engine->session;
	struct catalog *catalog = &engine->pipeline->catalog;
	const struct event_fd *fd = fds_at(&s->fds, slot);

	catalog_add_id(catalog, catalog->sources[p - s->plan.events], fd->id);
	if (rings_join(&s->rings, p, slot, fd->fd))
		return false;
	if (p->start == START_DELAYED || p->event->stays_disabled ||
	    p->attr.flags & ATTR_ENABLE_ON_EXEC)
		return true;
	if (fd->stopwatch >= 0)
		ioctl(fd->stopwatch, PERF_IOC_ENABLE, 0);
	return !ioctl(fd->fd, PERF_IOC_ENABLE, 0);
}

static bool reopen_group(struct engine *engine, struct planned *leader, size_t index)
{
	struct planned *failed;
	bool is_started = true;

	retire(engine->session, leader, index);

	AUTO_ERROR struct error *err =
		open_group_once(&engine->session->fds, leader, index, &failed);

	if (err)
		return false;
	for (const struct planned *p = leader->sibling; p; p = p->sibling)
		is_started &= start_slot(engine, p, &p->slots[index]);
	return start_slot(engine, leader, &leader->slots[index]) && is_started;
}

bool hotplug_reopen(void *context, int cpu)
{
	struct capture *capture = context;
	struct session *s = capture->engine.session;
	bool all = true, was_missed = false;

	pthread_mutex_lock(&capture->drain.lock);
	plan_for_each(p, &s->plan) {
		if (p->leader != p || p->skipped || capture->drain.is_disabling)
			continue;
		for (size_t i = 0; i < p->slot_count && !target_is_task(p->event->target); i++) {
			if (p->slots[i].cpu != cpu)
				continue;
			all &= reopen_group(&capture->engine, p, i);
			was_missed |= p->event->role == ROLE_REQUESTED;
		}
	}
	loop_watch_rings(capture);
	pthread_mutex_unlock(&capture->drain.lock);
	if (was_missed)
		pipeline_add_gap(capture->engine.pipeline,
				 (struct gap){ capture->cpus_checked_at, session_now(s) });
	return all;
}
