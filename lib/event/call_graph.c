#include "lib/event/call_graph.h"

#include <string.h>

#include "lib/abi/arch.h"
#include "lib/event/event.h"
#include "lib/unwind/frame_rules.h"

#define DEFAULT_STACK_SIZE 8192

/* Enough for the return address of a function that has saved every register but has no frame. */
#define STACK_TOP_SIZE 64

/* A record's size has 16 bits, and the rest of the sample must fit beside the stack. */
#define STACK_SIZE_MAX 65528

/* The bits USER, CALL_STACK, NO_FLAGS and NO_CYCLES of branch_sample_type. */
#define LBR_CALL_STACK (BIT(0) | BIT(11) | BIT(14) | BIT(15))

struct error *call_graph_parse_size(const char *text, struct call_graph *graph)
{
	u64 size;

	if (!number_parse(text, &size) || !size || size > STACK_SIZE_MAX)
		return error_hint(error_new(ERROR_REQUEST,
					    "expected a stack size of 1 to %d bytes, not \"%s\"",
					    STACK_SIZE_MAX, text),
				  "the default is %d", DEFAULT_STACK_SIZE);
	graph->stack_size = (size + 7) & ~7ULL;
	return NULL;
}

struct error *call_graph_parse(const char *text, struct call_graph *graph)
{
	static const char *const modes[] = { [CALL_GRAPH_NONE] = "no",
					     [CALL_GRAPH_FP] = "fp",
					     [CALL_GRAPH_DWARF] = "dwarf",
					     [CALL_GRAPH_LBR] = "lbr" };
	AUTO_FREE char *copy = mem_strdup(text);
	char *number = copy;
	const char *word = text_trim(strsep(&number, ","));
	u64 depth;

	graph->mode = CALL_GRAPH_UNSET;
	for (size_t i = CALL_GRAPH_NONE; i < ARRAY_SIZE(modes); i++)
		if (!strcasecmp(word, modes[i]))
			graph->mode = i;
	if (graph->mode && !number)
		return NULL;
	if (graph->mode == CALL_GRAPH_DWARF)
		return call_graph_parse_size(number, graph);
	if (graph->mode == CALL_GRAPH_FP && number_parse(number, &depth) && depth <= UINT16_MAX) {
		graph->depth = depth;
		return NULL;
	}
	return error_new(ERROR_REQUEST, "expected fp[,DEPTH], dwarf[,SIZE] or lbr, not \"%s\"",
			 text);
}

void call_graph_apply(struct event *event, const struct call_graph *graph)
{
	struct attr *attr = &event->attr;

	if (graph->mode < CALL_GRAPH_FP || !attr_samples(attr))
		return;
	attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = graph->depth;
	if (graph->mode != CALL_GRAPH_LBR)
		return;
	attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = LBR_CALL_STACK;
}

void call_graph_add_unwinding(struct event *event, const struct call_graph *graph)
{
	struct attr_additions *added = &event->added;
	struct attr *attr = &event->attr;

	if (!attr_samples(attr) || !arch_host()->general_regs)
		return;
	added->sample_type |=
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	added->sample_regs_user |= arch_host()->general_regs;
	if (!attr->sample_stack_user)
		added->sample_stack_user = graph->stack_size ?: DEFAULT_STACK_SIZE;

	/* Unwinding replaces the user part of the callchain, so spare the kernel that walk. */
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		attr->flags |= ATTR_EXCLUDE_CALLCHAIN_USER & ~event->written.flags;
}

void call_graph_add_stack_top(struct event *event)
{
	const struct frame_abi *abi = frame_abi_named(arch_host()->name);
	const struct attr *attr = &event->attr;
	struct attr_additions *added = &event->added;

	if (!abi || !attr_samples(attr) || !(attr->sample_type & PERF_SAMPLE_CALLCHAIN) ||
	    attr->sample_type & PERF_SAMPLE_BRANCH_STACK ||
	    attr->flags & ATTR_EXCLUDE_CALLCHAIN_USER)
		return;

	const u8 needed[] = { abi->pc, abi->sp, abi->fp, abi->frame_pointer->return_reg };

	added->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	for (size_t i = 0; i < ARRAY_SIZE(needed); i++)
		added->sample_regs_user |= BIT(abi->perf_number[needed[i]]);
	if (!attr->sample_stack_user)
		added->sample_stack_user = STACK_TOP_SIZE;
}
