#include "lib/plan/places.h"

#include <string.h>

static const struct event_pmu *find_pmu(const struct event *event, const char *name)
{
	for (size_t i = 0; name && i < event->pmu_count; i++)
		if (!strcmp(event->pmus[i].name, name))
			return &event->pmus[i];
	return NULL;
}

const struct event_pmu *places_pmu(const struct event *event, const struct place *place)
{
	return find_pmu(event, place->pmu) ?: event->pmu_count ? event->pmus : NULL;
}

/* The member of the group with the fewest PMUs, among those that list any; or null. */
static const struct event *narrowest_member(const struct planned *leader)
{
	const struct event *narrowest = NULL;

	for (const struct planned *p = leader; p; p = p->sibling)
		if (p->event->pmu_count &&
		    (!narrowest || p->event->pmu_count < narrowest->pmu_count))
			narrowest = p->event;
	return narrowest;
}

static bool suits_all(const struct planned *leader, const struct event_pmu *pmu)
{
	for (const struct planned *p = leader; p; p = p->sibling)
		if (p->event->pmu_count && !find_pmu(p->event, pmu->name))
			return false;
	return true;
}

/* Adds each of @cpus that is in @allowed; an empty or null @allowed has them all. */
static void add_places(struct places *places, const struct numbers *cpus,
		       const struct numbers *allowed, const char *pmu)
{
	if (!cpus)
		*MEM_PUSH(places->items, places->count) = (struct place){ -1, pmu };
	for (size_t i = 0; cpus && i < cpus->count; i++)
		if (!allowed || !allowed->count || numbers_contain(allowed, cpus->items[i]))
			*MEM_PUSH(places->items, places->count) =
				(struct place){ cpus->items[i], pmu };
}

struct places places_of(const struct planned *leader, const struct numbers *online)
{
	const struct target *target = leader->event->target;
	const struct event *guide = narrowest_member(leader);
	const struct numbers *cpus = leader->per_cpu || !target_is_task(target) ? online : NULL;
	struct places places = { 0 };

	if (target->cpus.count)
		cpus = &target->cpus;
	for (size_t i = 0; guide && i < guide->pmu_count; i++)
		if (suits_all(leader, &guide->pmus[i]))
			add_places(&places, cpus, &guide->pmus[i].cpus, guide->pmus[i].name);

	/*
	 * If the members share no PMU and CPU, open the group anyway and report the kernel's
	 * refusal.
	 */
	if (!places.count)
		add_places(&places, cpus, NULL, NULL);
	return places;
}
