/* What this process may do with perf: sysctls, capabilities and locked memory. */
#pragma once

#include "lib/base/types.h"

#define LIMIT_NONE (~0ULL)

struct limits {
	bool has_perf; /* the kernel has perf events at all, and so the four sysctls */
	s64 paranoid, mlock_kb, max_sample_rate, max_stack;
	bool cap_perfmon, cap_sys_admin, cap_sys_ptrace, cap_ipc_lock, cap_syslog;
	bool seccomp; /* seccomp is in force, as in most containers */
	u64 memlock;  /* RLIMIT_MEMLOCK in bytes, or LIMIT_NONE */
	u64 page_size, online_cpus;
};

/* Reads the limits from the procfs at @root. A user namespace's capabilities count as none. */
void limits_read(const char *root, struct limits *limits);

/* The limits of this machine, read at the first call and then cached. */
const struct limits *limits_of_host(void);

/* How many more bytes this process may map under ulimit -v and ulimit -d; or LIMIT_NONE. */
u64 limits_free_address_space(void);

/* The pages that all rings may lock together, counting each one's header page; or LIMIT_NONE. */
u64 limits_ring_budget(const struct limits *limits);

/* The first line of a sysctl such as "kernel.nmi_watchdog", or null. The caller frees it. */
char *limits_sysctl(const char *name);

/* Returns false with errno set. */
bool limits_set_sysctl(const char *name, const char *value);
