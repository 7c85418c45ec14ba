/*
 * Makes perf_event_open() answer hardware events as the driver in $PMU_MOCK does: "apple", "amd"
 * or "intel". Each has four counters. An event that the driver takes is opened as a dummy.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/abi/perf.h"

#define COUNTERS 4
#define ANY_BRANCH 8
#define PRIVILEGE_LEVELS 7
#define BUS_CYCLES 6
#define SLOTS 0x400
#define UNCORE_TYPE 4000 /* a PMU that follows no task, whatever the driver */

/* What is known of the group that an fd leads. */
struct group {
	u64 config;
	bool samples;
	int counters;
};

static struct group groups[1024];

static bool is_driver(const char *name)
{
	return !strcmp(getenv("PMU_MOCK") ?: "", name);
}

static u64 precision(const struct attr *attr)
{
	return (attr->flags & ATTR_PRECISE_IP) >> ATTR_PRECISE_SHIFT;
}

/* IBS takes precise cycles, and no other precise event. */
static int amd_refusal(const struct attr *attr)
{
	if (attr->type == PERF_TYPE_HARDWARE && attr->config == BUS_CYCLES)
		return ENOENT;
	if (precision(attr) > 2 || attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return EOPNOTSUPP;
	if (precision(attr) && (attr->type != PERF_TYPE_HARDWARE || attr->config))
		return ENOENT;
	return precision(attr) && attr->flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL) ? EINVAL
											  : 0;
}

static int intel_refusal(const struct attr *attr, const struct group *group)
{
	u64 code = attr->type == PERF_TYPE_RAW ? attr->config : 0;

	if (precision(attr) && !attr->sample_period)
		return EINVAL;
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	    (attr->branch_sample_type & ~PRIVILEGE_LEVELS) != ANY_BRANCH)
		return EOPNOTSUPP;
	if (code == 0x8000 && (attr->sample_period || group->config != SLOTS || group->samples))
		return EINVAL;
	if (code == SLOTS && group->config == SLOTS) /* only one counter can count it */
		return EINVAL;
	if (code == 0x1cd && attr->sample_type & PERF_SAMPLE_DATA_SRC && group->config != 0x8203)
		return ENODATA;
	return 0;
}

static int refusal(const struct attr *attr, const struct group *group)
{
	int code = is_driver("amd")		      ? amd_refusal(attr)
		   : is_driver("intel")		      ? intel_refusal(attr, group)
		   : attr->flags & ATTR_EXCLUDE_GUEST ? 0
						      : EOPNOTSUPP;

	return code ?: group->counters == COUNTERS ? EINVAL : 0;
}

long syscall(long sysno, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	long args[6];
	va_list list;

	va_start(list, sysno);
	for (size_t i = 0; i < ARRAY_SIZE(args); i++)
		args[i] = va_arg(list, long);
	va_end(list);
	if (sysno != SYS_perf_event_open)
		return real(sysno, args[0], args[1], args[2], args[3], args[4], args[5]);

	struct attr *attr = (void *)args[0];
	bool is_hardware = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_RAW;
	struct group alone = { 0 }, *group = (int)args[3] < 0 ? &alone : &groups[(int)args[3]];
	int code = is_hardware ? refusal(attr, group) : 0;

	if (attr->type == UNCORE_TYPE && (int)args[1] != -1)
		code = EINVAL;
	if (code) {
		errno = code;
		return -1;
	}
	alone = (struct group){ attr->config, attr->sample_period };
	if (is_hardware || attr->type == UNCORE_TYPE) {
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_DUMMY;
		attr->sample_type &= ~PERF_SAMPLE_BRANCH_STACK;
	}

	long fd = real(sysno, attr, args[1], args[2], args[3], args[4]);

	if (fd >= (long)ARRAY_SIZE(groups))
		abort();
	if (fd >= 0) {
		group->counters += is_hardware;
		groups[fd] = alone;
	}
	return fd;
}
