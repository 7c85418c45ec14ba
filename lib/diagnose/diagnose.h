/*
 * Why the kernel said no. Each answer is an ERROR_SYSTEM with the kernel's own
 * errno, the fields to blame, a cause that quotes this host's value, and a fix.
 */
#pragma once

#include "lib/host/perf_call.h"
#include "lib/plan/plan.h"

struct error *diagnose_open(const struct planned *p, const struct perf_call *call, int code);

/* For a failed mmap() of one of the run's @rings rings, which have @pages data pages each. */
struct error *diagnose_mmap(const struct planned *p, const struct slot *slot, int code,
			    size_t rings, u64 pages);
struct error *diagnose_mmap_aux(const struct event *event, int code, u64 pages);

/* For a refusal of @event's filter, when perf2json has added no test of its own to the filter. */
struct error *diagnose_filter(const struct event *event, int code);

/* @written is the user's filter, or null; @sent is what perf2json made of it for the kernel. */
struct error *diagnose_set_filter(const struct event *event, const char *written, const char *sent,
				  int code);

/* Returns an error if the kernel has accepted @event's filter although it has no meaning. */
struct error *diagnose_taken_filter(const struct event *event);

/* As event_blame(). If another event has the same name, the message also says which this is. */
struct error *diagnose_blame(const struct event *event, struct error *err);

/* As perf_try(), but tries again with exclude_guest, which Apple's PMU insists on. */
int diagnose_try_counter(const struct perf_call *call);
