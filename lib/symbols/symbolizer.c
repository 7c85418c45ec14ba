#include "lib/symbols/symbolizer.h"

#include "lib/host/procfs.h"
#include "lib/symbols/kernel.h"
#include "lib/symbols/tasks.h"

struct symbolizer {
	struct dsos dsos;
	struct tasks tasks;
	struct kernel kernel;
	time_t started;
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

static void locate_user(struct symbolizer *symbolizer, s32 pid, u64 address,
			struct location *location)
{
	struct process *process = tasks_process(&symbolizer->tasks, pid);
	const struct range *range = process ? ranges_find(&process->mappings, address) : NULL;

	if (!range)
		return;

	struct dso *dso = (struct dso *)range->owner;

	dsos_locate(&symbolizer->dsos, dso, range_offset(range, address), location);
	if (location->name || (dso->kind != DSO_ANONYMOUS && dso->kind != DSO_MEMFD))
		return;
	if (!process->jit)
		process->jit = jit_map_new(pid, symbolizer->dsos.options.live,
					   process->young ? symbolizer->started : 0);
	jit_map_locate(process->jit, address, location);
}

static void write_location(struct jsonw *w, const struct location *location)
{
	const struct snippet *name = location->name, *dso = location->dso;
	char *p = jsonw_reserve(w, (name ? name->size : 0) + (dso ? dso->size : 0) +
					   sizeof("{'name':null,'offset':'dso':'[unknown]'},") +
					   PUT_NUMBER_MAX);

	*p++ = '{';
	p = name ? put_raw(p, name->text, name->size) : put_literal(p, "\"name\":null,");
	p = put_unsigned(put_literal(p, "\"offset\":"), location->offset, w->int64_string);
	p = dso ? put_raw(p, dso->text, dso->size) : put_literal(p, "\"dso\":\"[unknown]\",");
	w->pos = put_literal(p - 1, "},");
}

void symbolizer_emit(struct symbolizer *symbolizer, s32 pid, unsigned int mode, u64 address,
		     struct jsonw *w)
{
	struct location location = { 0 };

	if (mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN)
		mode = address & BIT(63) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	if (mode == PERF_RECORD_MISC_KERNEL)
		kernel_locate(&symbolizer->kernel, address, &location);
	else if (mode == PERF_RECORD_MISC_USER)
		locate_user(symbolizer, pid, address, &location);
	write_location(w, &location);
}

const char *symbolizer_kernel(struct symbolizer *symbolizer, u64 address, u64 *offset)
{
	return kernel_symbol(&symbolizer->kernel, address, offset);
}
