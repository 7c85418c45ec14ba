#include "lib/script/runner_memory.h"

#include <errno.h>
#include <link.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "lib/base/clock.h"

/* Enough for the deepest step, with a signal's frame on top. */
#define STACK_SIZE (128 << 10)

/*
 * The most values in a step's record: two for each word of the largest read, or a list of BPF ids.
 */
#define RECORD_VALUES (2 * PERF_READ_MAX / 8 + STEP_IDS_MAX)

enum {
	POPULATE_READ = 22,
	POPULATE_WRITE = 23
};

/* From Linux 5.14, madvise() makes pages present without a fault that perf would count. */
static void fault_in(const struct runner *r, struct bytes range, bool write)
{
	u8 *start = (u8 *)range.data - (uintptr_t)range.data % r->page_size;
	const u8 *end = range.data + range.size;

	if (!syscall(SYS_madvise, start, end - start, write ? POPULATE_WRITE : POPULATE_READ))
		return;
	for (volatile u8 *page = start; page < end; page += r->page_size) {
		if (write)
			__atomic_fetch_add(page, 0, __ATOMIC_RELAXED);
		else
			(void)*page;
	}
}

/*
 * Maps shared memory that is zeroed and present. A failure sets *@failed, which is never cleared.
 */
static void *shared_new(size_t size, int fd, bool *failed)
{
	void *start = mmap(NULL, size + 1, PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_POPULATE | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);

	*failed |= start == MAP_FAILED;
	return start == MAP_FAILED ? NULL : memset(start, 0, size);
}

/* One work step's part of the shared memory. */
struct shared_work {
	struct workload workload;
	struct workload_gate gate;
	atomic_long arrived[];
};

static size_t work_size(const struct step *step)
{
	return step->actions ? sizeof(struct shared_work) + step->words.count * sizeof(long) : 0;
}

static bool any_work_has(const struct script *script, const char *name)
{
	for (size_t i = 0; i < script->count; i++)
		if (script->steps[i].actions && workload_find(script->steps[i].actions, name))
			return true;
	return false;
}

/* A mapping does not survive exec, so if a workload execs, the gates go in a memfd to map again. */
static bool make_workloads(struct runner *r)
{
	const struct script *script = r->setup.script;
	bool needs_file = any_work_has(script, "exec");
	int fd = needs_file ? (int)syscall(SYS_memfd_create, "gates", 0) : -1;
	size_t size = 0, at = 0;

	for (size_t i = 0; i < script->count; i++)
		size += work_size(&script->steps[i]);

	bool failed = needs_file && (fd < 0 || ftruncate(fd, (off_t)size + 1));
	u8 *memory = failed ? NULL : shared_new(size, fd, &failed);

	r->gate_fd = fd;
	r->gates = (struct bytes){ memory, size };
	for (size_t i = 0; memory && i < script->count; at += work_size(&script->steps[i++])) {
		struct shared_work *work = (void *)(memory + at);

		if (!script->steps[i].actions)
			continue;
		work->workload = (struct workload){
			.actions = script->steps[i].actions,
			.arrived = work->arrived,
			.program = r->setup.workload_path,
			.gate = &work->gate,
			.gate_fd = fd,
			.gate_offset = (u8 *)&work->gate - memory,
			.runner_signals = &r->own_signals,
		};
		r->workloads[i] = &work->workload;
	}

	/* If the mapping fails, the first poke or peek reports the error. */
	if (any_work_has(script, "poke") || any_work_has(script, "peek"))
		workload_map_word();
	return !failed;
}

/* Lays arrays out one after another from ->start. With a null ->start, it only adds up ->size. */
struct layout {
	u8 *start;
	size_t size;
};

static void *place(struct layout *layout, size_t count, size_t size)
{
	size_t at = layout->size;

	layout->size += (count * size + 63) & ~63UL;
	return layout->start ? layout->start + at : NULL;
}

#define PLACE(layout, array, count) ((array) = place(layout, count, sizeof(*(array))))

/* There may be more rings than mappings: a ring keeps its entry while any fd still points to it. */
static void place_tables(struct layout *layout, struct runner *r)
{
	const struct runner_setup *setup = &r->setup;

	PLACE(layout, r->shared, 1);
	PLACE(layout, r->fds, setup->fd_count);
	PLACE(layout, r->copies, setup->event_count);
	PLACE(layout, r->mappings, setup->mappings_max);
	PLACE(layout, r->rings, setup->mappings_max ? setup->mappings_max + setup->fd_count : 0);
	PLACE(layout, r->tasks, setup->script->task_count);
}

size_t runner_tables_size(const struct runner_setup *setup)
{
	struct layout layout = { 0 };

	place_tables(&layout, &(struct runner){ *setup });
	return layout.size;
}

static size_t count_holders(const struct script *script)
{
	size_t count = 0;

	for (size_t i = 0; i < script->count; i++)
		count +=
			script->steps[i].actions && workload_find(script->steps[i].actions, "hold");
	return count;
}

static size_t runners_per_task(const struct runner *r)
{
	return 1 + r->setup.script->has_handler;
}

/* Places every task's struct runner, as a copy of @model with buffers of its own. */
static void place_runners(struct layout *layout, struct runner *model)
{
	const struct script *script = model->setup.script;
	size_t count = script->task_count * runners_per_task(model),
	       holders = count_holders(script);

	PLACE(layout, model->all, count);
	PLACE(layout, model->workloads, script->count);
	model->record.capacity = script->has_until ? RECORD_VALUES : 0;
	for (size_t i = 0; i < count; i++) {
		PLACE(layout, model->polled, model->setup.fd_count + 1);
		PLACE(layout, model->scratch, RUNNER_SCRATCH);
		PLACE(layout, model->record.items, model->record.capacity);
		PLACE(layout, model->held, holders);
		PLACE(layout, model->pending, script->has_handler ? PENDING_MAX : 0);
		if (layout->start)
			model->all[i] = *model;
	}
}

struct runner *runner_for_task(struct runner *r, size_t task, size_t process)
{
	struct runner *own = &r->all[task * runners_per_task(r)];

	for (struct runner *each = own; each < own + runners_per_task(r); each++) {
		each->task = task;
		each->process = process;
		each->own = own;
		each->for_handler = r->setup.script->has_handler ? own + 1 : NULL;
		each->gate_fd = r->gate_fd;
		each->gates = r->gates;
		each->held_count = 0;
		each->pending_added = 0;
		each->pending_taken = 0;
		each->is_handling = each->waiting = false;
	}
	return own;
}

struct runner *runner_new(const struct runner_setup *setup)
{
	struct channel *channel = setup->channel;
	struct runner model = { *setup, channel, getpagesize(), .step = NO_STEP };
	struct layout measure = { 0 };
	bool failed = false;

	place_tables(&(struct layout){ channel->log + channel->log_size }, &model);
	place_runners(&measure, &model);

	u8 *memory = shared_new(measure.size, -1, &failed);

	if (!memory)
		return NULL;
	model.memory = (struct bytes){ memory, measure.size };
	place_runners(&(struct layout){ memory }, &model);
	return make_workloads(model.all) ? runner_for_task(model.all, THE_RUNNER, THE_RUNNER)
					 : NULL;
}

static struct bytes segment_of(const struct dl_phdr_info *object, const ElfW(Phdr) * header)
{
	return (struct bytes){ (const u8 *)object->dlpi_addr + header->p_vaddr, header->p_memsz };
}

static bool object_has(const struct dl_phdr_info *object, uintptr_t address)
{
	for (int i = 0; i < object->dlpi_phnum; i++) {
		struct bytes segment = segment_of(object, &object->dlpi_phdr[i]);

		if (object->dlpi_phdr[i].p_type == PT_LOAD &&
		    address - (uintptr_t)segment.data < segment.size)
			return true;
	}
	return false;
}

/* The runner's code is in the program, the C library, jansson, and the library with memcpy(). */
static int fault_in_object(struct dl_phdr_info *object, size_t size UNUSED, void *context)
{
	struct runner *r = context;
	bool is_program = object_has(object, (uintptr_t)runner_main);
	const u8 *fixed_end = NULL;

	if (!is_program && !object_has(object, (uintptr_t)syscall) &&
	    !object_has(object, (uintptr_t)memcpy) &&
	    !object_has(object, (uintptr_t)json_object_get))
		return 0;
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *header = &object->dlpi_phdr[i];
		struct bytes segment = segment_of(object, header);

		if (header->p_type == PT_LOAD)
			fault_in(r, segment, false);
		if (is_program && header->p_type == PT_LOAD && header->p_flags & PF_W)
			r->data = segment;
		if (is_program && header->p_type == PT_GNU_RELRO)
			fixed_end = segment.data + segment.size;
	}

	/* The loader has made the start of the program's data read-only. */
	if (fixed_end && fixed_end > r->data.data)
		r->data = (struct bytes){ fixed_end, r->data.data + r->data.size - fixed_end };
	return 0;
}

static NOINLINE void grow_stack(void)
{
	u8 room[STACK_SIZE];

	memset(room, 0, sizeof(room));
	__asm__ volatile("" : : "r"(room) : "memory");
}

void runner_fault_in(struct runner *r, const u8 *stack_top)
{
	dl_iterate_phdr(fault_in_object, r);
	fault_in(r, (struct bytes){ (u8 *)r->channel, r->setup.channel_size }, true);
	fault_in(r, r->memory, true);
	fault_in(r, r->gates, true);
	grow_stack();
	r->stack = (struct bytes){ stack_top - STACK_SIZE, STACK_SIZE + 1 };
	runner_fault_in_again(r);

	/* Fault in the vDSO's pages. */
	clock_now();
}

void runner_fault_in_again(const struct runner *r)
{
	fault_in(r, r->stack, true);
	fault_in(r, r->data, true);
	fault_in(r, (struct bytes){ (u8 *)&errno, sizeof(errno) }, true);
}

/*
 * The first store to a ring's data_tail is a page fault, which madvise() cannot prevent on recent
 * kernels. A futex operation that adds 0 to the tail takes that fault in the kernel, where perf
 * does not count it.
 */
void runner_fault_in_tail(struct mmap_page *page)
{
	syscall(SYS_futex, &page->data_tail, FUTEX_WAKE_OP_PRIVATE, 0, 0L, &page->data_tail,
		FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0));
}
