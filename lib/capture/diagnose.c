#include "lib/capture/diagnose.h"

struct error *diagnose_open(const struct planned *p, const struct perf_call *call, int code)
{
	(void)call;
	return event_blame(p->event,
			   error_stage(error_errno(ERROR_SYSTEM, code, "refused"), "open"));
}

struct error *diagnose_mmap(const struct planned *p, const struct slot *slot, int code,
			    size_t rings, u64 pages)
{
	(void)slot;
	return event_blame(p->event,
			   error_stage(error_errno(ERROR_SYSTEM, code, "%zu rings of %llu pages",
						   rings, pages),
				       "mmap"));
}

struct error *diagnose_filter(const struct event *event, int code)
{
	return event_blame(event,
			   error_stage(error_errno(ERROR_SYSTEM, code, "refused"), "filter"));
}
