/*
 * A point is an instruction that gets a breakpoint. One event may have many points, which the
 * kernel joins in one tracepoint: each copy of a function, or each of a function's exits.
 *
 * Most hits of a point are a call or a return. A mark is a hit that only tells what a later hit
 * means. lib/pipeline/probe_hits.c reads the marks, and passes none on.
 */
#pragma once

#include "lib/base/error.h"

enum point_role {
	POINT_PLAIN,	     /* an offset that the user gave, or a USDT probe */
	POINT_ENTRY,	     /* the start of a function */
	POINT_INLINED,	     /* the start of an inlined copy */
	POINT_LOOP_JUMP,     /* a mark: the next hit of the entry is a loop's turn, and no call */
	POINT_LOOP_END,	     /* a mark: the branch of a POINT_LOOP_JUMP was not taken */
	POINT_RETURN,	     /* a ret of the function */
	POINT_TAIL_CALL,     /* a mark: the function's callee will return in the function's place */
	POINT_CALLEE_RETURN, /* a ret of that callee, which is a return only after the mark */
	POINT_CALLEE_ENTRY,  /* a mark: unless a jump led here, the tail call has been abandoned */
	POINT_CALLEE_JUMP,   /* a mark: the callee jumps to a POINT_CALLEE_ENTRY */
};

/* The ways to probe a function. A point belongs to one or more, and a run uses one. */
enum point_method {
	METHOD_SAMPLES = 1 << 0, /* if there are marks, every hit must be sampled */
	METHOD_COUNT = 1 << 1,	 /* no marks: as many hits as calls, but at other places */
	METHOD_KERNEL = 1 << 2,	 /* the kernel's return probe, which replaces the return address */
};

struct probe_point {
	u64 address, offset;
	u64 function; /* the address of the function that was called */
	enum point_role role;
	unsigned int methods;
	u16 popped;    /* the bytes that a return takes off the stack */
	char *fetches; /* " NAME=FETCH" for each of the event's arguments */
};

/* The kernel's names for the arguments that perf2json adds to each point. */
#define POINT_FIELD_RETURN "__probe_return"
#define POINT_FIELD_INDEX "__probe_point"
#define POINT_FIELD_STACK "__probe_stack"

struct probe_points {
	struct probe_point *items;
	size_t count;
	u64 function_offset; /* is the same for a function's probe and its return probe */
	bool is_go, is_in_library, has_marks;
	bool kernel_adds_caller; /* Linux 6.12 adds the caller to some point's callchain */
	bool is_recorded;	 /* the code is 64-bit, and the run is saved as perf.data */

	/* Why a method cannot be used, or null. ->harm is what METHOD_KERNEL could do. */
	char *no_samples, *no_count, *harm;

	/* Chosen when the event's attr and filter are known. */
	enum point_method method;
	bool has_fields;  /* the payload has the POINT_FIELD_* */
	bool adds_caller; /* to the callchain of a POINT_ENTRY, from POINT_FIELD_RETURN */

	/* Offsets in the payload, once the probe is defined; 0 for a field that it lacks. */
	u32 index_at, return_at, stack_at, goroutine_at, stack_top_at;
};

static inline bool point_is_used(const struct probe_points *points, const struct probe_point *point)
{
	return point->methods & points->method;
}

/* Adds a point at @address. Its ->offset and ->fetches are for the caller to set. */
struct probe_point *points_add(struct probe_points *points, u64 address, u64 function,
			       enum point_role role, unsigned int methods);

/* Moves the points of @from, and its reasons against each method, to @to. */
void points_merge(struct probe_points *to, struct probe_points *from);

void points_free(struct probe_points *points);
