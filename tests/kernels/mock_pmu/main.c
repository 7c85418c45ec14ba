/* Registers the PMUs, and brings them their hits. */
#include <asm/syscall.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/tracepoint.h>

#include "mock.h"

struct core_calls core;

static struct tracepoint *sys_enter;

static const struct {
	struct pmu *pmu;
	const char *name;
} pmus[] = {
	{ &counters_pmu, "mock" },
	{ &trace_pmu, "mock_trace" },
	{ &uncore_pmu, "mock_uncore" },
};

static void on_system_call(void *unused, struct pt_regs *regs, long call)
{
	unsigned long arguments[6], flags;

	if (call != __NR_lseek)
		return;
	syscall_get_arguments(current, regs, arguments);
	if ((int)arguments[0] != -1)
		return;
	local_irq_save(flags);
	trace_hit(arguments[1]);
	counters_hit(arguments[1], regs);
	uncore_hit();
	local_irq_restore(flags);
}

static void note_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, "sys_enter"))
		sys_enter = tracepoint;
}

/* Registering a kprobe is the one way that a module has to look up a function by its name. */
static void *find_function(const char *name)
{
	struct kprobe probe = { .symbol_name = name, .flags = KPROBE_FLAG_DISABLED };

	if (register_kprobe(&probe))
		return NULL;
	unregister_kprobe(&probe);
	return probe.addr;
}

/* There is no module_exit(), since the module lasts as long as its guest. */
static int __init mock_init(void)
{
	int err = 0;
	size_t count;

	core.overflow = find_function("perf_event_overflow");
	core.copy_aux = find_function("perf_output_copy_aux");
	core.itrace_started = find_function("perf_event_itrace_started");
	core.sched_cb_inc = find_function("perf_sched_cb_inc");
	core.sched_cb_dec = find_function("perf_sched_cb_dec");
	for_each_kernel_tracepoint(note_tracepoint, NULL);
	if (!core.overflow || !core.copy_aux || !core.itrace_started || !core.sched_cb_inc ||
	    !core.sched_cb_dec || !sys_enter) {
		pr_err("mock_pmu: the kernel needs KPROBES and FTRACE_SYSCALLS\n");
		return -EOPNOTSUPP;
	}

	for (count = 0; count < ARRAY_SIZE(pmus); count++) {
		err = perf_pmu_register(pmus[count].pmu, pmus[count].name, -1);
		if (err)
			break;
	}
	if (!err)
		err = tracepoint_probe_register(sys_enter, on_system_call, NULL);
	while (err && count--)
		perf_pmu_unregister(pmus[count].pmu);
	return err;
}
module_init(mock_init);

MODULE_DESCRIPTION("Mock PMUs for the tests of perf2json");
MODULE_LICENSE("Dual MIT/GPL");
