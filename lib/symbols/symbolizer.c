#include "lib/symbols/symbolizer.h"

#include "lib/abi/arch.h"
#include "lib/host/kallsyms.h"
#include "lib/host/procfs.h"
#include "lib/record/source.h"
#include "lib/symbols/stacks.h"

struct symbolizer {
	struct dsos dsos;
	struct tasks tasks;
	struct kernel kernel;
	struct stacks stacks;
	bool is_prepared;
	struct address_cache cache;
};

struct symbolizer *symbolizer_new(const struct symbolizer_options *options,
				  struct warnings *warnings)
{
	struct symbolizer *symbolizer = mem_alloc(sizeof(*symbolizer));

	symbolizer->dsos = (struct dsos){ .options = *options, .warnings = warnings };
	symbolizer->tasks.dsos = &symbolizer->dsos;
	kernel_init(&symbolizer->kernel, &symbolizer->dsos, PROCFS, SYSFS);
	symbolizer->stacks.cache = &symbolizer->cache;
	symbolizer->cache.dsos = &symbolizer->dsos;
	symbolizer->cache.kernel = &symbolizer->kernel;
	symbolizer->cache.started = options->live ? time(NULL) : 0;
	if (options->everyone)
		tasks_survey(&symbolizer->tasks);
	return symbolizer;
}

void symbolizer_finish(struct symbolizer *symbolizer)
{
	tasks_finish(&symbolizer->tasks);
	stacks_finish(&symbolizer->stacks);
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	stacks_free(&symbolizer->stacks);
	address_cache_free(&symbolizer->cache);
	kernel_free(&symbolizer->kernel);
	tasks_free(&symbolizer->tasks);
	dsos_free(&symbolizer->dsos);
	free(symbolizer);
}

void symbolizer_want(struct symbolizer *symbolizer, bool unwind, bool lines)
{
	symbolizer->dsos.options.unwind = unwind;
	symbolizer->dsos.options.frame_rules = unwind;
	symbolizer->dsos.options.lines = lines;
}

void symbolizer_expect(struct symbolizer *symbolizer, const char *path, struct bytes build_id)
{
	dsos_expect(&symbolizer->dsos, path, build_id);
}

void symbolizer_preview(struct symbolizer *symbolizer, const struct record *rec)
{
	if (symbolizer->dsos.options.live)
		tasks_preview(&symbolizer->tasks, rec);
}

void symbolizer_observe(struct symbolizer *symbolizer, const struct record *rec)
{
	if (rec->sample.fields & PERF_SAMPLE_TIME)
		symbolizer->dsos.time = rec->sample.time;
	tasks_observe(&symbolizer->tasks, rec);
	kernel_observe(&symbolizer->kernel, rec);
}

const char *symbolizer_comm(struct symbolizer *symbolizer, s32 pid, s32 tid)
{
	return tasks_comm(&symbolizer->tasks, pid, tid);
}

const struct frame *symbolizer_frame(struct symbolizer *symbolizer, s32 pid, unsigned int mode,
				     u64 address)
{
	struct process *process = tasks_process(&symbolizer->tasks, pid);

	return address_cache_find(&symbolizer->cache, process, mode, address, false)->symbol;
}

/* Decides, before any file is read, whether the files' unwind rules will be needed. */
static void prepare(struct symbolizer *symbolizer, const struct catalog *catalog)
{
	struct symbolizer_options *options = &symbolizer->dsos.options;

	for (size_t i = 0; i < catalog->count; i++)
		options->frame_rules |= attr_can_mend_callchain(&catalog->sources[i]->attr);
	if (options->frame_rules)
		symbolizer->cache.abi = frame_abi_named(catalog->arch->name);
	symbolizer->is_prepared = true;
}

void symbolizer_annotate(struct symbolizer *symbolizer, struct record *rec, bool with_frames)
{
	const struct sample *s = &rec->sample;
	unsigned int mode = rec->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool has_task = s->fields & PERF_SAMPLE_TID;

	address_cache_next_record(&symbolizer->cache);
	if (unlikely(!symbolizer->is_prepared) && rec->source)
		prepare(symbolizer, rec->source->catalog);
	rec->comm = has_task ? symbolizer_comm(symbolizer, s->pid, s->tid) : NULL;
	rec->shown |= SAMPLE_COMM;

	struct process *process = has_task ? tasks_process(&symbolizer->tasks, s->pid) : NULL;

	if (rec->shown & PERF_SAMPLE_IP) {
		rec->symbol =
			address_cache_find(&symbolizer->cache, process, mode, s->ip, false)->symbol;
		rec->shown |= SAMPLE_SYMBOL;
	}
	if (with_frames)
		stacks_add_frames(&symbolizer->stacks, process, rec);
	if (rec->shown & PERF_SAMPLE_BRANCH_STACK)
		stacks_add_branches(&symbolizer->stacks, process, rec);
}

const char *symbolizer_kernel(struct symbolizer *symbolizer, u64 address, u64 *offset)
{
	return kernel_symbol(&symbolizer->kernel, address, offset);
}
