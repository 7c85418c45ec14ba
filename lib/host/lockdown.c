#include "lib/host/lockdown.h"

#include <errno.h>

#include "lib/host/perf_call.h"

/* securityfs is often not mounted, so try REGS_INTR, which only lockdown refuses with EPERM. */
bool lockdown_hides_kernel(void)
{
	struct perf_call call = perf_dummy_call();

	if (perf_try(&call))
		return false;
	call.attr.sample_type = PERF_SAMPLE_REGS_INTR;
	call.attr.sample_regs_intr = 1;
	return perf_try(&call) == EPERM;
}
