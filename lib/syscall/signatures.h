/*
 * raw_syscalls gives a number and six registers. A signature says what they are: the call's name,
 * and its arguments' names and types, from the format file of the call's own tracepoint. That file
 * is read when the call is first seen.
 */
#pragma once

#include "lib/base/idmap.h"
#include "lib/host/tracefs.h"
#include "lib/request/call_set.h"
#include "lib/trace/argument_names.h"
#include "lib/trace/syscall_texts.h"

struct argument {
	struct trace_field field; /* only ->name, ->kind, ->width and ->has_sign */
	char *hex_name;		  /* the key for the bytes of a text that is not UTF-8 */
	struct argument_names *names;
	enum text_kind text;
};

struct signature {
	char *name;
	struct argument arguments[SYSCALL_ARGUMENTS];
	size_t count;
	bool is_selected; /* by -e */
	bool returns_address, returns_twice, never_returns;
};

struct signatures {
	const struct arch *arch;
	struct tracefs *tracefs; /* null if the format files of ->arch cannot be read */
	struct call_set selected;
	struct strings names[2]; /* by number: the native calls, then those of 32-bit tasks */
	struct idmap known;
};

void signatures_init(struct signatures *all, const struct arch *arch, const char *tracefs);
void signatures_free(struct signatures *all);

/* Never null. A call without a format file has the arguments arg0 to arg5. */
const struct signature *signatures_get(struct signatures *all, s32 number, bool is_compat);
