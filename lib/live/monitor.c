#include "lib/live/monitor.h"

#include <poll.h>

#include "lib/base/clock.h"
#include "lib/host/cpus.h"
#include "lib/host/procfs.h"

#define CPU_CHECK_PERIOD NS_PER_SECOND

struct watched_cpu {
	u64 generation;	 /* see cpus_generation() */
	u64 activity;	 /* see cpus_activity() */
	bool was_absent; /* at the start */
	bool is_hidden;	 /* online, but left out of a container's list of CPUs */
	bool warned_of_going, warned_of_coming, warned_of_reopening;
};

/* Reads the list of online CPUs again, since @cpu may have come online just now. */
static bool is_hidden(int cpu)
{
	AUTO_NUMBERS struct numbers online = { 0 };

	if (!cpus_generation(CPUS_ROOT, cpu))
		return false;
	cpus_online(CPUS_ROOT, &online);
	return !numbers_contain(&online, cpu);
}

void monitor_init(struct monitor *monitor, const struct numbers *online)
{
	*monitor = (struct monitor){ .cpu_count = cpus_possible(), .checked_at = clock_now() };
	monitor->cpus = mem_array(monitor->cpu_count, sizeof(*monitor->cpus));
	monitor->any_absent = online->count < monitor->cpu_count;

	AUTO_FREE u64 *activity = monitor->any_absent ? cpus_activity(monitor->cpu_count) : NULL;

	for (size_t i = 0; i < monitor->cpu_count; i++) {
		struct watched_cpu *cpu = &monitor->cpus[i];

		cpu->was_absent = !numbers_contain(online, (int)i);
		cpu->generation = cpu->was_absent ? 0 : cpus_generation(CPUS_ROOT, (int)i);
		cpu->is_hidden = cpu->was_absent && is_hidden((int)i);
		cpu->activity = activity ? activity[i] : 0;
	}
}

static bool is_helper(const struct planned *p)
{
	return p->event->role == ROLE_MAPPINGS || p->event->role == ROLE_FORKS ||
	       p->event->role == ROLE_EXECS || p->event->role == ROLE_THREADS ||
	       p->event->role == ROLE_ADDRESSES;
}

bool monitor_follows_tasks(const struct plan *plan)
{
	plan_for_each(p, plan)
		if (!is_helper(p) && !target_is_task(p->event->target))
			return false;
	return true;
}

/* An fd with a ring gives POLLHUP once its task, and all that inherited the event, have exited. */
static bool has_gone(const struct slot *slot, const struct fds *fds)
{
	struct pollfd fd = { fds_at(fds, slot)->fd };

	if (fd.fd < 0)
		return true;
	if (slot->ring == NO_RING)
		return !procfs_alive(PROCFS, slot->subject);
	return poll(&fd, 1, 0) > 0 && fd.revents & POLLHUP;
}

/* Resumes at the task that the last call found alive, so it usually checks just one. */
bool monitor_tasks_gone(struct monitor *monitor, const struct plan *plan, const struct fds *fds)
{
	for (; monitor->event < plan->event_count; monitor->event++, monitor->slot = 0) {
		const struct planned *p = &plan->events[monitor->event];

		if (is_helper(p) || p->event->serves_others)
			continue;
		if (!target_is_task(p->event->target))
			return false;
		for (; monitor->slot < p->slot_count; monitor->slot++)
			if (!has_gone(&p->slots[monitor->slot], fds))
				return false;
	}
	return true;
}

/*
 * Whether some event misses what runs on @cpu once that has come online. A CPU-wide fd dies with
 * its CPU, and a CPU that was absent at the start has no fds.
 */
static bool misses_cpu(const struct plan *plan, int cpu, bool was_absent)
{
	plan_for_each(p, plan) {
		const struct target *target = p->event->target;
		bool has_fd = false;

		if (is_helper(p))
			continue;
		plan_for_each_slot(slot, p)
			has_fd |= slot->cpu == cpu;
		if (has_fd ? !target_is_task(target)
			   : was_absent && !target->cpus.count &&
				     (p->per_cpu || !target_is_task(target)))
			return true;
	}
	return false;
}

/* Whether the run has an fd or a ring for @cpu. It has none for a CPU that was plugged in later. */
static bool is_planned(const struct plan *plan, int cpu)
{
	plan_for_each(p, plan)
		plan_for_each_slot(slot, p)
			if (slot->cpu == cpu)
				return true;
	return false;
}

static void warn_of_reopening(struct watched_cpu *cpu, int number, struct warnings *warnings)
{
	if (!cpu->warned_of_reopening)
		error_hint(
			warnings_add(warnings,
				     "CPU %d has come online, and was not watched for its first "
				     "moments, since the kernel opens no event on an offline CPU",
				     number),
			"to miss nothing, watch a command or a --pid");
	cpu->warned_of_reopening = true;
}

/*
 * Returns whether the CPU has run with no event on it. @has_run: a CPU that was offline at the
 * start has used CPU time since.
 */
static bool check_cpu(struct monitor *monitor, int number, const struct plan *plan, bool has_run,
		      struct warnings *warnings)
{
	struct watched_cpu *cpu = &monitor->cpus[number];
	u64 generation = cpus_generation(CPUS_ROOT, number);
	bool came = generation || has_run;
	bool *warned = came ? &cpu->warned_of_coming : &cpu->warned_of_going;

	if (generation == cpu->generation && !has_run)
		return false;
	if (monitor->reopen && is_planned(plan, number) &&
	    (!generation || generation == cpu->generation ||
	     monitor->reopen(monitor->context, number))) {
		bool was_missed = came && misses_cpu(plan, number, cpu->was_absent);

		cpu->generation = generation;
		if (was_missed)
			warn_of_reopening(cpu, number, warnings);
		return was_missed;
	}
	if (*warned)
		return false;
	*warned = true;
	if (!misses_cpu(plan, number, cpu->was_absent))
		return false;

	const char *news =
		cpu->was_absent ? "was offline at the start and has come online; it is not watched"
		: came ? "went offline and has come back; the kernel reports nothing more from it"
		       : "went offline; the kernel reports nothing more from it, even if it comes "
			 "back";

	error_hint(warnings_add(warnings, "CPU %d %s", number, news),
		   "start the run again once the CPUs have settled");
	return came;
}

bool monitor_check_cpus(struct monitor *monitor, const struct plan *plan, bool is_last,
			struct warnings *warnings)
{
	bool unwatched = false;
	u64 uevents = monitor->reopen && !monitor_follows_tasks(plan) ? cpus_uevent_count() : 0;

	if (!is_last && uevents == monitor->uevents &&
	    clock_now() - monitor->checked_at < CPU_CHECK_PERIOD)
		return false;
	monitor->uevents = uevents;
	monitor->checked_at = clock_now();

	/* A CPU may have come online and gone again between two checks; its CPU time shows that. */
	AUTO_FREE u64 *activity =
		is_last && monitor->any_absent ? cpus_activity(monitor->cpu_count) : NULL;

	for (size_t i = 0; i < monitor->cpu_count; i++) {
		struct watched_cpu *cpu = &monitor->cpus[i];
		bool has_run = activity && cpu->was_absent && activity[i] != cpu->activity;

		if (!cpu->is_hidden)
			unwatched |= check_cpu(monitor, (int)i, plan, has_run, warnings);
	}
	return unwatched;
}

void monitor_free(struct monitor *monitor)
{
	free(TAKE(monitor->cpus));
}
