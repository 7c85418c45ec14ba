#include "lib/pipeline/annotate.h"

#include "lib/pair/pairs.h"
#include "lib/pipeline/cgroup_paths.h"

/* The fields that need no lookup of an address. */
#define SAMPLE_CHEAP \
	(SAMPLE_DATA | SAMPLE_NAMES | SAMPLE_COMM | SAMPLE_DURATION | SAMPLE_UNPAIRED | \
	 SAMPLE_UNFINISHED | SAMPLE_CONTEXT)

struct annotate_stage {
	struct stage stage;
	const struct annotate_lookups *lookups;
	const struct stage *pairs;
	struct cgroup_paths cgroups;
};

static void annotate_observe(struct stage *stage, struct record *rec)
{
	struct annotate_stage *annotate = (struct annotate_stage *)stage;

	if (stage->options->symbols)
		symbolizer_observe(annotate->lookups->symbolizer, rec);
	cgroup_paths_observe(&annotate->cgroups, rec);
}

static void annotate_sample(struct annotate_stage *annotate, struct record *rec)
{
	const struct annotate_lookups *lookups = annotate->lookups;
	const struct options *options = annotate->stage.options;
	const struct sample *s = &rec->sample;
	u64 needs = annotate->stage.needs;

	if (options->names && needs & SAMPLE_NAMES)
		decoder_add_names(lookups->decoder, rec);
	if (options->needed_fields & s->fields & PERF_SAMPLE_CGROUP)
		rec->cgroup_path =
			cgroup_paths_find(&annotate->cgroups, s->cgroup, lookups->is_live);
	if (!options->symbols)
		return;
	if (needs & ~(PERF_SAMPLE_KNOWN | SAMPLE_CHEAP) || needs & PERF_SAMPLE_BRANCH_STACK) {
		symbolizer_annotate(lookups->symbolizer, rec, needs & SAMPLE_FRAMES);
	} else {
		rec->comm = s->fields & PERF_SAMPLE_TID
				    ? symbolizer_comm(lookups->symbolizer, s->pid, s->tid)
				    : NULL;
		rec->shown |= SAMPLE_COMM;
	}
}

static void annotate_record(struct stage *stage, struct record *rec)
{
	struct annotate_stage *annotate = (struct annotate_stage *)stage;

	if (rec->type != PERF_RECORD_SAMPLE)
		annotate_observe(stage, rec);
	else if (rec->source && (!annotate->pairs || pairs_may_print(annotate->pairs, rec)))
		annotate_sample(annotate, rec);
	stage_pass(stage, rec);
}

static void annotate_free(struct stage *stage)
{
	cgroup_paths_free(&((struct annotate_stage *)stage)->cgroups);
	free(stage);
}

struct stage *annotate_stage_new(struct stage *next, const struct annotate_lookups *lookups,
				 const struct stage *pairs)
{
	static const struct stage_ops ops = { .record = annotate_record,
					      .own_record = annotate_observe,
					      .free = annotate_free };
	const struct options *options = next->options;

	if (!options->names && !options->symbols && !(options->needed_fields & PERF_SAMPLE_CGROUP))
		return next;

	struct annotate_stage *annotate = mem_alloc(sizeof(*annotate));

	*annotate = (struct annotate_stage){ stage_before(next, &ops), lookups, pairs };
	return &annotate->stage;
}
