#include "lib/host/priority.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/types.h"

/* struct sched_attr, which older C libraries lack. */
struct scheduling {
	u32 size, policy;
	u64 flags;
	s32 nice;
	u32 priority;
	u64 runtime, deadline, period;
};

/* At this nice value, an ordinary task on the same CPU still gets a tenth of the CPU's time. */
#define RAISED_NICE (-10)

/* musl's sched_getscheduler() and sched_setscheduler() always fail, so this file calls the kernel.
 */
static long policy_of(int tid)
{
	return syscall(SYS_sched_getscheduler, tid);
}

static bool has_policy(int tid, int policy)
{
	return policy_of(tid) == policy && !getpriority(PRIO_PROCESS, tid);
}

void priority_make_patient(void)
{
	if (policy_of(0) == SCHED_OTHER)
		syscall(SYS_sched_setscheduler, 0, SCHED_BATCH, &(struct sched_param){ 0 });
}

bool priority_raise(int tid)
{
	return has_policy(tid, SCHED_BATCH) && !setpriority(PRIO_PROCESS, tid, RAISED_NICE);
}

void priority_lower(void)
{
	setpriority(PRIO_PROCESS, 0, 0);
}

/*
 * Asks for the lowest real-time priority, or failing that a short time slice, which any user gets.
 */
bool priority_make_prompt(void)
{
	struct scheduling real_time = { sizeof(real_time), SCHED_FIFO, .priority = 1 };
	struct scheduling brief = { sizeof(brief), SCHED_OTHER, .runtime = NS_PER_MS / 2 };

	if (!has_policy(0, SCHED_OTHER))
		return false;
	if (syscall(SYS_sched_setattr, 0, &real_time, 0)) {
		syscall(SYS_sched_setattr, 0, &brief, 0);
		setpriority(PRIO_PROCESS, 0, RAISED_NICE);
	}
	return true;
}

void priority_make_ordinary(void)
{
	struct scheduling ordinary = { sizeof(ordinary), SCHED_OTHER };

	syscall(SYS_sched_setattr, 0, &ordinary, 0);
}
