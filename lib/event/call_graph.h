/* The ways to get a sample's stack, as perf's --call-graph names them. */
#pragma once

#include "lib/base/error.h"

struct event;

enum call_graph_mode {
	CALL_GRAPH_UNSET,
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
	CALL_GRAPH_LBR,
};

struct call_graph {
	enum call_graph_mode mode;
	u32 stack_size; /* bytes to copy for unwinding; 0 for the default */
	u32 depth;	/* 0 for the kernel's limit */
};

/* Takes "fp[,DEPTH]", "dwarf[,SIZE]", "lbr" or "no". */
struct error *call_graph_parse(const char *text, struct call_graph *graph);

/* Sets the stack size from @text, rounded up to whole words. */
struct error *call_graph_parse_size(const char *text, struct call_graph *graph);

/* Makes a named event sample its stack. Call before the event's "attr" is parsed. */
void call_graph_apply(struct event *event, const struct call_graph *graph);

/* Makes @event sample the registers and stack for unwinding. Call after "attr" is parsed. */
void call_graph_add_unwinding(struct event *event, const struct call_graph *graph);

/*
 * Makes @event sample the few registers and words of stack that show the caller of a function with
 * no frame, which the kernel's callchain skips. Call after "attr" is parsed.
 */
void call_graph_add_stack_top(struct event *event);
