#include "lib/live/total.h"

#include <errno.h>

#include "lib/base/clock.h"
#include "lib/base/idmap.h"
#include "lib/live/eviction.h"

/* How long a thread may take to make or tear down its copy of a group. */
#define SETTLE_TIME (500 * NS_PER_MS)
#define SETTLE_RETRY_US 20

/* Before Linux 6.2, a task's hardware and software events are timed from different moments. */
#define STOPWATCH_SLACK(time) ((time) / 50)

/* A total being added up. The fds of one task or cgroup are adjacent in the plan. */
struct sum {
	struct total total;
	int subject;
	u64 subject_enabled;
};

/* A read() gives up to three words each for the group, its members, and an eviction reader. */
static size_t read_size(const struct planned *p)
{
	return 3 * sizeof(u64) * (p->leader->group_size + 2);
}

/* Reads the count and times of @p from the descriptor @from, which has @read_format, into @fd. */
static enum total_outcome read_from(int from, u64 read_format, const struct planned *p,
				    struct event_fd *fd, u8 *buffer)
{
	ssize_t got = read(from, buffer, read_size(p));

	if (got < 0 && errno == ECHILD)
		return TOTAL_UNSETTLED;

	struct cursor c = cursor_over((struct bytes){ buffer, got > 0 ? got : 0 });
	struct counts counts = counts_open(&c, read_format);
	size_t position = read_format & PERF_FORMAT_GROUP ? p->position : 0;

	if (got <= 0 || position >= counts.members)
		return TOTAL_EVICTED;
	while (position--)
		counts_next(&counts);
	fd->count = counts_next(&counts);
	fd->count.value += fd->earlier.value;
	fd->count.lost += fd->earlier.lost;
	fd->time_enabled = counts.time_enabled + fd->earlier.time_enabled;
	fd->time_running = counts.time_running + fd->earlier.time_running;
	return TOTAL_READ;
}

static enum total_outcome read_once(const struct planned *p, struct event_fd *fd, u8 *buffer)
{
	return read_from(fd->fd, p->attr.read_format, p, fd, buffer);
}

/* While a thread exits, its copy of a group lacks members, and the kernel will not add it up. */
static enum total_outcome read_settled(const struct planned *p, struct event_fd *fd, u8 *buffer)
{
	enum total_outcome outcome = read_once(p, fd, buffer);

	if (outcome == TOTAL_UNSETTLED && !fd->is_unreadable) {
		u64 deadline = clock_now() + SETTLE_TIME;

		while (outcome == TOTAL_UNSETTLED && clock_now() < deadline) {
			usleep(SETTLE_RETRY_US);
			outcome = read_once(p, fd, buffer);
		}
	}
	fd->is_unreadable = outcome != TOTAL_READ;
	return outcome;
}

/* Read the stopwatch first, so that an event that is still running never seems behind it. */
static enum total_outcome read_slot(const struct planned *p, const struct fds *fds,
				    const struct slot *slot, u8 *buffer)
{
	struct event_fd *fd = fds_at(fds, slot);
	u64 stopwatch = eviction_read_stopwatch(fds_at(fds, &p->leader->slots[slot - p->slots]));
	enum total_outcome outcome = read_settled(p, fd, buffer);
	bool gave_nothing = outcome == TOTAL_EVICTED;
	AUTO_CLOSE int reader = gave_nothing ? eviction_open_reader(p, slot, fd->fd) : -1;

	if (reader >= 0 &&
	    read_from(reader, p->attr.read_format | PERF_FORMAT_GROUP, p, fd, buffer) == TOTAL_READ)
		outcome = TOTAL_READ;
	fd->is_evicted = gave_nothing || fd->time_enabled + STOPWATCH_SLACK(stopwatch) < stopwatch;
	if (fd->is_evicted)
		fd->time_enabled = max_u64(fd->time_enabled, stopwatch);
	return outcome;
}

enum total_outcome total_read(const struct planned *p, const struct fds *fds)
{
	AUTO_FREE u8 *buffer = mem_alloc(read_size(p));
	enum total_outcome worst = TOTAL_READ;
	bool any_open = false;

	plan_for_each_slot(slot, p) {
		if (fds_at(fds, slot)->fd < 0)
			continue;

		enum total_outcome outcome = read_slot(p, fds, slot, buffer);

		any_open = true;
		worst = outcome > worst ? outcome : worst;
	}
	return any_open ? worst : TOTAL_NOT_OPEN;
}

/* Every fd of a task is enabled for the task's whole time, so time_enabled counts once per task. */
static void add(struct sum *sum, const struct planned *p, const struct slot *slot,
		const struct event_fd *fd)
{
	struct total *total = &sum->total;

	if (!total->slot) {
		total->slot = slot;
		total->count.id = fd->id;
	}
	if (slot->subject != sum->subject || !target_is_task(p->event->target))
		sum->subject_enabled = 0;
	sum->subject = slot->subject;
	total->count.value += fd->count.value;
	total->is_evicted |= fd->is_evicted;
	total->count.lost += fd->count.lost;
	total->delta += fd->count.value - fd->printed_value;
	total->time_running += fd->time_running;
	total->time_enabled +=
		max_u64(fd->time_enabled, sum->subject_enabled) - sum->subject_enabled;
	sum->subject_enabled = max_u64(fd->time_enabled, sum->subject_enabled);
}

/* The fds are read one after another, so the times can be a little apart. */
static struct total finish(const struct sum *sum)
{
	struct total total = sum->total;

	total.time_enabled = max_u64(total.time_enabled, total.time_running);
	total.delta = (s64)total.delta < 0 ? 0 : total.delta;
	return total;
}

struct total total_sum(const struct planned *p, const struct fds *fds)
{
	struct sum sum = { 0 };

	plan_for_each_slot(slot, p)
		if (fds_at(fds, slot)->fd >= 0 && !slot->is_nested)
			add(&sum, p, slot, fds_at(fds, slot));
	return finish(&sum);
}

/*
 * A per-CPU fd stays enabled while its task is on other CPUs, which would look like multiplexing.
 * So give each CPU's total the ratio of enabled to running time that @whole has.
 */
static void share_out_enabled_time(struct total *totals, size_t count, struct total whole)
{
	double stretch = (double)whole.time_enabled / (double)whole.time_running;

	for (size_t i = 0; whole.time_running && i < count; i++)
		totals[i].time_enabled = (u64)((double)totals[i].time_running * stretch);
}

size_t total_split(const struct planned *p, const struct fds *fds, enum per_mode per,
		   struct total **totals)
{
	AUTO_FREE struct sum *sums = mem_array(p->slot_count, sizeof(*sums));
	struct idmap by_key = { 0 };
	size_t count = 0;

	plan_for_each_slot(slot, p) {
		u32 key = per == PER_EVENT ? 0 : per == PER_CPU ? slot->cpu : slot->subject;
		struct sum *sum = idmap_get(&by_key, key);

		if (fds_at(fds, slot)->fd < 0)
			continue;
		if (!sum)
			idmap_put(&by_key, key, sum = &sums[count++]);
		add(sum, p, slot, fds_at(fds, slot));
	}
	idmap_clear(&by_key, NULL);
	*totals = mem_array(count, sizeof(**totals));
	for (size_t i = 0; i < count; i++)
		(*totals)[i] = finish(&sums[i]);
	if (per == PER_CPU && target_is_task(p->event->target))
		share_out_enabled_time(*totals, count, total_sum(p, fds));
	return count;
}

void total_mark_printed(const struct planned *p, const struct fds *fds)
{
	plan_for_each_slot(slot, p)
		fds_at(fds, slot)->printed_value = fds_at(fds, slot)->count.value;
}

u64 total_lost_now(const struct planned *p, const struct fds *fds, size_t ring)
{
	AUTO_FREE u8 *buffer = mem_alloc(read_size(p));
	u64 lost = 0;

	plan_for_each_slot(slot, p) {
		struct event_fd own = { fds_at(fds, slot)->fd };

		if (own.fd >= 0 && (ring == NO_RING || slot->ring == ring) &&
		    read_once(p, &own, buffer) == TOTAL_READ)
			lost += own.count.lost;
	}
	return lost;
}
