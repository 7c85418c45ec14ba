/*
 * Refusals that only another host gives. A seccomp filter makes perf_event_open() fail with the
 * case's errno, and the rules are given that host's limits.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/diagnose/refusal.h"
#include "tests/unit/unit.h"

struct host_case {
	const struct rule *rules;
	int code;
	const char *cause;
	struct limits limits;
	struct event event;
	bool is_cgroup;
};

static const struct host_case cases[] = {
	{ access_rules, ENOSYS, "no perf events" },
	{ access_rules, EACCES, "is 3, which closes perf events", { .paranoid = 3 } },
	{ access_rules, EPERM, "a seccomp filter is in force", { .seccomp = true } },
	{ access_rules, EPERM, "probably by a security module" },
	{ access_rules, EMFILE, "file descriptors (RLIMIT_NOFILE) are in use" },
	{ access_rules, EINVAL, "cannot watch cgroups", .is_cgroup = true },
	{ attr_rules, EINVAL, "cannot combine inherit with PERF_SAMPLE_READ",
	  .event = { .attr = { .flags = ATTR_INHERIT, .sample_type = PERF_SAMPLE_READ } } },
	{ pmu_rules, ENOENT, "no hardware counters" },
	{ pmu_rules, EINVAL, "cannot open a:b, which has id 7",
	  .event = { .attr = { PERF_TYPE_TRACEPOINT, .config = 7 }, .tracepoint = "a:b" } },
	{ probe_rules, EILSEQ, "vfs_read+0x1 is not the start of an instruction",
	  .event = { .attr = { .config2 = 1 }, .probe = PROBE_KERNEL, .probe_text = "vfs_read" } },
	{ probe_rules, ENOEXEC, "cannot probe the instruction at 0x8",
	  .event = { .attr = { .config2 = 8 }, .probe = PROBE_USER, .probe_text = "/bin/sh" } },
};

static void refuse_every_open(int code)
{
	struct sock_filter program[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | code),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		     &(struct sock_fprog){ ARRAY_SIZE(program), program }));
}

static void check_case(const struct host_case *c)
{
	struct event event = c->event;
	struct planned p = { &event, event.attr, &p };
	struct perf_call call = {
		.attr = event.attr, .cpu = -1, .group_fd = -1, .is_cgroup = c->is_cgroup
	};
	struct refusal refusal = { &p, &call, &call.attr, c->code, &c->limits };
	struct target command = { 0 };
	AUTO_ERROR struct error *err = NULL;

	event.target = &command;
	refuse_every_open(c->code);
	for (const struct rule *rule = c->rules; !err && rule->explain; rule++)
		if (!rule->code || rule->code == c->code)
			err = rule->explain(&refusal);
	if (!err || !strstr(err->message, c->cause) || !err->hint)
		FAIL("expected: %s\n     got: %s", c->cause, err ? err->message : "nothing");
}

int main(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int status;

		if (!fork()) {
			check_case(&cases[i]);
			_exit(0);
		}
		CHECK(wait(&status) > 0 && !status);
	}
	return 0;
}
