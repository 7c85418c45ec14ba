#include "lib/pipeline/count.h"

struct count_stage {
	struct stage stage;
	u64 lines_left;
	bool *is_reached;
};

static void count_record(struct stage *stage, struct record *rec)
{
	struct count_stage *count = (struct count_stage *)stage;

	if (rec->type == PERF_RECORD_SAMPLE) {
		if (!count->lines_left) {
			stage_leave_out(stage, rec, LEFT_OUT_UNSELECTED);
			return;
		}
		*count->is_reached = !--count->lines_left;
	}
	stage_pass(stage, rec);
}

static void count_free(struct stage *stage)
{
	free(stage);
}

struct stage *count_stage_new(struct stage *next, bool *is_reached)
{
	static const struct stage_ops ops = { .record = count_record, .free = count_free };

	if (!next->options->count)
		return next;

	struct count_stage *count = mem_alloc(sizeof(*count));

	count->stage = stage_before(next, &ops);
	count->lines_left = next->options->count;
	count->is_reached = is_reached;
	return &count->stage;
}
