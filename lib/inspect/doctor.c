#include "lib/inspect/doctor.h"

#include <errno.h>
#include <string.h>
#include <sys/utsname.h>

#include "lib/base/file.h"
#include "lib/diagnose/cgroup_tree.h"
#include "lib/diagnose/diagnose.h"
#include "lib/host/cgroup.h"
#include "lib/host/cpus.h"
#include "lib/host/limits.h"
#include "lib/host/lockdown.h"
#include "lib/host/perf_call.h"
#include "lib/host/pmu.h"
#include "lib/host/processes.h"
#include "lib/host/procfs_paths.h"
#include "lib/host/tracefs.h"
#include "lib/json/jsonw.h"
#include "lib/live/probe_table.h"

#define PARANOID(level) "sudo sysctl kernel.perf_event_paranoid=" #level
#define AS_ROOT "sudo perf2json ..."
#define ROOT_LACKS_CAPABILITY "root lacks CAP_SYS_ADMIN here: docker run --cap-add SYS_ADMIN"

struct exam {
	struct limits limits;
	struct tracefs *tracefs;
	int cpu; /* one that is online */
	bool locked_down;
	char *fix; /* set by ->prepare() to override the ability's advice */
};

/*
 * Something that the user may be able to trace. ->prepare() turns a call for a dummy event into one
 * that needs the ability, and returns 0, or an errno if no such call can be made.
 */
struct ability {
	const char *name, *doc;
	int (*prepare)(struct exam *exam, struct perf_call *call);
	const char *if_denied, *if_absent;
};

static int own_tasks(struct exam *exam, struct perf_call *call)
{
	(void)exam;
	call->attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	return 0;
}

static int kernel_mode(struct exam *exam, struct perf_call *call)
{
	call->attr.flags &= ~ATTR_EXCLUDE_KERNEL;
	return own_tasks(exam, call);
}

static int whole_cpus(struct exam *exam, struct perf_call *call)
{
	call->pid = -1;
	call->cpu = exam->cpu;
	return 0;
}

static int other_users(struct exam *exam, struct perf_call *call)
{
	(void)exam;
	call->pid = 1;
	return 0;
}

static int tracepoint(struct exam *exam, struct perf_call *call, const char *name)
{
	AUTO_ERROR struct error *err = tracefs_id(exam->tracefs, name, &call->attr.config);

	if (err && exam->locked_down && !geteuid())
		exam->fix = mem_strdup(LOCKDOWN_CAUSE ": " LOCKDOWN_FIX);
	call->attr.type = PERF_TYPE_TRACEPOINT;
	call->attr.sample_period = 1;
	call->attr.sample_type = PERF_SAMPLE_RAW;
	return !err ? 0 : err->code ? err->code : ENOENT;
}

static int syscall_tracepoints(struct exam *exam, struct perf_call *call)
{
	return tracepoint(exam, call, "syscalls:sys_enter_getppid");
}

static int all_tracepoints(struct exam *exam, struct perf_call *call)
{
	call->attr.flags &= ~ATTR_EXCLUDE_KERNEL;
	return tracepoint(exam, call, "sched:sched_process_exec");
}

static int hardware(struct exam *exam, struct perf_call *call)
{
	(void)exam;
	call->attr.type = PERF_TYPE_HARDWARE;
	call->attr.config = 0;
	return 0;
}

static int breakpoints(struct exam *exam, struct perf_call *call)
{
	call->attr.type = PERF_TYPE_BREAKPOINT;
	call->attr.config = 0;
	call->attr.bp_type = HW_BREAKPOINT_W;
	call->attr.config1 = (uintptr_t)&exam->cpu;
	call->attr.config2 = sizeof(exam->cpu);
	return 0;
}

/* The probe stays disabled, so it may sit on the first byte of this program's file. */
static int uprobes(struct exam *exam, struct perf_call *call)
{
	(void)exam;
	call->attr.config = 0;
	call->probe_text = PROCESSES_OWN_PROGRAM;
	return pmu_type(PMU_ROOT, "uprobe", &call->attr.type) ? 0 : ENOENT;
}

static int kprobes(struct exam *exam, struct perf_call *call)
{
	if (exam->locked_down)
		exam->fix = mem_strdup(LOCKDOWN_CAUSE ": " LOCKDOWN_FIX);
	call->attr.config = 0;
	call->probe_text = "vfs_read";
	return pmu_type(PMU_ROOT, "kprobe", &call->attr.type) ? 0 : ENOENT;
}

/* Opens some cgroup below @root, or returns -1. */
static int open_child_cgroup(const char *root)
{
	AUTO_STRINGS struct strings entries = { 0 };
	int fd = -1;

	error_free(file_list(AT_FDCWD, root, &entries));
	for (size_t i = 0; fd < 0 && i < entries.count; i++) {
		AUTO_FREE char *path = mem_printf("%s/%s", root, entries.items[i]);

		fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	}
	return fd;
}

/*
 * Tries a child cgroup, since the root cgroup opens even when no other would. The root is tried
 * only if it has no child and cgroup_tree_fix() finds nothing wrong.
 */
static int cgroups(struct exam *exam, struct perf_call *call)
{
	AUTO_FREE char *root = NULL;

	error_free(cgroup_find("/", &root));
	if (!root)
		return ENOENT;

	AUTO_FREE char *command = cgroup_tree_fix(root);

	call->pid = open_child_cgroup(root);
	if (call->pid < 0 && !command)
		call->pid = open(root, O_RDONLY | O_CLOEXEC);
	call->cpu = exam->cpu;
	call->is_cgroup = call->pid >= 0;

	int code = call->is_cgroup ? perf_try(call) : ENOENT;

	if (code == ENOENT && command)
		exam->fix = mem_printf("as root, enable a controller: %s", command);
	return code;
}

static const struct ability abilities[] = {
	{ "own_tasks", "software events on your own processes, in user mode", own_tasks,
	  PARANOID(2), "build the kernel with CONFIG_PERF_EVENTS=y" },
	{ "kernel_mode", "the same in kernel mode", kernel_mode, PARANOID(1) },
	{ "cpu_wide", "everything on a CPU", whole_cpus, PARANOID(0) },
	{ "other_users", "the processes of root and others", other_users, AS_ROOT },
	{ "syscall_tracepoints", "syscalls:* by name, on your own processes", syscall_tracepoints,
	  AS_ROOT ", or pass --tracefs DIR with a copy of events/ that root has saved",
	  "build the kernel with CONFIG_FTRACE_SYSCALLS=y" },
	{ "tracepoints", "all tracepoints, with their payloads", all_tracepoints,
	  AS_ROOT ", or " PARANOID(-1) " and --tracefs DIR",
	  "build the kernel with CONFIG_EVENT_TRACING=y" },
	{ "hardware", "cycles and other counters", hardware, PARANOID(2),
	  "give the virtual machine a PMU (qemu -cpu host), or use perf2json -e cpu-clock" },
	{ "breakpoints", "mem:", breakpoints, PARANOID(2),
	  "build the kernel with CONFIG_HAVE_HW_BREAKPOINT=y" },
	{ "uprobes", "uprobe:, uretprobe: and usdt:", uprobes, AS_ROOT,
	  "build the kernel with CONFIG_UPROBE_EVENTS=y" },
	{ "kprobes", "kprobe: and kretprobe:", kprobes, AS_ROOT,
	  "build the kernel with CONFIG_KPROBE_EVENTS=y" },
	{ "cgroups", "the tasks of a cgroup", cgroups, PARANOID(0),
	  "sudo mount -t cgroup2 none /sys/fs/cgroup, on a kernel with CONFIG_CGROUP_PERF=y" },
};

static const char *choose_fix(const struct exam *exam, const struct ability *ability, int code)
{
	const struct limits *limits = &exam->limits;

	if (code == EPERM && limits->seccomp && !perf_attr_size())
		return "let perf_event_open through seccomp: docker run --cap-add PERFMON";
	if (exam->fix)
		return exam->fix;
	if (code != EACCES && code != EPERM)
		return ability->if_absent ?: abilities[0].if_absent;
	if (limits->cap_sys_admin)
		return "look in the audit log for a denial by a security module";
	if (!geteuid() && strstr(ability->if_denied, AS_ROOT))
		return ROOT_LACKS_CAPABILITY;
	return ability->if_denied;
}

static json_t *try_ability(struct exam *exam, const struct ability *ability)
{
	struct perf_call call = perf_dummy_call();
	int code = ability->prepare(exam, &call) ?: diagnose_try_counter(&call);
	json_t *result =
		json_pack("{ss ss sb}", "name", ability->name, "what", ability->doc, "ok", !code);

	if (call.is_cgroup)
		close(call.pid);
	if (code) {
		json_object_set_new(result, "errno", json_string(error_code_name(code)));
		json_object_set_new(result, "fix", json_text(choose_fix(exam, ability, code)));
	}
	free(TAKE(exam->fix));
	return result;
}

static json_t *describe_capabilities(const struct limits *limits)
{
	return json_pack("{sb sb sb sb sb}", "CAP_PERFMON", limits->cap_perfmon, "CAP_SYS_ADMIN",
			 limits->cap_sys_admin, "CAP_SYS_PTRACE", limits->cap_sys_ptrace,
			 "CAP_IPC_LOCK", limits->cap_ipc_lock, "CAP_SYSLOG", limits->cap_syslog);
}

static json_t *describe_tracefs(struct tracefs *tracefs)
{
	AUTO_STRINGS struct strings names = { 0 };
	AUTO_ERROR struct error *err = tracefs_match(tracefs, "*:*", &names);
	const char *where;

	if (err)
		return json_pack("{sb so so}", "ok", false, "message", json_text(err->message),
				 "fix", json_text(err->hint ? err->hint : AS_ROOT));
	error_free(tracefs_locate(tracefs, &where));
	return json_pack("{sb so sI}", "ok", true, "where", json_text(where), "events",
			 (s64)names.count);
}

static json_t *describe_pmus(void)
{
	AUTO_STRINGS struct strings names = { 0 };
	json_t *pmus = json_array();
	u32 type;

	pmu_list(PMU_ROOT, &names);
	for (size_t i = 0; i < names.count; i++)
		if (pmu_type(PMU_ROOT, names.items[i], &type))
			json_array_append_new(pmus, json_pack("{so sI}", "name",
							      json_text(names.items[i]), "type",
							      (s64)type));
	return pmus;
}

static json_t *describe_locked_memory(const struct limits *limits)
{
	u64 budget = limits_ring_budget(limits);
	json_t *memory = json_pack("{sI sb}", "perf_event_mlock_kb", limits->mlock_kb, "unlimited",
				   budget == LIMIT_NONE);

	if (limits->memlock != LIMIT_NONE)
		json_object_set_new(memory, "ulimit_kb",
				    json_integer((s64)(limits->memlock / 1024)));
	if (budget != LIMIT_NONE)
		json_object_set_new(memory, "budget_kb",
				    json_integer((s64)(budget * limits->page_size / 1024)));
	return memory;
}

/* Lists the probes that killed runs left in tracefs. doctor does not remove them. */
static json_t *describe_stale_probes(void)
{
	AUTO_STRINGS struct strings names = { 0 };
	json_t *list = json_array();

	probe_table_find_orphans(false, &names);
	for (size_t i = 0; i < names.count; i++)
		json_array_append_new(list, json_text(names.items[i]));
	return list;
}

static json_t *examine(struct exam *exam)
{
	json_t *can = json_array();
	struct utsname host;

	uname(&host);
	for (size_t i = 0; i < ARRAY_SIZE(abilities); i++)
		json_array_append_new(can, try_ability(exam, &abilities[i]));
	return json_pack("{so sI sI so so so so sI sI so so}", "kernel", json_text(host.release),
			 "uid", (s64)geteuid(), "paranoid", exam->limits.paranoid, "capabilities",
			 describe_capabilities(&exam->limits), "tracefs",
			 describe_tracefs(exam->tracefs), "pmus", describe_pmus(), "locked_memory",
			 describe_locked_memory(&exam->limits), "attr_size", (s64)perf_attr_size(),
			 "max_sample_rate", exam->limits.max_sample_rate, "can", can,
			 "stale_probes", describe_stale_probes());
}

json_t *doctor_examine(const char *tracefs_root)
{
	AUTO_TRACEFS struct tracefs *tracefs = tracefs_new(tracefs_root);
	AUTO_NUMBERS struct numbers online = { 0 };
	struct exam exam = { .tracefs = tracefs, .locked_down = lockdown_hides_kernel() };

	cpus_online(CPUS_ROOT, &online);
	exam.cpu = online.count ? online.items[0] : 0;
	limits_read(PROCFS, &exam.limits);
	return examine(&exam);
}
