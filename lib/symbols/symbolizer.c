#include "lib/symbols/symbolizer.h"

#include "lib/host/procfs.h"
#include "lib/symbols/kernel.h"
#include "lib/symbols/tasks.h"

#define MEMO_BITS 12

/* Profiles return to the same few addresses, so recent answers are kept as finished text. */
struct memo {
	u64 space, address;
	u32 size; /* 0 while it is empty */
	char text[236];
};

struct symbolizer {
	struct dsos dsos;
	struct tasks tasks;
	struct kernel kernel;
	time_t started;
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

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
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

static void write_location(struct buffer *w, const struct location *location)
{
	const struct snippet *name = location->name, *dso = location->dso;
	char *p = buffer_reserve(w, (name ? name->size : 0) + (dso ? dso->size : 0) +
					    sizeof("{'name':null,'offset':'dso':'[unknown]'},") +
					    PUT_NUMBER_MAX);

	*p++ = '{';
	p = name ? put_raw(p, name->text, name->size) : put_literal(p, "\"name\":null,");
	p = put_unsigned(put_literal(p, "\"offset\":"), location->offset, w->int64_string);
	p = dso ? put_raw(p, dso->text, dso->size) : put_literal(p, "\"dso\":\"[unknown]\",");
	w->pos = put_literal(p - 1, "},");
}

/* A null @process stands for the kernel. */
static void emit_in(struct symbolizer *symbolizer, struct process *process, u64 address,
		    struct buffer *w)
{
	u64 version = process ? process->version : symbolizer->kernel.version;
	u64 space = version << 2 | !process << 1 | w->int64_string;
	struct memo *memo =
		&symbolizer->memos[(address + space) * 0x9e3779b97f4a7c15 >> (64 - MEMO_BITS)];

	if (memo->address == address && memo->space == space && memo->size) {
		buffer_add(w, memo->text, memo->size);
		return;
	}

	struct location location = { 0 };
	size_t start = buffer_size(w);

	if (process)
		locate_user(symbolizer, process, address, &location);
	else
		kernel_locate(&symbolizer->kernel, address, &location);
	write_location(w, &location);
	if (location.lasting && buffer_size(w) - start <= sizeof(memo->text)) {
		memo->space = space;
		memo->address = address;
		memo->size = buffer_size(w) - start;
		memcpy(memo->text, w->start + start, memo->size);
	}
}

void symbolizer_emit(struct symbolizer *symbolizer, s32 pid, unsigned int mode, u64 address,
		     struct buffer *w)
{
	if (mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN)
		mode = address & BIT(63) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;

	struct process *process =
		mode == PERF_RECORD_MISC_USER ? tasks_process(&symbolizer->tasks, pid) : NULL;

	if (process || mode == PERF_RECORD_MISC_KERNEL)
		emit_in(symbolizer, process, address, w);
	else
		write_location(w, &(struct location){ 0 });
}

const char *symbolizer_kernel(struct symbolizer *symbolizer, u64 address, u64 *offset)
{
	return kernel_symbol(&symbolizer->kernel, address, offset);
}
