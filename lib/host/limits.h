/* What this process may do with perf: sysctls, capabilities and locked memory. */
#pragma once

#include "lib/base/types.h"

#define LIMIT_NONE (~0ULL)

struct limits {
	bool has_perf; /* the kernel has perf events at all, and so the four sysctls */
	s64 paranoid, mlock_kb, max_sample_rate, max_stack;
	bool cap_perfmon, cap_sys_admin, cap_sys_ptrace, cap_ipc_lock, cap_syslog;
	bool seccomp; /* a filter is in force, as in most containers */
	u64 memlock;  /* RLIMIT_MEMLOCK in bytes, or LIMIT_NONE */
	u64 page_size, online_cpus;
};

/* Reads them from the procfs at @root. Capabilities held only in a user namespace count as none. */
void limits_read(const char *root, struct limits *limits);

/* The same for this machine, as they were when this process first asked. */
const struct limits *limits_of_host(void);

/* How many more bytes this process may map under ulimit -v and ulimit -d; or LIMIT_NONE. */
u64 limits_free_address_space(void);

/* The pages that all rings may take together, each one more than its data; or LIMIT_NONE. */
u64 limits_ring_budget(const struct limits *limits);

/* The first line of a sysctl such as "kernel.nmi_watchdog", or null. The caller frees it. */
char *limits_sysctl(const char *name);
