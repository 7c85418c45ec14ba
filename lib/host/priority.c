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

static bool is_ordinary(int tid)
{
	return sched_getscheduler(tid) == SCHED_OTHER && !getpriority(PRIO_PROCESS, tid);
}

void priority_raise(int tid)
{
	if (is_ordinary(tid))
		setpriority(PRIO_PROCESS, tid, -20);
}

/* The lowest real-time priority; else a short time slice, which anyone may ask for. */
bool priority_make_prompt(void)
{
	struct scheduling real_time = { sizeof(real_time), SCHED_FIFO, .priority = 1 };
	struct scheduling brief = { sizeof(brief), SCHED_OTHER, .runtime = NS_PER_MS / 2 };

	if (!is_ordinary(0))
		return false;
	if (syscall(SYS_sched_setattr, 0, &real_time, 0)) {
		syscall(SYS_sched_setattr, 0, &brief, 0);
		priority_raise(0);
	}
	return true;
}

void priority_make_ordinary(void)
{
	struct scheduling ordinary = { sizeof(ordinary), SCHED_OTHER };

	syscall(SYS_sched_setattr, 0, &ordinary, 0);
}
