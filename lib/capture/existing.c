#include "lib/capture/existing.h"

#include <sys/mman.h>

#include "lib/host/cgroup.h"
#include "lib/host/procfs.h"

#define MAPPING_FLAGS (ATTR_MMAP | ATTR_MMAP2 | ATTR_MMAP_DATA)

struct existing {
	struct synthetic records;
	u64 flags; /* of the attr that the records are made for */
};

static void add_mapping(const struct mapping *mapping, void *context)
{
	struct existing *existing = context;
	u64 askers = mapping->prot & PROT_EXEC ? ATTR_MMAP | ATTR_MMAP2 : ATTR_MMAP_DATA;

	if (existing->flags & askers)
		synthetic_mapping(&existing->records,
				  existing->flags & ATTR_MMAP2 ? PERF_RECORD_MMAP2
							       : PERF_RECORD_MMAP,
				  mapping);
}

static void add_existing(struct existing *existing, const struct numbers *threads)
{
	AUTO_NUMBERS struct numbers pids = { 0 };

	for (size_t i = 0; i < threads->count; i++) {
		int tid = threads->items[i], pid = procfs_process(PROCFS, tid);
		AUTO_FREE char *comm =
			existing->flags & ATTR_COMM ? procfs_comm(PROCFS, tid) : NULL;

		if (pid >= 0)
			numbers_add(&pids, pid);
		if (pid >= 0 && comm)
			synthetic_comm(&existing->records, pid, tid, comm);
	}
	numbers_sort(&pids);
	for (size_t i = 0; existing->flags & MAPPING_FLAGS && i < pids.count; i++)
		error_free(procfs_mappings(PROCFS, pids.items[i], add_mapping, existing));
}

/*
 * --symbols can look a task up in procfs when it meets one, but whoever opens a trace or a
 * recording later cannot. So in a CPU-wide run, --format trace and a recording both get every
 * task's name, and a recording gets the mappings too.
 */
static void add_every_task(struct existing *existing, enum output_format format)
{
	AUTO_NUMBERS struct numbers threads = { 0 };

	if (!format_has(format, FORMAT_IS_RECORDING))
		existing->flags &= ATTR_COMM;
	procfs_all_threads(PROCFS, &threads);
	add_existing(existing, &threads);
}

static void add_cgroup_tasks(struct existing *existing, const struct target *target)
{
	AUTO_NUMBERS struct numbers threads = { 0 };

	for (size_t i = 0; i < target->subjects.count; i++)
		cgroup_threads(target->subjects.items[i], &threads);
	add_existing(existing, &threads);
}

struct batch *existing_describe(struct source *source, const struct numbers *threads, u64 time)
{
	struct existing existing = { .records.time = time, .flags = source->attr.flags };

	add_existing(&existing, threads);
	return batch_of_synthetic(source, &existing.records);
}

static bool wants_existing(const struct session *s, const struct planned *p)
{
	const struct target *target = p->event->target;

	if (p->skipped || !(p->attr.flags & (ATTR_COMM | MAPPING_FLAGS)))
		return false;
	return target->kind == TARGET_TASKS ||
	       (p->event->role == ROLE_MAPPINGS && !target_is_task(target) &&
		format_has(s->options->format, FORMAT_IS_DOCUMENT));
}

void existing_gather(const struct session *s, const struct catalog *catalog, enum event_role role,
		     u64 time, struct pass *pass)
{
	plan_for_each(p, &s->plan) {
		struct existing existing = { .records.time = time, .flags = p->attr.flags };
		const struct target *target = p->event->target;

		if (p->event->role != role || !wants_existing(s, p))
			continue;
		if (target->kind == TARGET_TASKS)
			add_existing(&existing, &target->subjects);
		else if (target->kind == TARGET_CGROUP)
			add_cgroup_tasks(&existing, target);
		else
			add_every_task(&existing, s->options->format);
		pass_add(pass, batch_of_synthetic(catalog->sources[p - s->plan.events],
						  &existing.records));
	}
}

void existing_find_sleepers(const struct session *s, struct pass *pass)
{
	AUTO_NUMBERS struct numbers tids = { 0 };

	/*
	 * A filter on sched_switch tests the start of a wait, and a sleeper's start was not seen.
	 */
	plan_for_each(p, &s->plan)
		if (s->options->pairs_offcpu && p->event->target->kind == TARGET_TASKS &&
		    !p->event->filter && !strcmp(p->event->tracepoint ?: "", "sched:sched_switch"))
			numbers_copy(&tids, &p->event->target->subjects);
	numbers_sort(&tids);
	for (size_t i = 0; i < tids.count; i++) {
		int tid = tids.items[i];
		AUTO_FREE char *state = procfs_status(PROCFS, tid, "State");
		AUTO_FREE char *comm = procfs_comm(PROCFS, tid);

		if (!state || !comm || strchr("RZX", *state))
			continue;

		struct sleeper *sleeper = MEM_PUSH(pass->sleepers, pass->sleeper_count);

		*sleeper = (struct sleeper){ procfs_process(PROCFS, tid), tid, pass->enabled_at };
		memcpy(sleeper->comm, comm, min_u64(strlen(comm), sizeof(sleeper->comm) - 1));
	}
}
