/* Actions that make calls, or spend time on or off a CPU. */
#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "workload/actions.h"

/* For functions that tests probe or expect in stacks: never inlined, cloned or optimised out. */
#if __has_attribute(noipa)
#define TRACEABLE __attribute__((noipa))
#else
#define TRACEABLE __attribute__((noinline))
#endif

long workload_function(long first, long second);
void workload_inner(void);
void workload_outer(long ms);

bool step_calls(struct workload *w UNUSED, const struct action *action)
{
	for (long i = 0, count = action->number; i < count; i++)
		syscall(SYS_lseek, -1L, i, (long)SEEK_SET);
	return true;
}

TRACEABLE long workload_function(long first, long second)
{
	__asm__ volatile("" : "+r"(first), "+r"(second));
	return first + second;
}

bool step_call(struct workload *w UNUSED, const struct action *action)
{
	for (long i = 0, count = action->number; i < count; i++)
		workload_function(i, 2 * i);
	return true;
}

/* Only in assembly is the number of instructions the same with every compiler. */
bool step_loop(struct workload *w, const struct action *action)
{
	long left = action->number;

	if (!left)
		return true;
#if defined(__x86_64__)
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(left) : : "cc");
#elif defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(left) : : "cc");
#endif
	if (!left)
		return true;
	errno = EOPNOTSUPP;
	return workload_fail(w, "loop");
}

TRACEABLE void workload_inner(void)
{
	/* Using the frame's address keeps the frame, which a leaf would otherwise lack. */
	for (int i = 0; i < 500000; i++)
		__asm__ volatile("" : : "r"(__builtin_frame_address(0)));
}

static long long cpu_time_us(void)
{
	struct timespec now = { 0 };

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

TRACEABLE void workload_outer(long ms)
{
	long long start = cpu_time_us();

	while ((cpu_time_us() - start) / 1000 < ms)
		workload_inner();
}

bool step_spin(struct workload *w UNUSED, const struct action *action)
{
	workload_outer(action->number);
	return true;
}

static void sleep_ms(long ms)
{
	struct timespec left = { ms / 1000, ms % 1000 * 1000000 };

	while (clock_nanosleep(CLOCK_MONOTONIC, 0, &left, &left) == EINTR)
		;
}

bool step_sleep(struct workload *w UNUSED, const struct action *action)
{
	sleep_ms(action->number);
	return true;
}

bool step_naps(struct workload *w UNUSED, const struct action *action)
{
	for (long i = 0; i < action->number; i++)
		sleep_ms(1);
	return true;
}

bool step_pin(struct workload *w, const struct action *action)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(action->number, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		return workload_fail(w, "pin");
	return true;
}
