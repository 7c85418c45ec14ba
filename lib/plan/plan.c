#include "lib/plan/plan.h"

#include "lib/base/idmap.h"
#include "lib/json/jsonw.h"
#include "lib/plan/additions.h"
#include "lib/plan/places.h"

static void link_groups(struct plan *plan)
{
	AUTO_JSON json_t *latest = json_object(); /* each group's last member so far */

	plan_for_each(p, plan) {
		const char *label = p->event->group;
		const json_t *index = label ? json_object_get(latest, label) : NULL;

		p->leader = p;
		if (index) {
			plan->events[json_integer_value(index)].sibling = p;
			p->leader = plan->events[json_integer_value(index)].leader;
		}
		if (label)
			json_object_set_new(latest, label, json_integer(p - plan->events));
		p->position = p->leader->group_size++;
		p->leader->overwrites_aux |= p->leader != p && p->attr.aux_sample_size;
	}
}

/* Whether an event that follows tasks, and was given no CPUs, must be opened on each CPU. */
static bool needs_per_cpu(const struct planned *p, const struct plan_options *options)
{
	size_t threads = p->event->target->subjects.count;

	if (options->per == PER_CPU && attr_counts(&p->attr))
		return true;
	if (options->exact)
		return false;

	/* Each kind of core gets a copy of the group, and only one may count at any moment. */
	if (p->event->pmu_count > 1)
		return true;
	return plan_writes_records(p) &&
	       (p->attr.flags & ATTR_INHERIT ||
		threads > max_u64(options->max_thread_rings, options->online->count));
}

/* A group's members share their CPUs, so if one needs per-CPU fds then all get them. */
static void choose_per_cpu(struct plan *plan, const struct plan_options *options)
{
	plan_for_each(p, plan)
		if (target_is_task(p->event->target) && !p->event->target->cpus.count)
			p->leader->per_cpu |= needs_per_cpu(p, options);
	plan_for_each(p, plan)
		p->per_cpu = p->leader->per_cpu;
}

/* An event needs its own rings if its records carry no id, or may carry another event's id. */
static void choose_own_rings(struct plan *plan, const struct plan_options *options)
{
	struct idmap samplers = { 0 }; /* by config, the first event that samples it */

	plan_for_each(p, plan) {
		p->has_own_rings = options->exact || !(p->attr.flags & ATTR_SAMPLE_ID_ALL);
		if (options->exact || !attr_may_share_samples(&p->attr) || !attr_samples(&p->attr))
			continue;

		struct planned *first = idmap_get(&samplers, p->attr.config);

		if (!first)
			idmap_put(&samplers, p->attr.config, p);
		else if (options->shares_samples())
			first->has_own_rings = p->has_own_rings = true;
	}
	idmap_clear(&samplers, NULL);
}

/* Events with equal keys share a ring. */
static u64 ring_key(const struct plan *plan, const struct planned *p, size_t slot, bool exact)
{
	const struct slot *s = &p->slots[slot];
	u64 place = s->cpu >= 0 ? BIT(31) | s->cpu : (u32)s->subject;
	u64 clock = p->attr.flags & ATTR_USE_CLOCKID ? 16 | (attr_clockid(&p->attr) & 15) : 0;
	u64 kind = clock << 1 | !!(p->attr.flags & ATTR_WRITE_BACKWARD);

	if (p->has_own_rings || p->event->has_aux)
		kind = 64 + (p - plan->events);
	return kind << 32 | (exact ? slot : place);
}

static void assign_rings(struct plan *plan, struct planned *p, bool exact, struct idmap *firsts)
{
	for (size_t i = 0; i < p->slot_count; i++) {
		struct slot *slot = &p->slots[i];
		u64 key = ring_key(plan, p, i, exact);
		const struct slot *first = idmap_get(firsts, key);

		slot->ring = first ? first->ring : plan->ring_count;
		if (first)
			continue;
		idmap_put(firsts, key, slot);
		*MEM_PUSH(plan->rings, plan->ring_count) = (struct ring_plan){
			.first = p,
			.cpu = slot->cpu,
			.exclusive = p->has_own_rings,
			.has_dummy_owner = !exact && slot->cpu >= 0 && !p->event->has_aux,
		};
	}
}

/* A nested cgroup is opened only for --per cgroup, and only for a group that writes no records. */
static size_t count_subjects(const struct planned *leader, enum per_mode per)
{
	const struct target *target = leader->event->target;

	for (const struct planned *p = leader; p; p = p->sibling)
		if (per != PER_CGROUP || plan_writes_records(p))
			return target->subjects.count;
	return target->subjects.count + target->nested.count;
}

static void add_slots(struct planned *p, size_t subjects, struct places places, size_t first_index)
{
	const struct target *target = p->leader->event->target;

	p->slot_count = subjects * places.count;
	p->slots = mem_array(p->slot_count, sizeof(*p->slots));
	for (size_t i = 0; i < p->slot_count; i++)
		p->slots[i] = (struct slot){
			.subject = target_subject(target, i / places.count),
			.cpu = places.items[i % places.count].cpu,
			.pmu = places_pmu(p->event, &places.items[i % places.count]),
			.subject_index = i / places.count,
			.ring = NO_RING,
			.index = first_index + i,
			.is_nested = i / places.count >= target->subjects.count,
		};
}

/* Allocates each event's slots. Past EVENT_FDS_MAX it only counts them, for the error message. */
static struct error *lay_out_slots(struct plan *plan, const struct plan_options *options)
{
	plan_for_each(leader, plan) {
		if (leader->leader != leader)
			continue;

		struct places places = places_of(leader, options->online);
		size_t subjects = count_subjects(leader, options->per);

		for (struct planned *p = leader; p; p = p->sibling) {
			if (plan->fd_count + subjects * places.count <= EVENT_FDS_MAX)
				add_slots(p, subjects, places, plan->fd_count);
			plan->fd_count += subjects * places.count;
		}
		free(places.items);
	}
	if (plan->fd_count <= EVENT_FDS_MAX)
		return NULL;
	plan_for_each(p, plan)
		p->slot_count = 0;
	return error_hint(error_new(ERROR_REQUEST,
				    "events times threads times CPUs comes to %zu fds, and the "
				    "limit is %d",
				    plan->fd_count, EVENT_FDS_MAX),
			  "watch fewer events, or use --all or --cgroup in place of threads");
}

static struct error *check_per(const struct plan *plan, enum per_mode per)
{
	plan_for_each(p, plan) {
		const struct target *target = p->event->target;
		struct error *err = NULL;

		if (!attr_counts(&p->attr))
			continue;
		if (per == PER_THREAD && !target_is_task(target))
			err = error_hint(error_new(ERROR_REQUEST, "--per thread needs threads to "
								  "watch, and it watches CPUs"),
					 "give --pid or --tid, or use --per cpu");
		if (per == PER_CGROUP && target->kind != TARGET_CGROUP)
			err = error_hint(
				error_new(ERROR_REQUEST, "--per cgroup needs cgroups to watch"),
				"name them with --cgroup");
		if (err)
			return event_blame(p->event, err);
	}
	return NULL;
}

struct error *plan_build(struct plan *plan, const struct events *events,
			 const struct plan_options *options)
{
	struct idmap firsts = { 0 };

	plan->event_count = events->count;
	plan->events = mem_array(events->count, sizeof(*plan->events));
	for (size_t i = 0; i < events->count; i++) {
		plan->events[i].event = events->items[i];
		plan->events[i].attr = events->items[i]->attr;
	}
	link_groups(plan);
	choose_per_cpu(plan, options);

	struct error *err = additions_apply(plan, options);

	if (!err)
		err = check_per(plan, options->per);
	if (!err)
		err = lay_out_slots(plan, options);
	choose_own_rings(plan, options);
	plan_for_each(p, plan)
		if (!err && (attr_writes_records(&p->event->attr) || p->event->has_aux))
			assign_rings(plan, p, options->exact, &firsts);
	idmap_clear(&firsts, NULL);
	return err;
}

bool plan_needs_counter(const struct planned *p)
{
	for (p = p->leader; p; p = p->sibling)
		if (p->attr.type != PERF_TYPE_SOFTWARE && p->attr.type != PERF_TYPE_TRACEPOINT &&
		    p->attr.type != PERF_TYPE_BREAKPOINT && !p->event->probe)
			return true;
	return false;
}

void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < plan->event_count; i++) {
		free(plan->events[i].slots);
		free(plan->events[i].filter);
		free(plan->events[i].narrowed_filter);
	}
	free(plan->events);
	free(plan->rings);
	*plan = (struct plan){ 0 };
}
