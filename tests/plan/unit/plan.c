/* Fds and rings for each kind of target, on a machine whose online CPUs have gaps. */
#include "lib/plan/plan.h"
#include "tests/unit/unit.h"

#define SAMPLING .type = PERF_TYPE_SOFTWARE, .size = ATTR_SIZE, .sample_period = 1
#define FAULTS SAMPLING, .config = PERF_COUNT_SW_PAGE_FAULTS

struct scene {
	enum target_kind kind;
	const char *subjects, *cpus;
	struct attr first, second;
	bool exact, grouped;
	const char *expected; /* each fd as SUBJECT@CPU>RING */
};

/* clang-format off */
static const struct scene scenes[] = {
	{ TARGET_ALL, "-1", NULL, { SAMPLING }, { SAMPLING },
	  .expected = "-1@0>0 -1@2>1 -1@5>2 | -1@0>0 -1@2>1 -1@5>2 |" },
	{ TARGET_ALL, "-1", "2,5", { SAMPLING }, { SAMPLING }, .exact = true,
	  .expected = "-1@2>0 -1@5>1 | -1@2>2 -1@5>3 |" },
	{ TARGET_TASKS, "7,8", NULL, { SAMPLING }, { SAMPLING },
	  .expected = "7@-1>0 8@-1>1 | 7@-1>0 8@-1>1 |" },
	{ TARGET_TASKS, "7,8", NULL, { SAMPLING, .flags = ATTR_INHERIT }, { .flags = ATTR_INHERIT },
	  .expected = "7@0>0 7@2>1 7@5>2 8@0>0 8@2>1 8@5>2 | 7@-1>-1 8@-1>-1 |" },
	{ TARGET_COMMAND, "7", NULL, { .flags = ATTR_INHERIT }, { SAMPLING, .flags = ATTR_INHERIT },
	  .grouped = true, .expected = "7@0>-1 7@2>-1 7@5>-1 | 7@0>0 7@2>1 7@5>2 |" },
	{ TARGET_COMMAND, "7", "5", { SAMPLING }, { SAMPLING, .flags = ATTR_WRITE_BACKWARD },
	  .expected = "7@5>0 | 7@5>1 |" },

	/* Where the kernel gives both the same id, each needs its own ring. */
	{ TARGET_TASKS, "7", NULL, { FAULTS }, { FAULTS }, .expected = "7@-1>0 | 7@-1>1 |" },
	{ TARGET_TASKS, "7", NULL, { FAULTS }, { SAMPLING }, .expected = "7@-1>0 | 7@-1>0 |" },

	/* More threads than may have rings of their own. */
	{ TARGET_TASKS, "1-5", NULL, { SAMPLING }, { 0 },
	  .expected = "1@0>0 1@2>1 1@5>2 2@0>0 2@2>1 2@5>2 3@0>0 3@2>1 3@5>2 4@0>0 4@2>1 4@5>2 "
		      "5@0>0 5@2>1 5@5>2 | 1@-1>-1 2@-1>-1 3@-1>-1 4@-1>-1 5@-1>-1 |" },
};
/* clang-format on */

static bool always(void)
{
	return true;
}

static void check_scene(const struct scene *scene)
{
	AUTO(target_free) struct target target = { .kind = scene->kind };
	AUTO_NUMBERS struct numbers online = { 0 };
	AUTO_EVENTS struct events events = { 0 };
	AUTO(plan_free) struct plan plan = { 0 };
	AUTO_FREE char *text = NULL;

	CHECK_OK(numbers_parse("0,2,5", &online));
	CHECK_OK(numbers_parse(scene->subjects, &target.subjects));
	if (scene->cpus)
		CHECK_OK(numbers_parse(scene->cpus, &target.cpus));
	for (int i = 0; i < 2; i++) {
		struct event *event = events_add(&events);

		event->attr = i ? scene->second : scene->first;
		event->target = &target;
		event->group = scene->grouped ? mem_strdup("g") : NULL;
	}
	CHECK_OK(plan_build(&plan, &events,
			    &(struct plan_options){ .exact = scene->exact,
						    .shares_samples = always,
						    .online = &online,
						    .max_thread_rings = 4 }));
	plan_for_each(p, &plan) {
		plan_for_each_slot(slot, p)
			mem_append(&text, "%s%d@%d>%zd", text ? " " : "", slot->subject, slot->cpu,
				   (ssize_t)slot->ring);
		mem_append(&text, " |");
		CHECK(!scene->exact || !memcmp(&p->attr, &p->event->attr, sizeof(p->attr)));
	}
	CHECK_TEXT(text, scene->expected);
}

int main(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(scenes); i++)
		check_scene(&scenes[i]);
	return 0;
}
