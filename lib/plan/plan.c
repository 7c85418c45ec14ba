#include "lib/plan/plan.h"

#include "lib/base/idmap.h"
#include "lib/json/jsonw.h"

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
	}
}

/* A group is opened as one, so what one member needs all of them get. */
static void choose_per_cpu(struct plan *plan, const struct plan_options *options)
{
	plan_for_each(p, plan) {
		const struct target *target = p->event->target;

		if (options->exact || !target_is_task(target) || target->cpus.count ||
		    !attr_writes_records(&p->attr))
			continue;
		if (p->attr.flags & ATTR_INHERIT ||
		    target->subjects.count >
			    max_u64(options->max_thread_rings, options->online->count))
			p->leader->per_cpu = true;
	}
	plan_for_each(p, plan)
		p->per_cpu = p->leader->per_cpu;
}

/* Events with equal keys share a ring. */
static u64 ring_key(const struct plan *plan, const struct planned *p, size_t slot, bool exact)
{
	const struct slot *s = &p->slots[slot];
	u64 place = s->cpu >= 0 ? BIT(31) | s->cpu : (u32)s->subject;
	u64 clock = p->attr.flags & ATTR_USE_CLOCKID ? 16 | (attr_clockid(&p->attr) & 15) : 0;
	u64 kind = clock << 1 | !!(p->attr.flags & ATTR_WRITE_BACKWARD);

	if (exact || !(p->attr.flags & ATTR_SAMPLE_ID_ALL))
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
			.exclusive = exact || !(p->attr.flags & ATTR_SAMPLE_ID_ALL),
			.has_keeper = !exact && slot->cpu >= 0,
		};
	}
}

static const struct numbers *cpus_of(const struct planned *p, const struct plan_options *options)
{
	static const int any_cpu = -1;
	static const struct numbers any = { (int *)&any_cpu, 1 };
	const struct target *target = p->leader->event->target;

	if (target->cpus.count)
		return &target->cpus;
	return p->per_cpu || !target_is_task(target) ? options->online : &any;
}

static void add_slots(struct planned *p, const struct numbers *cpus, size_t *index)
{
	const struct numbers *subjects = &p->leader->event->target->subjects;

	p->slot_count = subjects->count * cpus->count;
	p->slots = mem_array(p->slot_count, sizeof(*p->slots));
	for (size_t i = 0; i < p->slot_count; i++)
		p->slots[i] = (struct slot){
			.subject = subjects->items[i / cpus->count],
			.cpu = cpus->items[i % cpus->count],
			.ring = NO_RING,
			.index = (*index)++,
		};
}

struct error *plan_build(struct plan *plan, const struct events *events,
			 const struct plan_options *options)
{
	struct idmap firsts = { 0 };
	size_t slot_count = 0;

	plan->event_count = events->count;
	plan->events = mem_array(events->count, sizeof(*plan->events));
	for (size_t i = 0; i < events->count; i++) {
		plan->events[i].event = events->items[i];
		plan->events[i].attr = events->items[i]->attr;
	}
	link_groups(plan);
	choose_per_cpu(plan, options);

	struct error *err = plan_additions(plan, options);

	if (err)
		return err;
	plan_for_each(p, plan)
		plan->fd_count +=
			p->leader->event->target->subjects.count * cpus_of(p, options)->count;
	if (plan->fd_count > PLAN_FDS_MAX)
		return error_hint(
			error_new(ERROR_REQUEST,
				  "events times threads times CPUs comes to %zu fds, and "
				  "the limit is %d",
				  plan->fd_count, PLAN_FDS_MAX),
			"watch fewer events, or use --all or --cgroup in place of threads");
	plan_for_each(p, plan) {
		add_slots(p, cpus_of(p, options), &slot_count);
		if (attr_writes_records(&p->event->attr))
			assign_rings(plan, p, options->exact, &firsts);
	}
	idmap_clear(&firsts, NULL);
	return NULL;
}

void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < plan->event_count; i++) {
		free(plan->events[i].slots);
		free(plan->events[i].filter);
	}
	free(plan->events);
	free(plan->rings);
	*plan = (struct plan){ 0 };
}
