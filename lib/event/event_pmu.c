#include "lib/event/event_pmu.h"

#include <errno.h>
#include <sys/mman.h>

#include "lib/abi/calls.h"
#include "lib/event/defaults.h"
#include "lib/host/perf_call.h"
#include "lib/host/pmu.h"
#include "lib/host/pmu_terms.h"

void event_pmu_add(struct event *event, const char *root, const char *name, const struct attr *attr)
{
	struct event_pmu *pmu = MEM_PUSH(event->pmus, event->pmu_count);

	pmu->name = mem_strdup(name);
	pmu->attr = *attr;
	pmu_cpus(root, name, &pmu->cpus);
	pmu->shared = pmu->cpus.count;
	if (!pmu->shared)
		pmu_core_cpus(root, name, &pmu->cpus);
}

/* Without a PMU's type in its config, a generic event counts on one kind of core only. */
static void add_every_core(struct event *event, const char *root)
{
	AUTO_STRINGS struct strings cores = { 0 };

	pmu_list_cores(root, &cores);
	for (size_t i = 0; cores.count > 1 && i < cores.count; i++) {
		struct attr attr = event->attr;
		u32 type = 0;

		pmu_type(root, cores.items[i], &type);
		if (attr.type == PERF_TYPE_RAW)
			attr.type = type;
		else
			pmu_bind_generic(&attr, type);
		event_pmu_add(event, root, cores.items[i], &attr);
	}

	/* Before Linux 6.6, Arm's driver takes a generic event only without the type of a PMU. */
	struct event unbound = { 0 };

	if (event->pmu_count && event_pmu_try(event, &event->attr) == ENOENT &&
	    !event_pmu_try(&unbound, &event->attr))
		event_forget_pmus(event);
}

void event_pmu_find(struct event *event, const char *root, bool expand)
{
	u32 type = event->attr.type;
	bool generic =
		type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW;

	if (!event->pmu_count && expand && generic)
		add_every_core(event, root);
	if (!event->pmu_count && (type >= PERF_TYPE_MAX || type == PERF_TYPE_RAW)) {
		AUTO_FREE char *name = pmu_name(root, type);

		if (name)
			event_pmu_add(event, root, name, &event->attr);
	}
	if (event->pmu_count == 1 && !event->pmus[0].cpus.count)
		event_forget_pmus(event);
}

void event_pmu_apply(const struct event *event, const struct event_pmu *pmu, struct attr *attr)
{
	attr->type = pmu->attr.type;
	attr->config = pmu->attr.config;
	if (!event->written.config1)
		attr->config1 = pmu->attr.config1;
	if (!event->written.config2)
		attr->config2 = pmu->attr.config2;
	if (!event->written.config3)
		attr->config3 = pmu->attr.config3;
	if (!event->written.config4)
		attr->config4 = pmu->attr.config4;
}

/* Adds to @packages each package that has a CPU in @wanted, but none that @pmu lists too. */
static void find_unserved(const struct event_pmu *pmu, const char *root,
			  const struct numbers *wanted, struct numbers *packages)
{
	AUTO_NUMBERS struct numbers served = { 0 };

	for (size_t i = 0; i < pmu->cpus.count; i++)
		if (numbers_contain(wanted, pmu->cpus.items[i]))
			numbers_add(&served, pmu_cpu_package(root, pmu->cpus.items[i]));
	numbers_sort(&served);
	for (size_t i = 0; i < wanted->count; i++) {
		int package = pmu_cpu_package(root, wanted->items[i]);

		if (!numbers_contain(&served, package))
			numbers_add(packages, package);
	}
	numbers_sort(packages);
}

/* Restricts @pmu's CPUs to @wanted. Returns false if none is left. */
static bool narrow(struct event_pmu *pmu, const char *root, const struct numbers *wanted)
{
	AUTO_NUMBERS struct numbers packages = { 0 };
	size_t before = pmu->cpus.count;

	if (pmu->shared)
		find_unserved(pmu, root, wanted, &packages);
	pmu->cpus.count = 0;
	for (size_t i = 0; i < before; i++) {
		int cpu = pmu->cpus.items[i];

		if (numbers_contain(wanted, cpu) ||
		    (packages.count && numbers_contain(&packages, pmu_cpu_package(root, cpu))))
			pmu->cpus.items[pmu->cpus.count++] = cpu;
	}
	return pmu->cpus.count || !before;
}

void event_pmu_narrow(struct event *event, const char *root, const struct numbers *wanted)
{
	size_t kept = 0;

	for (size_t i = 0; i < event->pmu_count; i++) {
		struct event_pmu *pmu = &event->pmus[i];

		if (narrow(pmu, root, wanted)) {
			event->pmus[kept++] = *pmu;
		} else {
			free(pmu->name);
			numbers_free(&pmu->cpus);
		}
	}
	event->pmu_count = kept;
}

/* A call that measures this thread, or a CPU if the PMU knows no tasks. @pmu may be null. */
static struct perf_call trial_call(const struct event *event, const struct event_pmu *pmu,
				   const struct attr *attr)
{
	struct perf_call call = { .attr = *attr, .cpu = -1, .group_fd = -1 };

	if (pmu)
		event_pmu_apply(event, pmu, &call.attr);
	if (pmu && pmu->cpus.count)
		call.cpu = pmu->cpus.items[0];
	if (pmu && pmu->shared)
		call.pid = -1;
	call.attr.flags |= ATTR_DISABLED | (perf_may_see_kernel() ? 0 : ATTR_EXCLUDE_KERNEL);
	call.attr.flags &= ~ATTR_INHERIT;
	return call;
}

static int try_on(const struct event *event, const struct event_pmu *pmu, const struct attr *attr)
{
	struct perf_call call = trial_call(event, pmu, attr);

	return perf_try(&call);
}

int event_pmu_try(const struct event *event, const struct attr *attr)
{
	int code = event->pmu_count ? 0 : try_on(event, NULL, attr);

	for (size_t i = 0; !code && i < event->pmu_count; i++)
		code = try_on(event, &event->pmus[i], attr);
	return code;
}

/* A driver that wants an area of another size says ENOMEM. */
static bool maps_aux(int fd)
{
	size_t page = sysconf(_SC_PAGESIZE);
	struct mmap_page *header = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (header == MAP_FAILED)
		return false;
	header->aux_offset = header->aux_size = page;

	void *area = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)page);
	bool has_aux = area != MAP_FAILED || errno == ENOMEM;

	if (area != MAP_FAILED)
		munmap(area, page);
	munmap(header, page);
	return has_aux;
}

/*
 * sysfs does not tell, so try. The trial takes only the type and the configs, since a request may
 * have a bad attr on purpose. Some drivers need a period, and some a CPU.
 */
bool event_pmu_has_aux(const struct event *event)
{
	const struct attr *own = &event->attr;
	struct attr attr = { .type = own->type,
			     .size = ATTR_SIZE,
			     .config = own->config,
			     .config1 = own->config1,
			     .config2 = own->config2,
			     .sample_period = EVENT_DEFAULT_AUX_PERIOD };

	if (own->type < PERF_TYPE_MAX || event->probe)
		return false;

	struct perf_call call = trial_call(event, event->pmus, &attr);
	AUTO_CLOSE int fd = perf_open(&call);

	if (fd < 0 && call.pid != -1 && !target_is_task(event->target)) {
		call.pid = -1;
		call.cpu = event->target->cpus.count ? event->target->cpus.items[0] : 0;
		fd = perf_open(&call);
	}
	return fd >= 0 && maps_aux(fd);
}

/*
 * A driver ignores disabled events when it checks that a group fits, unless enable_on_exec is set.
 */
bool event_pmu_group_fits(struct event *const *members, size_t count)
{
	AUTO_NUMBERS struct numbers fds = { 0 };
	struct perf_call first = trial_call(members[0], members[0]->pmus, &members[0]->attr);
	int fd = 0;

	for (size_t i = 0; fd >= 0 && i < count; i++) {
		struct perf_call call = first;

		call.attr = trial_call(members[i], members[i]->pmus, &members[i]->attr).attr;
		call.attr.flags |= ATTR_ENABLE_ON_EXEC;
		if (i) {
			call.attr.flags &= ~ATTR_DISABLED;
			call.group_fd = fds.items[0];
		}
		fd = perf_open(&call);
		if (fd >= 0)
			numbers_add(&fds, fd);
	}
	for (size_t i = 0; i < fds.count; i++)
		close(fds.items[i]);
	if (fd != -EINVAL)
		return true;

	/* If the member is refused alone too, the group is not to blame. */
	return event_pmu_try(members[fds.count], &members[fds.count]->attr);
}
