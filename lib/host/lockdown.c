#include "lib/host/lockdown.h"

#include <errno.h>

#include "lib/host/perf_call.h"

/* securityfs tells the level, but is often not mounted. Only lockdown gives EPERM for REGS_INTR. */
bool lockdown_hides_kernel(void)
{
	struct perf_call call = perf_dummy_call();

	if (perf_try(&call))
		return false;
	call.attr.sample_type = PERF_SAMPLE_REGS_INTR;
	call.attr.sample_regs_intr = 1;
	return perf_try(&call) == EPERM;
}
