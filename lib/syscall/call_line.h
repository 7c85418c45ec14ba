/* The keys of a line of `perf2json trace`, as typed values, and their schema. */
#pragma once

#include "lib/json/schema.h"
#include "lib/syscall/signatures.h"
#include "lib/syscall/texts.h"

/* Properties that call_line_schema() shares with `perf2json schema output`. */
#define CALL_LINE_MARKS \
	"'cut': " SCHEMA_ARRAY(SCHEMA_STRING) ", 'uncertain': " SCHEMA_ARRAY(SCHEMA_STRING)
#define CALL_LINE_KILLED "'killed': {'const': true}, 'killed_by': " SCHEMA_STRING

struct traced_call {
	const struct signature *signature;
	const struct stage *texts;
	s32 tid, number;
	const u64 *registers; /* null if the entry was not seen */
	const s64 *result;    /* null if the exit was not seen */
};

/* A zeroed struct call_line is ready for use. */
struct call_line {
	struct values members; /* one object, which lasts until the next line is described */
	struct buffer names;
};

void call_line_describe(struct call_line *line, const struct traced_call *call);

/*
 * Describes the delivery of @signal, or with @is_killed the end of a thread that @signal killed.
 * @signal is 0 if it is not known.
 */
void call_line_describe_signal(struct call_line *line, const struct argument_names *signals,
			       int signal, bool is_killed);

/* Passes the sample @rec on, with the keys of @line in place of its payload. */
void call_line_pass(const struct call_line *line, const struct stage *stage, struct record *rec,
		    const char *name);
void call_line_free(struct call_line *line);

/* Reads the format file of every selected call, for the names of the arguments. */
json_t *call_line_schema(struct signatures *signatures);
