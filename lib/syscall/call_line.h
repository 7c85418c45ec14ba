/* The keys of a line of `perf2json trace`, as typed values, and their schema. */
#pragma once

#include "lib/syscall/signatures.h"
#include "lib/syscall/texts.h"

struct traced_call {
	const struct signature *signature;
	const struct stage *texts;
	s32 tid, number;
	const u64 *registers; /* null if the entry was not seen */
	const s64 *result;    /* null if the exit was not seen */
};

/* Zeroed, it is empty. */
struct call_line {
	struct values members; /* one object, which lasts until the next line is described */
	struct buffer names;
};

void call_line_describe(struct call_line *line, const struct traced_call *call);
void call_line_describe_signal(struct call_line *line, const struct argument_names *signals,
			       u64 signal);
void call_line_free(struct call_line *line);

/* Reads the format file of every selected call, for the names of the arguments. */
json_t *call_line_schema(struct signatures *signatures);
