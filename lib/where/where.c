#include "lib/where/where.h"

#include "lib/where/mistakes.h"
#include "lib/where/uses.h"

struct where_stage {
	struct stage stage;
	struct condition condition;
};

static struct error *where_check(struct stage *stage, const struct run_info *run)
{
	struct where_stage *where = (struct where_stage *)stage;

	/* The command may have no pid yet, and any pid does for the check. */
	condition_set_pids(&where->condition, stage->options, !!stage->options->command.count);
	return mistakes_find(&where->condition, run, stage->warnings)
		       ?: uses_check(&where->condition, stage->options, run->catalog);
}

static void where_begin(struct stage *stage, const struct run_info *run)
{
	struct where_stage *where = (struct where_stage *)stage;

	condition_set_pids(&where->condition, stage->options, run->command_pid);
	condition_begin(&where->condition, run);
}

static void where_record(struct stage *stage, struct record *rec)
{
	struct where_stage *where = (struct where_stage *)stage;

	if (rec->type != PERF_RECORD_SAMPLE || rec->error ||
	    condition_holds(&where->condition, rec, stage->style.origin)) {
		stage_pass(stage, rec);
	} else if (options_have_context(stage->options)) {
		rec->shown |= SAMPLE_CONTEXT;
		stage_pass(stage, rec);
		rec->shown &= ~SAMPLE_CONTEXT;
	} else {
		stage_leave_out(stage, rec, LEFT_OUT_UNSELECTED);
	}
}

static void where_free(struct stage *stage)
{
	condition_free(&((struct where_stage *)stage)->condition);
	free(stage);
}

struct stage *where_stage_new(struct stage *next)
{
	static const struct stage_ops ops = { .check = where_check,
					      .begin = where_begin,
					      .record = where_record,
					      .free = where_free };

	if (!next->options->where)
		return next;

	struct where_stage *where = mem_alloc(sizeof(*where));

	where->stage = stage_before(next, &ops);
	condition_init(&where->condition, next->options);
	for (size_t i = 0; i < where->condition.filter.count; i++)
		where->stage.needs |= selector_needs(where->condition.tests[i].selector);
	return &where->stage;
}
