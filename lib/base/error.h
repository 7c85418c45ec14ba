/*
 * Errors are values. A fallible function returns a struct error *, null on
 * success. Whoever detects a failure describes it, callers add what they know,
 * and main() prints it and picks the exit status. A warning is the same object,
 * put on a list instead of returned.
 *
 * The functions that add to an error return it and pass null through, so they
 * can wrap any call.
 */
#pragma once

#include "lib/base/mem.h"

/* Each kind's value is its exit status. */
enum error_kind {
	ERROR_NONE = 0,	   /* a warning */
	ERROR_DATA = 1,	   /* unwritable output, or a damaged input file */
	ERROR_REQUEST = 2, /* bad usage or a bad request */
	ERROR_SYSTEM = 3,  /* the kernel or the system refused */
	ERROR_LOSS = 4,	   /* loss under --strict */
	ERROR_CANNOT_RUN = 126,
	ERROR_NOT_FOUND = 127,
};

/* What perf2json was doing when it failed. error_stage_name() gives the name that is printed. */
enum error_stage {
	STAGE_UNSET, /* the error's kind then implies one */
	STAGE_REQUEST,
	STAGE_TRACEFS,
	STAGE_OPEN,
	STAGE_FILTER,
	STAGE_MMAP,
	STAGE_SET_OUTPUT,
	STAGE_ENABLE,
	STAGE_EXEC,
	STAGE_STEP,
	STAGE_INPUT,
	STAGE_OUTPUT,
	STAGE_LOSS,
	STAGE_SYSTEM,
	STAGE_COUNT,
};

struct error {
	enum error_kind kind;
	enum error_stage stage;
	int code;	       /* an errno, or 0; only error.c sets it */
	bool kernel_lacks;     /* another kernel may have what the request names */
	u32 attr_size;	       /* the size that the kernel wrote back with E2BIG, or 0 */
	char *event;	       /* the name of the event concerned */
	char *where;	       /* a JSON Pointer into the request */
	struct strings fields; /* the attr fields to blame */
	char *message;	       /* the cause: one sentence, lower case, no full stop */
	char *hint;	       /* the fix, in the same form */
	struct error *next;    /* in a list of warnings */
};

MEM_RESULT struct error *error_new(enum error_kind kind, const char *format, ...) PRINTF(2, 3);

/* Records @code, and ends the message with its description. */
MEM_RESULT struct error *error_errno(enum error_kind kind, int code, const char *format, ...)
	PRINTF(3, 4);

/* Records @code, and leaves the message as it is. */
struct error *error_set_errno(struct error *err, int code);

/* Records ENOENT, and that another kernel may have the tracepoint, PMU or function. */
struct error *error_kernel_lacks(struct error *err);

/* Puts "CONTEXT: " before the message. */
struct error *error_context(struct error *err, const char *format, ...) PRINTF(2, 3);

/* Sets the hint, replacing any other. */
struct error *error_hint(struct error *err, const char *format, ...) PRINTF(2, 3);

/* Both put a key or an index at the front of ->where, which grows as the parser unwinds. */
struct error *error_in_key(struct error *err, const char *key);
struct error *error_in_index(struct error *err, size_t index);

struct error *error_field(struct error *err, const char *field);

/* Set ->event or ->stage, unless a function nearer to the failure has set it already. */
struct error *error_event(struct error *err, const char *event);
struct error *error_stage(struct error *err, enum error_stage stage);

/* The stage that was set, or else the one that the error's kind implies. */
enum error_stage error_stage_of(const struct error *err);
const char *error_stage_name(enum error_stage stage);

/* "EINVAL" for EINVAL, the kernel's internal codes included; null if @code has no name. */
const char *error_code_find(int code);

/* Like error_code_find(), with "EUNKNOWN" in place of null. */
const char *error_code_name(int code);

void error_free(struct error *err);

static inline void error_release(struct error **err)
{
	error_free(*err);
}

#define AUTO_ERROR AUTO(error_release)

/* Warnings that wait to be printed, oldest first. */
struct warnings {
	struct error *first, *last;
};

/* Both return the warning, for error_hint() and the like. warnings_put() takes ownership. */
struct error *warnings_add(struct warnings *list, const char *format, ...) PRINTF(2, 3);
struct error *warnings_put(struct warnings *list, struct error *warning);

/* Removes the oldest and gives it to the caller; null when there is none. */
struct error *warnings_take(struct warnings *list);
void warnings_free(struct warnings *list);
