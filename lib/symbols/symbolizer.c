#include "lib/symbols/symbolizer.h"

#include "lib/host/procfs.h"
#include "lib/symbols/kernel.h"
#include "lib/symbols/tasks.h"

#define MEMO_BITS 12

/* A frame with its own copies of its strings, since the tables that they came from may go. */
struct kept_frame {
	struct frame frame;
	struct kept_frame *next_spent;
	char strings[];
};

/* Profiles return to the same few addresses, so recent answers are kept. */
struct memo {
	u64 space, address;
	struct kept_frame *kept; /* null while it is empty */
};

struct symbolizer {
	struct dsos dsos;
	struct tasks tasks;
	struct kernel kernel;
	time_t started;
	u64 serial;
	struct kept_frame *spent;    /* in no memo, but the last record may point to them */
	const struct frame **frames; /* of the last record */
	size_t frame_capacity;
	struct memo memos[1 << MEMO_BITS];
};

struct symbolizer *symbolizer_new(const struct symbolizer_options *options,
				  struct warnings *warnings)
{
	struct symbolizer *symbolizer = mem_alloc(sizeof(*symbolizer));

	symbolizer->dsos = (struct dsos){ .options = *options, .warnings = warnings };
	symbolizer->tasks.dsos = &symbolizer->dsos;
	kernel_init(&symbolizer->kernel, &symbolizer->dsos, PROCFS, "/sys");
	symbolizer->started = options->live ? time(NULL) : 0;
	if (options->everyone)
		tasks_survey(&symbolizer->tasks);
	return symbolizer;
}

static void free_spent(struct symbolizer *symbolizer)
{
	for (struct kept_frame *kept; (kept = symbolizer->spent); free(kept))
		symbolizer->spent = kept->next_spent;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	free_spent(symbolizer);
	for (size_t i = 0; i < ARRAY_SIZE(symbolizer->memos); i++)
		free(symbolizer->memos[i].kept);
	free(symbolizer->frames);
	kernel_free(&symbolizer->kernel);
	tasks_free(&symbolizer->tasks);
	dsos_free(&symbolizer->dsos);
	free(symbolizer);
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
	tasks_observe(&symbolizer->tasks, rec);
	kernel_observe(&symbolizer->kernel, rec);
}

const char *symbolizer_comm(struct symbolizer *symbolizer, s32 pid, s32 tid)
{
	return tasks_comm(&symbolizer->tasks, pid, tid);
}

static void locate_user(struct symbolizer *symbolizer, struct process *process, u64 address,
			struct location *location)
{
	const struct range *range = ranges_find(&process->mappings, address);

	location->lasting = !range;
	if (!range)
		return;

	struct dso *dso = (struct dso *)range->owner;

	dsos_locate(&symbolizer->dsos, dso, range_offset(range, address), location);
	if (location->name || (dso->kind != DSO_ANONYMOUS && dso->kind != DSO_MEMFD))
		return;
	if (!process->jit)
		process->jit = jit_map_new(process->pid, symbolizer->dsos.options.live,
					   process->young ? symbolizer->started : 0);
	jit_map_locate(process->jit, address, location);
}

static struct kept_frame *keep(struct symbolizer *symbolizer, u64 address,
			       const struct location *location)
{
	const char *name = location->name, *dso = location->dso ?: "[unknown]";
	struct kept_frame *kept =
		mem_resize(NULL, sizeof(*kept) + strlen(dso) + strlen(name ?: "") + 2);
	char *after_dso = stpcpy(kept->strings, dso) + 1;

	kept->frame = (struct frame){
		.address = address,
		.name = name ? strcpy(after_dso, name) : NULL,
		.dso = kept->strings,
		.offset = location->offset,
		.serial = ++symbolizer->serial,
	};
	return kept;
}

static const struct frame *spend(struct symbolizer *symbolizer, struct kept_frame *kept)
{
	kept->next_spent = symbolizer->spent;
	symbolizer->spent = kept;
	return &kept->frame;
}

/* A null @process stands for the kernel. */
static NOINLINE const struct frame *look_up(struct symbolizer *symbolizer, struct process *process,
					    struct memo wanted, struct memo *memo)
{
	struct location location = { 0 };

	if (process)
		locate_user(symbolizer, process, wanted.address, &location);
	else
		kernel_locate(&symbolizer->kernel, wanted.address, &location);
	wanted.kept = keep(symbolizer, wanted.address, &location);
	if (!location.lasting)
		return spend(symbolizer, wanted.kept);
	if (memo->kept)
		spend(symbolizer, memo->kept);
	*memo = wanted;
	return &memo->kept->frame;
}

/* @process is that of the sample, or null if it is unknown. */
static inline const struct frame *frame_in(struct symbolizer *symbolizer, struct process *process,
					   unsigned int mode, u64 address)
{
	if (mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN)
		mode = address & BIT(63) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	if (mode == PERF_RECORD_MISC_KERNEL)
		process = NULL;
	else if (mode != PERF_RECORD_MISC_USER || !process)
		return spend(symbolizer, keep(symbolizer, address, &(struct location){ 0 }));

	u64 space = (process ? process->version : symbolizer->kernel.version) << 1 | !process;
	struct memo *memo =
		&symbolizer->memos[(address + space) * 0x9e3779b97f4a7c15 >> (64 - MEMO_BITS)];

	if (memo->address == address && memo->space == space && memo->kept)
		return &memo->kept->frame;
	return look_up(symbolizer, process, (struct memo){ space, address }, memo);
}

const struct frame *symbolizer_frame(struct symbolizer *symbolizer, s32 pid, unsigned int mode,
				     u64 address)
{
	return frame_in(symbolizer, tasks_process(&symbolizer->tasks, pid), mode, address);
}

static unsigned int mode_of_context(u64 marker)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	}
}

static void add_frames(struct symbolizer *symbolizer, struct process *process, unsigned int mode,
		       struct record *rec)
{
	struct bytes callchain = rec->sample.callchain;
	size_t count = 0;

	if (symbolizer->frame_capacity < callchain.size / 8) {
		symbolizer->frame_capacity = callchain.size / 8;
		symbolizer->frames =
			mem_resize(symbolizer->frames,
				   symbolizer->frame_capacity * sizeof(*symbolizer->frames));
	}
	for (size_t at = 0; at < callchain.size; at += 8) {
		u64 entry = load_u64(callchain.data + at);

		if (entry < PERF_CONTEXT_MAX)
			symbolizer->frames[count++] = frame_in(symbolizer, process, mode, entry);
		else if (entry == PERF_CONTEXT_USER_DEFERRED)
			at += 8; /* past the cookie */
		else
			mode = mode_of_context(entry);
	}
	rec->frames = symbolizer->frames;
	rec->frame_count = count;
	rec->shown |= SAMPLE_FRAMES;
}

void symbolizer_annotate(struct symbolizer *symbolizer, struct record *rec)
{
	const struct sample *s = &rec->sample;
	unsigned int mode = rec->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool has_task = s->fields & PERF_SAMPLE_TID;

	free_spent(symbolizer);
	rec->comm = has_task ? symbolizer_comm(symbolizer, s->pid, s->tid) : NULL;
	rec->shown |= SAMPLE_COMM;

	struct process *process = has_task ? tasks_process(&symbolizer->tasks, s->pid) : NULL;

	if (rec->shown & PERF_SAMPLE_IP) {
		rec->symbol = frame_in(symbolizer, process, mode, s->ip);
		rec->shown |= SAMPLE_SYMBOL;
	}
	if (rec->shown & PERF_SAMPLE_CALLCHAIN)
		add_frames(symbolizer, process, mode, rec);
}

const char *symbolizer_kernel(struct symbolizer *symbolizer, u64 address, u64 *offset)
{
	return kernel_symbol(&symbolizer->kernel, address, offset);
}
