#include "lib/live/total.h"

static bool read_slot(const struct planned *p, const struct slot *slot, u8 *buffer, size_t size,
		      struct total *part)
{
	ssize_t got = slot->fd < 0 ? 0 : read(slot->fd, buffer, size);
	struct cursor c = cursor_over((struct bytes){ buffer, got > 0 ? got : 0 });
	struct counts counts = counts_open(&c, p->attr.read_format);
	size_t position = p->attr.read_format & PERF_FORMAT_GROUP ? p->position : 0;

	if (position >= counts.members)
		return false;
	while (position--)
		counts_next(&counts);
	*part = (struct total){ counts_next(&counts), counts.time_enabled, counts.time_running };
	return true;
}

/* Each of a task's per-CPU fds is enabled for the task's whole time, so that counts only once. */
bool total_read(struct planned *p, struct total *total)
{
	size_t size = 3 * sizeof(u64) * (1 + p->leader->group_size);
	AUTO_FREE u8 *buffer = mem_alloc(size);
	const struct slot *last = NULL;
	u64 task_enabled = 0;
	struct total part;

	*total = (struct total){ 0 };
	plan_for_each_slot(slot, p) {
		if (!read_slot(p, slot, buffer, size, &part))
			continue;
		if (!last)
			total->count.id = slot->id;
		else if (slot->subject != last->subject || !target_is_task(p->event->target))
			task_enabled = 0;
		slot->lost = part.count.lost;
		total->count.value += part.count.value;
		total->count.lost += part.count.lost;
		total->time_running += part.time_running;
		total->time_enabled += max_u64(part.time_enabled, task_enabled) - task_enabled;
		task_enabled = max_u64(part.time_enabled, task_enabled);
		last = slot;
	}
	total->time_enabled = max_u64(total->time_enabled, total->time_running);
	return last;
}
