/* Refusals of a breakpoint, a uprobe or a kprobe. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/abi/arch.h"
#include "lib/diagnose/refusal.h"
#include "lib/probe/kernel.h"

/* More debug registers than any CPU has. */
#define DEBUG_REGISTERS_MAX 64

/* The kernel's own errno for an instruction that it cannot probe. */
#define ENOTSUPP 524

/* How many breakpoints of the refused type this thread can open; 0 if CPU-wide ones take all. */
static size_t count_debug_registers(const struct refusal *r)
{
	struct perf_call call = perf_dummy_call();
	int fds[DEBUG_REGISTERS_MAX];
	size_t count = 0;

	call.attr.type = PERF_TYPE_BREAKPOINT;
	call.attr.config = 0;
	call.attr.bp_type = r->attr->bp_type;
	call.attr.config1 = r->limits->page_size;
	call.attr.config2 = sizeof(long);
	while (count < ARRAY_SIZE(fds) && (fds[count] = perf_open(&call)) >= 0)
		count++;
	for (size_t i = 0; i < count; i++)
		close(fds[i]);
	return count;
}

static struct error *no_debug_register(const struct refusal *r)
{
	if (r->attr->type != PERF_TYPE_BREAKPOINT)
		return NULL;

	size_t count = count_debug_registers(r);
	AUTO_FREE char *fix =
		count ? mem_printf("watch fewer places in one run; this CPU has room for %zu such "
				   "breakpoints in a task, a debugger's included",
				   count)
		      : mem_strdup("watch fewer places in one run, or end the other tool that has "
				   "breakpoints on these CPUs");

	return refusal_because(
		"type", fix, "the CPU's debug registers are all taken, so there is none for 0x%llx",
		r->attr->config1);
}

static struct error *bad_data_length(const struct refusal *r)
{
	u64 address = r->attr->config1, length = r->attr->config2;

	if (!length || length > 8 || length & (length - 1))
		return refusal_because("bp_len", "use 1, 2, 4 or 8",
				       "a breakpoint cannot watch %llu bytes", length);
	if (address % length && refusal_cured(r, "bp_addr", address - address % length))
		return refusal_because("bp_addr bp_len", "align the address, or watch fewer bytes",
				       "bp_addr 0x%llx is not a multiple of bp_len %llu", address,
				       length);
	return NULL;
}

static struct error *bad_code_length(const struct refusal *r)
{
	if (r->attr->config2 == sizeof(long) || !refusal_cured(r, "bp_len", sizeof(long)))
		return NULL;
	return refusal_because("bp_len", "make it the size of a long",
			       "bp_len is %llu, and for execution must be %zu", r->attr->config2,
			       sizeof(long));
}

static struct error *address_is_the_kernels(const struct refusal *r)
{
	struct perf_call on_cpu = *r->call;

	if (!(r->attr->config1 & BIT(63)))
		return NULL;
	if (refusal_has(r, ATTR_EXCLUDE_KERNEL))
		return refusal_because("bp_addr exclude_kernel", "remove exclude_kernel, as root",
				       "bp_addr 0x%llx is in the kernel, which is excluded",
				       r->attr->config1);
	on_cpu.pid = on_cpu.group_fd = -1;
	on_cpu.cpu = on_cpu.cpu < 0 ? 0 : on_cpu.cpu;
	if (!target_is_task(r->p->event->target) || refusal_retry(&on_cpu))
		return NULL;
	return refusal_because(
		"bp_addr pid", "add --all",
		"bp_addr 0x%llx is in the kernel, which %s watches only on whole CPUs",
		r->attr->config1, arch_host()->name);
}

static struct error *bad_breakpoint(const struct refusal *r)
{
	u32 type = r->attr->bp_type;

	if (r->attr->type != PERF_TYPE_BREAKPOINT)
		return NULL;
	if (!type || type > HW_BREAKPOINT_X)
		return refusal_because("bp_type", "use W, RW or X",
				       "bp_type is %u, and must ask for either data or execution",
				       type);
	if (type == HW_BREAKPOINT_R &&
	    refusal_cured(r, "bp_type", HW_BREAKPOINT_R | HW_BREAKPOINT_W))
		return refusal_because("bp_type", "use RW", "%s cannot break on reads alone",
				       arch_host()->name);

	struct error *err = type == HW_BREAKPOINT_X ? bad_code_length(r) : bad_data_length(r);

	return err ?: address_is_the_kernels(r);
}

/* Whether the probe opens with only its function or file, and its offset, in the attr. */
static bool opens_bare(const struct refusal *r)
{
	struct perf_call bare = *r->call;

	bare.attr = (struct attr){ r->attr->type, ATTR_SIZE, r->attr->config,
				   .flags = ATTR_DISABLED, .config2 = r->attr->config2 };
	bare.group_fd = -1;
	return !perf_try(&bare);
}

/* Every instruction starts at a multiple of this. */
static unsigned int instruction_alignment(void)
{
	const char *name = arch_host()->name;

	return !strcmp(name, "aarch64") ? 4 : !strcmp(name, "riscv64") ? 2 : 1;
}

static struct error *offset_is_unaligned(u64 offset)
{
	unsigned int alignment = instruction_alignment();

	if (!(offset % alignment))
		return NULL;

	AUTO_FREE char *fix = mem_printf("move the probe back by %llu, to 0x%llx",
					 offset % alignment, offset - offset % alignment);

	return refusal_because("probe_offset config2", fix,
			       "the offset 0x%llx is inside an instruction: on %s each starts at a "
			       "multiple of %u",
			       offset, arch_host()->name, alignment);
}

/* Reads the path and offset from the event: a probe defined in tracefs has a tracepoint's attr. */
static struct error *bad_uprobe(const struct refusal *r)
{
	const struct event *event = r->p->event;
	const char *path = event->probe_text;
	u64 offset = event->attr.config2;
	struct stat file;

	if (event->probe != PROBE_USER)
		return NULL;
	if (!path)
		return refusal_because("uprobe_path", "give uprobe_path as a string",
				       "a uprobe needs a file, and config1 is 0x%llx",
				       r->attr->config1);
	if (stat(path, &file))
		return refusal_because("uprobe_path", "give the full path of a program or library",
				       "there is no file %s to probe", path);
	if (!S_ISREG(file.st_mode))
		return refusal_because("uprobe_path", "give the full path of a program or library",
				       "%s is not a regular file", path);
	if (offset >= (u64)file.st_size)
		return refusal_because("probe_offset config2",
				       "give an offset in the file, not an address; "
				       "uprobe:PATH:SYMBOL works it out",
				       "probe_offset 0x%llx lies past the 0x%llx bytes of %s",
				       offset, (u64)file.st_size, path);

	/* For an instruction that cannot be probed, x86 gives ENOTSUPP or ENOEXEC, and Arm EINVAL.
	 */
	if (r->code != ENOTSUPP && r->code != ENOEXEC && (r->code != EINVAL || opens_bare(r)))
		return NULL;
	return offset_is_unaligned(offset)
		       ?: refusal_because("probe_offset", "probe another instruction",
					  "the kernel cannot probe the instruction at 0x%llx in %s",
					  offset, path);
}

static struct error *bad_kprobe(const struct refusal *r)
{
	const struct event *event = r->p->event;
	const char *function = event->probe_text ?: "";
	u64 offset = event->attr.config2;

	if (event->probe != PROBE_KERNEL)
		return NULL;
	if (r->code == EILSEQ)
		return refusal_because("probe_offset", "take the offset from a disassembly",
				       "%s+0x%llx is not the start of an instruction", function,
				       offset);
	if (opens_bare(r))
		return NULL;

	struct error *err = offset_is_unaligned(offset);

	if (err)
		return err;
	err = refusal_because("kprobe_func", "choose a function that /proc/kallsyms lists once",
			      "the kernel cannot probe %s+0x%llx: %s", function, offset,
			      r->code == ENOENT		 ? "there is no such function"
			      : r->code == EADDRNOTAVAIL ? "several functions have that name"
							 : "it is unknown, or barred from probing");
	return *function ? probe_hint_kernel_function(err, function) : err;
}

const struct rule probe_rules[] = {
	{ ENOSPC, no_debug_register },
	{ 0, bad_breakpoint },
	{ 0, bad_uprobe },
	{ 0, bad_kprobe },
	{ 0 },
};
