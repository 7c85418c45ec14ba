#include "lib/live/attach.h"

#include <errno.h>
#include <sys/resource.h>

#include "lib/base/clock.h"
#include "lib/host/processes.h"
#include "lib/host/procfs.h"
#include "lib/host/signals.h"
#include "lib/live/markers.h"
#include "lib/live/open.h"

#define POLL_US 50

/* clone() takes far less CPU time than this many clock ticks, of which two may be rounding. */
#define CLONE_TICKS 3

/* How long to wait for a thread that gets no CPU, or that hangs in the kernel. */
#define CLONE_PATIENCE NS_PER_SECOND

/* Give up after PATIENCE, plus PATIENCE_ROUNDS times the time that opening every thread took. */
#define PATIENCE (3 * NS_PER_SECOND)
#define PATIENCE_ROUNDS 10

struct attached_target {
	struct target *target;
	struct numbers leaders; /* of the groups to open, as indexes in the plan */
	struct numbers threads; /* at the last listing */

	/*
	 * By tid, a struct numbers with the thread's own fds: for each group, each place and each
	 * member. It is empty for a thread that had exited.
	 */
	struct idmap fds;
};

/* The work on one target. */
struct attempt {
	struct attached_target *attached;
	const struct plan *plan;
	struct markers markers;
	u64 deadline;
	bool has_failed;
};

static bool is_attached(const struct planned *p)
{
	const struct target *target = p->event->target;

	return p->leader == p && !p->skipped && p->attr.flags & ATTR_INHERIT &&
	       target->kind == TARGET_TASKS && target->pids.count;
}

static void find_targets(struct attach *attach, const struct plan *plan)
{
	plan_for_each(p, plan) {
		size_t i = 0;

		if (!is_attached(p))
			continue;
		while (i < attach->count && attach->targets[i].target != p->event->target)
			i++;
		if (i == attach->count)
			*MEM_PUSH(attach->targets, attach->count) =
				(struct attached_target){ p->event->target };
		numbers_add(&attach->targets[i].leaders, (int)(p - plan->events));
	}
}

/*
 * clone() copies the creator's events before procfs lists the new thread, and the creator can be
 * preempted in between. So wait until each of @tids has slept, or has run for longer than a
 * clone().
 */
static void wait_for_clones(const struct numbers *tids)
{
	AUTO_FREE struct process_stat *first = mem_array(tids->count, sizeof(*first));
	u64 deadline = clock_now() + CLONE_PATIENCE;
	size_t busy;

	for (size_t i = 0; i < tids->count; i++)
		processes_stat(tids->items[i], &first[i]);
	do {
		busy = 0;
		for (size_t i = 0; i < tids->count; i++) {
			struct process_stat now;

			first[i].is_busy = first[i].is_busy &&
					   processes_stat(tids->items[i], &now) && now.is_busy &&
					   now.cpu_time < first[i].cpu_time + CLONE_TICKS;
			busy += first[i].is_busy;
		}
	} while (busy && clock_now() < deadline && !signals_stop_level() && !usleep(20 * POLL_US));
}

static bool any_has_new_thread(const struct attach *attach)
{
	for (size_t i = 0; i < attach->count; i++) {
		const struct target *target = attach->targets[i].target;
		AUTO_NUMBERS struct numbers tids = { 0 };

		target_list_threads(target, &tids);
		for (size_t n = 0; n < tids.count; n++)
			if (!numbers_contain(&target->subjects, tids.items[n]))
				return true;
	}
	return false;
}

bool attach_is_needed(const struct plan *plan)
{
	AUTO(attach_free) struct attach attach = { 0 };

	find_targets(&attach, plan);
	if (!attach.count || any_has_new_thread(&attach))
		return attach.count;

	/* A listing can also pass over a thread while another exits, so two must agree. */
	for (size_t i = 0; i < attach.count; i++)
		wait_for_clones(&attach.targets[i].target->subjects);
	return any_has_new_thread(&attach);
}

/* How many slots @leader has for each thread. */
static size_t count_places(const struct planned *leader)
{
	return leader->slot_count / leader->event->target->subjects.count;
}

static void close_fds(void *list)
{
	struct numbers *fds = list;

	for (size_t i = 0; fds && i < fds->count; i++)
		scope_close(&fds->items[i]);
	if (fds)
		numbers_free(fds);
	free(fds);
}

/* Returns 0 or the errno. */
static int open_group(const struct planned *leader, size_t place, int tid, struct numbers *fds)
{
	int group_fd = -1;

	for (const struct planned *p = leader; p; p = p->sibling) {
		struct slot slot = p->slots[place];

		slot.subject = tid;

		struct perf_call call = open_call(p, &slot, group_fd);
		int fd = perf_open(&call);

		if (fd < 0)
			return -fd;
		numbers_add(fds, fd);
		group_fd = p == leader ? fd : group_fd;
	}
	return 0;
}

/* Closing the fds of @tid also takes their events from every thread that has inherited them. */
static void close_thread(struct attempt *attempt, int tid)
{
	markers_remove(&attempt->markers, tid);
	close_fds(idmap_remove(&attempt->attached->fds, tid));
}

/* Without every report of the markers, no thread can be shown to lack the events. */
static bool read_markers(struct attempt *attempt)
{
	if (markers_read(&attempt->markers))
		return true;
	for (size_t i = 0; i < attempt->markers.count; i++)
		if (!attempt->markers.items[i]->is_closed)
			close_thread(attempt, attempt->markers.items[i]->tid);
	markers_read(&attempt->markers);
	return false;
}

static void open_thread(struct attempt *attempt, int tid)
{
	struct attached_target *attached = attempt->attached;
	struct numbers *fds = mem_alloc(sizeof(*fds));
	int code = markers_add(&attempt->markers, tid, false);

	idmap_put(&attached->fds, tid, fds);
	for (size_t i = 0; !code && i < attached->leaders.count; i++) {
		const struct planned *leader = &attempt->plan->events[attached->leaders.items[i]];

		for (size_t place = 0; !code && place < count_places(leader); place++)
			code = open_group(leader, place, tid, fds);
	}
	code = code ?: markers_add(&attempt->markers, tid, true);
	if (code)
		close_thread(attempt, tid);
	if (code == ESRCH)
		idmap_put(&attached->fds, tid, mem_alloc(sizeof(*fds)));

	/* A group's member may get EINVAL or ENODEV just once; see open_group_once(). */
	attempt->has_failed |= code && code != ESRCH && code != EINVAL && code != ENODEV;
	read_markers(attempt);
}

static bool may_go_on(const struct attempt *attempt)
{
	return !attempt->has_failed && clock_now() < attempt->deadline && !signals_stop_level();
}

/* Returns true if @tid has every event. If not, takes one step towards that. */
static bool settle_thread(struct attempt *attempt, int tid)
{
	struct markers *markers = &attempt->markers;

	if (idmap_get(&attempt->attached->fds, tid) || markers_origin(markers, tid, true))
		return true;

	/* A thread reports its markers when it first runs. */
	while (!processes_has_run(tid) && procfs_alive(PROCFS, tid) && may_go_on(attempt))
		usleep(POLL_US);
	if (!may_go_on(attempt) || !read_markers(attempt))
		return false;
	if (markers_origin(markers, tid, true))
		return true;
	if (!markers_origin(markers, tid, false))
		open_thread(attempt, tid);
	else if (procfs_alive(PROCFS, tid))
		close_thread(attempt, markers_origin(markers, tid, false));
	return false;
}

/* Lists the threads. Returns true if every one of them had every event. */
static bool settle_all(struct attempt *attempt)
{
	struct numbers *threads = &attempt->attached->threads;
	bool all = true;

	numbers_free(threads);
	target_list_threads(attempt->attached->target, threads);
	for (size_t i = threads->count;
	     i--;) /* the newest first: it may be about to make another */
		all &= may_go_on(attempt) && settle_thread(attempt, threads->items[i]);
	return all;
}

static bool open_target(struct attached_target *attached, const struct plan *plan,
			const struct numbers *cpus)
{
	struct attempt attempt = { attached, plan, .deadline = clock_now() + PATIENCE };
	u64 began = clock_now();
	int agreed = 0;

	attempt.has_failed = !markers_init(&attempt.markers, cpus);
	settle_all(&attempt);
	attempt.deadline += PATIENCE_ROUNDS * (clock_now() - began);
	while (agreed < 2 && may_go_on(&attempt)) {
		if (agreed)
			wait_for_clones(&attached->threads);
		agreed = settle_all(&attempt) ? agreed + 1 : 0;
	}

	/* A thread that has exited keeps its fds, since its descendants report through them. */
	for (size_t i = 0; i < attempt.markers.count; i++)
		if (!attempt.markers.items[i]->is_closed)
			numbers_add(&attached->threads, attempt.markers.items[i]->tid);
	numbers_sort(&attached->threads);
	markers_free(&attempt.markers);
	return agreed == 2 && attached->threads.count;
}

/* As far as this user may. session_free() restores the limit. */
static void raise_fd_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;

	rlim_t most = max_u64(limit.rlim_max, EVENT_FDS_MAX);

	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ most, most }))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

bool attach_open(struct attach *attach, const struct plan *plan, const struct numbers *cpus)
{
	raise_fd_limit();
	find_targets(attach, plan);
	for (size_t i = 0; i < attach->count; i++)
		if (!open_target(&attach->targets[i], plan, cpus))
			return false;
	for (struct attached_target *a = attach->targets; a < attach->targets + attach->count;
	     a++) {
		numbers_free(&a->target->subjects);
		numbers_copy(&a->target->subjects, &a->threads);
	}
	return true;
}

static void hand_over_thread(struct attached_target *attached, size_t subject,
			     const struct plan *plan, const struct fds *fds)
{
	struct numbers *own = idmap_get(&attached->fds, attached->threads.items[subject]);
	size_t taken = 0;

	for (size_t i = 0; i < attached->leaders.count; i++) {
		const struct planned *leader = &plan->events[attached->leaders.items[i]];
		size_t places = count_places(leader);

		for (size_t slot = subject * places; slot < (subject + 1) * places; slot++) {
			for (const struct planned *p = leader; p; p = p->sibling) {
				struct event_fd *fd = fds_at(fds, &p->slots[slot]);

				fd->is_needless = !own || !own->count;
				if (fd->is_needless)
					continue;
				fd->fd = own->items[taken];
				own->items[taken++] = -1;
			}
		}
	}
}

void attach_hand_over(struct attach *attach, const struct plan *plan, const struct fds *fds)
{
	for (size_t i = 0; i < attach->count; i++)
		for (size_t subject = 0; subject < attach->targets[i].threads.count; subject++)
			hand_over_thread(&attach->targets[i], subject, plan, fds);
}

void attach_free(struct attach *attach)
{
	for (size_t i = 0; i < attach->count; i++) {
		idmap_clear(&attach->targets[i].fds, close_fds);
		numbers_free(&attach->targets[i].leaders);
		numbers_free(&attach->targets[i].threads);
	}
	free(attach->targets);
}
