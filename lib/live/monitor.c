#include "lib/live/monitor.h"

#include <poll.h>

#include "lib/host/cpus.h"
#include "lib/host/procfs.h"

void monitor_init(struct monitor *monitor)
{
	*monitor = (struct monitor){ .cpu_count = sysconf(_SC_NPROCESSORS_CONF) };
	monitor->generations = mem_array(monitor->cpu_count, sizeof(*monitor->generations));
	for (size_t cpu = 0; cpu < monitor->cpu_count; cpu++)
		monitor->generations[cpu] = cpus_generation(CPUS_ROOT, (int)cpu);
}

/* An fd hangs up when its task and all that inherited from it have exited, if it has a ring. */
static bool has_gone(const struct slot *slot)
{
	struct pollfd fd = { slot->fd };

	if (slot->fd < 0)
		return true;
	if (slot->ring == NO_RING)
		return !procfs_alive(PROCFS, slot->subject);
	return poll(&fd, 1, 0) > 0 && fd.revents & POLLHUP;
}

/* One task that lives is enough, so a call costs one look, however many there are. */
bool monitor_tasks_gone(struct monitor *monitor, const struct plan *plan)
{
	for (; monitor->event < plan->event_count; monitor->event++, monitor->slot = 0) {
		const struct planned *p = &plan->events[monitor->event];

		if (p->event->role == ROLE_MAPPINGS || p->event->role == ROLE_FORKS)
			continue;
		if (!target_is_task(p->event->target))
			return false;
		for (; monitor->slot < p->slot_count; monitor->slot++)
			if (!has_gone(&p->slots[monitor->slot]))
				return false;
	}
	return true;
}

/* A CPU-wide fd dies with its CPU, and a CPU that was absent at the start has no fds. */
static bool blinds(const struct planned *p, int cpu, bool came)
{
	const struct target *target = p->event->target;
	bool has_fd = false;

	plan_for_each_slot(slot, p)
		has_fd |= slot->cpu == cpu;
	if (has_fd)
		return !came && !target_is_task(target);
	return came && !target->cpus.count && (p->per_cpu || !target_is_task(target));
}

void monitor_check_cpus(struct monitor *monitor, const struct plan *plan, struct warnings *warnings)
{
	for (size_t cpu = 0; cpu < monitor->cpu_count; cpu++) {
		u64 generation = cpus_generation(CPUS_ROOT, (int)cpu);
		bool came = !monitor->generations[cpu], blind = false;

		if (generation == monitor->generations[cpu])
			continue;
		monitor->generations[cpu] = generation;
		plan_for_each(p, plan)
			blind = blind || blinds(p, (int)cpu, came);
		if (blind)
			error_hint(
				warnings_add(
					warnings,
					came ? "CPU %zu was offline at the start and has come "
					       "online; it is not watched"
					     : "CPU %zu went offline; the kernel reports nothing "
					       "more from it, even if it comes back",
					cpu),
				"start the run again once the CPUs have settled");
	}
}

void monitor_free(struct monitor *monitor)
{
	free(TAKE(monitor->generations));
}
