/* perf_event_open(), and what trial opens show about this kernel and user. */
#pragma once

#include "lib/abi/calls.h"
#include "lib/abi/perf.h"

/* The arguments of one perf_event_open(). */
struct perf_call {
	struct attr attr;
	const char *probe_text; /* if not null, config1 is made to point to it */
	int pid, cpu, group_fd;
	bool is_cgroup; /* ->pid is a cgroup's fd */
};

/* Returns the fd, which is close-on-exec, or a negative errno. */
int perf_open(const struct perf_call *call);

/* Opens and closes. Returns 0 or the errno. */
int perf_try(const struct perf_call *call);

/* A disabled dummy event on this thread, which any user who may use perf at all can open. */
struct perf_call perf_dummy_call(void);

/* The kernel is asked each of the following questions only once in a process. */

/* How many bytes of attr the kernel knows; 0 if it does not say. */
u32 perf_attr_size(void);

/* Whether events on this user's own tasks may leave exclude_kernel off. */
bool perf_may_see_kernel(void);

/* Whether this user may open events that watch a whole CPU. */
bool perf_may_watch_cpus(void);

/* Whether the kernel knows these bits of attr.flags and of attr.read_format. */
bool perf_supports(u64 flags, u64 read_format);

/* Whether two events that sample one page fault get the same id; see attr_may_share_samples(). */
bool perf_shares_samples(void);
