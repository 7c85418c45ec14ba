#include "lib/abi/fields.h"

#include <assert.h>
#include <string.h>

#define WORD(offset, width) (offset) * 8, width
#define BITS(offset, first, width) (offset) * 8 + (first), width
#define FLAG(number) BITS(40, number, 1), ATTR_BIT

/* clang-format off */
const struct attr_field attr_fields[] = {
	{ "type", WORD(0, 32), ATTR_TYPE, "The PMU: a constant, or a name in sysfs.",
	  .names = &type_names },
	{ "size", WORD(4, 32), ATTR_UINT, "How many bytes of the attr the kernel reads.",
	  .names = &attr_size_names },
	{ "config", WORD(8, 64), ATTR_CONFIG,
	  "The event within the PMU: a number, a constant or a tracepoint's name." },
	{ "sample_period", WORD(16, 64), ATTR_UINT, "Events per sample; 0 only counts.",
	  .view = VIEW_PERIOD },
	{ "sample_freq", WORD(16, 64), ATTR_UINT, "Samples per second.",
	  .implies = ATTR_FREQ, .view = VIEW_IMPLIED },
	{ "sample_type", WORD(24, 64), ATTR_MASK, "Values recorded in each sample.",
	  .names = &sample_names },
	{ "read_format", WORD(32, 64), ATTR_MASK, "Values that come with a count.",
	  .names = &read_format_names },

	{ "flags", WORD(40, 64), ATTR_HEX, "All the bits below as one word.", .view = VIEW_NEVER },
	{ "disabled", FLAG(0), "Open the event switched off." },
	{ "inherit", FLAG(1), "Follow threads and children created later." },
	{ "pinned", FLAG(2), "Always keep the event on the PMU." },
	{ "exclusive", FLAG(3), "Share the PMU with no other group." },
	{ "exclude_user", FLAG(4), "Ignore user mode." },
	{ "exclude_kernel", FLAG(5), "Ignore kernel mode." },
	{ "exclude_hv", FLAG(6), "Ignore the hypervisor." },
	{ "exclude_idle", FLAG(7), "Ignore the idle task." },
	{ "mmap", FLAG(8), "Report executable mappings." },
	{ "comm", FLAG(9), "Report changes of a thread's name." },
	{ "freq", FLAG(10), "The period is a frequency." },
	{ "inherit_stat", FLAG(11), "Report each inherited count in a READ record." },
	{ "enable_on_exec", FLAG(12), "Switch on at the task's next exec." },
	{ "task", FLAG(13), "Report FORK and EXIT." },
	{ "watermark", FLAG(14), "Wake the reader by bytes instead of samples." },
	{ "precise_ip", BITS(40, 15, 2), ATTR_UINT,
	  "How little skid the sampled address may have, from 0 to 3." },
	{ "mmap_data", FLAG(17), "Report mappings that are not executable." },
	{ "sample_id_all", FLAG(18), "Add the task, time and ids to records that are not samples." },
	{ "exclude_host", FLAG(19), "Ignore the host of a virtual machine." },
	{ "exclude_guest", FLAG(20), "Ignore virtual machines." },
	{ "exclude_callchain_kernel", FLAG(21), "Leave kernel frames out of callchains." },
	{ "exclude_callchain_user", FLAG(22), "Leave user frames out of callchains." },
	{ "mmap2", FLAG(23), "Report mappings as MMAP2; needs mmap or mmap_data." },
	{ "comm_exec", FLAG(24), "Require that COMM marks an exec." },
	{ "use_clockid", FLAG(25), "Take timestamps from clockid." },
	{ "context_switch", FLAG(26), "Report context switches." },
	{ "write_backward", FLAG(27), "Keep only the newest records, overwriting old ones.",
	  .since = "4.7" },
	{ "namespaces", FLAG(28), "Report the namespaces of new tasks.", .since = "4.12" },
	{ "ksymbol", FLAG(29), "Report kernel symbols that come and go.", .since = "5.1" },
	{ "bpf_event", FLAG(30), "Report BPF programs that come and go.", .since = "5.1" },
	{ "aux_output", FLAG(31), "Write to the AUX area of the group's leader.", .since = "5.4" },
	{ "cgroup", FLAG(32), "Report new cgroups.", .since = "5.7" },
	{ "text_poke", FLAG(33), "Report changes to kernel code.", .since = "5.9" },
	{ "build_id", FLAG(34), "Put build ids in MMAP2, in place of inodes.", .since = "5.12" },
	{ "inherit_thread", FLAG(35), "Limit inherit to threads.", .since = "5.13" },
	{ "remove_on_exec", FLAG(36), "Remove the event from a task that calls exec.",
	  .since = "5.13" },
	{ "sigtrap", FLAG(37), "Send the task SIGTRAP at each sample.", .since = "5.13" },
	{ "defer_callchain", FLAG(38), "Unwind user frames on the return to user mode.",
	  .since = "6.19" },
	{ "defer_output", FLAG(39), "Report those frames in CALLCHAIN_DEFERRED records.",
	  .since = "6.19" },
	{ "__reserved_1", BITS(40, 40, 24), ATTR_HEX, "The unused bits of flags." },

	{ "wakeup_events", WORD(48, 32), ATTR_UINT, "Wake the reader after this many samples.",
	  .view = VIEW_WAKEUP_EVENTS },
	{ "wakeup_watermark", WORD(48, 32), ATTR_UINT, "Wake the reader after this many bytes.",
	  .implies = ATTR_WATERMARK, .view = VIEW_IMPLIED },
	{ "bp_type", WORD(52, 32), ATTR_MASK, "The accesses that hit a breakpoint.",
	  .names = &breakpoint_type_names },
	{ "config1", WORD(56, 64), ATTR_HEX, "Second PMU-specific configuration word.",
	  .view = VIEW_NOT_BREAKPOINT },
	{ "bp_addr", WORD(56, 64), ATTR_HEX, "The address of a breakpoint.",
	  .view = VIEW_BREAKPOINT },
	{ "kprobe_func", WORD(56, 64), ATTR_STRING, "The function of a kprobe.",
	  .view = VIEW_NEVER, .since = "4.17" },
	{ "uprobe_path", WORD(56, 64), ATTR_STRING, "The file of a uprobe.",
	  .view = VIEW_NEVER, .since = "4.17" },
	{ "config2", WORD(64, 64), ATTR_HEX, "Third PMU-specific configuration word.",
	  .view = VIEW_NOT_BREAKPOINT },
	{ "bp_len", WORD(64, 64), ATTR_UINT, "How many bytes a breakpoint watches.",
	  .names = &breakpoint_length_names, .view = VIEW_BREAKPOINT },
	{ "kprobe_addr", WORD(64, 64), ATTR_HEX, "The address of a kprobe that has no kprobe_func.",
	  .view = VIEW_NEVER, .since = "4.17" },
	{ "probe_offset", WORD(64, 64), ATTR_HEX, "A probe's offset in its function or file.",
	  .view = VIEW_NEVER, .since = "4.17" },
	{ "branch_sample_type", WORD(72, 64), ATTR_MASK, "The branches that BRANCH_STACK records.",
	  .names = &branch_sample_names },
	{ "sample_regs_user", WORD(80, 64), ATTR_REGS, "The registers that REGS_USER records." },
	{ "sample_stack_user", WORD(88, 32), ATTR_UINT, "How many bytes STACK_USER records." },
	{ "clockid", WORD(92, 32), ATTR_CONSTANT, "The clock of the timestamps.",
	  .names = &clock_names, .implies = ATTR_USE_CLOCKID },
	{ "sample_regs_intr", WORD(96, 64), ATTR_REGS, "The registers that REGS_INTR records." },
	{ "aux_watermark", WORD(104, 32), ATTR_UINT, "Wake the reader after this many AUX bytes." },
	{ "sample_max_stack", WORD(108, 16), ATTR_UINT, "The most frames in a callchain.",
	  .since = "4.8" },
	{ "__reserved_2", WORD(110, 16), ATTR_HEX, "Unused." },
	{ "aux_sample_size", WORD(112, 32), ATTR_UINT, "How many bytes AUX records in a sample.",
	  .since = "5.5" },
	{ "aux_action", WORD(116, 32), ATTR_HEX, "The next four fields as one word.",
	  .view = VIEW_NEVER, .since = "6.13" },
	{ "aux_start_paused", BITS(116, 0, 1), ATTR_BIT, "Start AUX tracing paused.",
	  .since = "6.13" },
	{ "aux_pause", BITS(116, 1, 1), ATTR_BIT, "Pause AUX tracing at each sample.",
	  .since = "6.13" },
	{ "aux_resume", BITS(116, 2, 1), ATTR_BIT, "Resume AUX tracing at each sample.",
	  .since = "6.13" },
	{ "__reserved_3", BITS(116, 3, 29), ATTR_HEX, "The unused bits of aux_action." },
	{ "sig_data", WORD(120, 64), ATTR_HEX, "What sigtrap passes in si_perf_data.",
	  .since = "5.13" },
	{ "config3", WORD(128, 64), ATTR_HEX, "Fourth PMU-specific configuration word.",
	  .since = "6.3" },
	{ "config4", WORD(136, 64), ATTR_HEX, "Fifth PMU-specific configuration word.",
	  .since = "6.19" },
	{ "sample_simd_regs_enabled", WORD(144, 16), ATTR_UINT,
	  "Sample SIMD registers too.", .since = "7.3" },
	{ "sample_simd_pred_reg_qwords", WORD(146, 16), ATTR_UINT,
	  "The words of each predicate register.", .since = "7.3" },
	{ "sample_simd_vec_reg_qwords", WORD(148, 16), ATTR_UINT,
	  "The words of each vector register.", .since = "7.3" },
	{ "__reserved_4", WORD(150, 16), ATTR_HEX,
	  "Unused.", .since = "7.3" },
	{ "sample_simd_pred_reg_intr", WORD(152, 32), ATTR_HEX,
	  "The predicate registers that REGS_INTR records.", .since = "7.3" },
	{ "sample_simd_pred_reg_user", WORD(156, 32), ATTR_HEX,
	  "The predicate registers that REGS_USER records.", .since = "7.3" },
	{ "sample_simd_vec_reg_intr", WORD(160, 64), ATTR_HEX,
	  "The vector registers that REGS_INTR records.", .since = "7.3" },
	{ "sample_simd_vec_reg_user", WORD(168, 64), ATTR_HEX,
	  "The vector registers that REGS_USER records.", .since = "7.3" },
};
/* clang-format on */

const size_t attr_field_count = ARRAY_SIZE(attr_fields);

const struct attr_field *attr_field_find(const char *name)
{
	for (size_t i = 0; i < attr_field_count; i++)
		if (!strcmp(attr_fields[i].name, name))
			return &attr_fields[i];
	return NULL;
}

/* No field crosses a 64-bit word. */
u64 attr_field_get(const struct attr_field *field, const struct attr *attr)
{
	u64 word;

	memcpy(&word, (const u8 *)attr + field->bit / 64 * 8, sizeof(word));
	return word >> field->bit % 64 & low_bits(field->width);
}

void attr_field_set(const struct attr_field *field, struct attr *attr, u64 value)
{
	u64 word, mask = low_bits(field->width) << field->bit % 64;
	u8 *at = (u8 *)attr + field->bit / 64 * 8;

	assert(field->bit % 64 + field->width <= 64 && field->bit < 8 * sizeof(*attr));
	memcpy(&word, at, sizeof(word));
	word = (word & ~mask) | (value << field->bit % 64 & mask);
	memcpy(at, &word, sizeof(word));
}

bool attr_field_in_view(const struct attr_field *field, const struct attr *attr)
{
	switch (field->view) {
	case VIEW_NEVER:
		return false;
	case VIEW_IMPLIED:
		return attr->flags & field->implies;
	case VIEW_PERIOD:
		return !(attr->flags & ATTR_FREQ);
	case VIEW_WAKEUP_EVENTS:
		return !(attr->flags & ATTR_WATERMARK);
	case VIEW_BREAKPOINT:
		return attr->type == PERF_TYPE_BREAKPOINT;
	case VIEW_NOT_BREAKPOINT:
		return attr->type != PERF_TYPE_BREAKPOINT;
	default:
		return true;
	}
}

bool attr_field_in_size(const struct attr_field *field, const struct attr *attr)
{
	return field->bit + field->width <= 8ULL * (attr->size ? attr->size : ATTR_SIZE_MIN);
}
