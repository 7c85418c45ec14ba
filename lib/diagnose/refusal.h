/*
 * The rules behind diagnose_open(). A rule looks at one refusal, and returns its explanation or
 * null. The first rule that has the errno and returns an explanation wins, so the tables follow the
 * order in which the kernel checks. A rule that depends on the kernel's version or the hardware
 * tests its guess with refusal_cured().
 */
#pragma once

#include "lib/host/limits.h"
#include "lib/host/perf_call.h"
#include "lib/plan/plan.h"

struct refusal {
	const struct planned *p;
	const struct perf_call *call;
	const struct attr *attr; /* &call->attr */
	int code;
	const struct limits *limits;
};

struct rule {
	int code;					   /* 0 for any errno */
	struct error *(*explain)(const struct refusal *r); /* null ends a table */
};

extern const struct rule access_rules[], attr_rules[], counter_rules[], probe_rules[], pmu_rules[];

/* Bits of branch_sample_type. */
#define BRANCH_PRIVILEGE_LEVELS 7
#define BRANCH_ANY 8

/*
 * A rule's explanation, with the cause @format. @fields are the attr fields to blame, separated by
 * spaces.
 */
struct error *refusal_because(const char *fields, const char *fix, const char *format, ...)
	PRINTF(3, 4);

/* Opens and closes a changed copy of the refused call. Returns 0 or the errno. */
int refusal_retry(const struct perf_call *call);

/* Whether the kernel stops giving this errno once @field is @value. */
bool refusal_cured(const struct refusal *r, const char *field, u64 value);

/* For when no rule knows the cause: opens the event again without one field at a time. */
struct error *refusal_find_culprit(const struct refusal *r);

static inline bool refusal_samples(const struct refusal *r, u64 field)
{
	return r->attr->sample_type & field;
}

static inline bool refusal_has(const struct refusal *r, u64 flag)
{
	return r->attr->flags & flag;
}
