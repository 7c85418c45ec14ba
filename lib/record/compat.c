#include "lib/record/compat.h"

#include "lib/record/payload_field.h"

#define VDSO "[vdso]"

#define X86_CX BIT(2)
#define X86_IP BIT(8)
#define X86_SS BIT(11)
#define X86_CALL_REGS (X86_CX | X86_IP | X86_SS)
#define X86_64_EXECVE 59

static void mark(struct compat_tasks *tasks, u32 pid, bool is_compat)
{
	if (is_compat)
		idmap_put(&tasks->pids, pid, tasks);
	else
		idmap_remove(&tasks->pids, pid);
}

void compat_observe(struct compat_tasks *tasks, const struct record *rec)
{
	struct mapping mapping;

	if (rec->error)
		return;
	if (rec->type == PERF_RECORD_FORK) {
		struct cursor c = cursor_over(rec->body);
		u32 pid = cursor_u32(&c), parent = cursor_u32(&c);

		mark(tasks, pid, idmap_get(&tasks->pids, parent));
	} else if ((rec->type == PERF_RECORD_MMAP || rec->type == PERF_RECORD_MMAP2) &&
		   record_mapping(rec, &mapping) && mapping.filename.size == strlen(VDSO) &&
		   !memcmp(mapping.filename.data, VDSO, strlen(VDSO))) {
		mark(tasks, mapping.pid, !(mapping.addr >> 32));
	}
}

static bool is_x86_64(const struct arch *arch)
{
	return arch && !strcmp(arch->name, "x86_64");
}

/* Elsewhere, any one register will do, since the ABI word comes with it. */
u64 compat_registers(const struct arch *arch)
{
	return is_x86_64(arch) ? X86_CALL_REGS : BIT(0);
}

static u64 user_register(const struct record *rec, u64 bit)
{
	const size_t index = __builtin_popcountll(rec->attr->sample_regs_user & (bit - 1));

	return load_u64(rec->sample.regs_user.values.data + sizeof(u64) * index);
}

/*
 * The instruction `syscall` copies ip to cx, whereas `int $0x80` has its second argument there. A
 * CPU with FRED leaves cx alone, but puts the vector in the upper half of ss.
 */
static bool is_int80(const struct record *rec)
{
	if ((rec->attr->sample_regs_user & X86_CALL_REGS) != X86_CALL_REGS)
		return false;

	const u64 cx = user_register(rec, X86_CX), ss = user_register(rec, X86_SS);

	if (cx == user_register(rec, X86_IP) || !rec->payload_fits ||
	    !is_x86_64(rec->source->catalog->arch))
		return false;
	if (ss >> 16)
		return (u8)(ss >> 32) == 0x80;

	/* A debugger may have moved ip before the entry. The exit of an exec has new registers. */
	const struct bytes args = payload_field_bytes(rec, "args");

	return args.size >= 2 * sizeof(u64) ? load_u32(args.data + sizeof(u64)) == (u32)cx
					    : payload_field_number(rec, "id") != X86_64_EXECVE;
}

bool compat_has(const struct compat_tasks *tasks, const struct record *rec)
{
	const struct sample *sample = &rec->sample;

	if (sample->fields & PERF_SAMPLE_REGS_USER)
		return sample->regs_user.abi == PERF_SAMPLE_REGS_ABI_32 ||
		       (sample->regs_user.abi == PERF_SAMPLE_REGS_ABI_64 && is_int80(rec));
	return sample->fields & PERF_SAMPLE_TID && idmap_get(&tasks->pids, (u32)sample->pid);
}

void compat_free(struct compat_tasks *tasks)
{
	idmap_clear(&tasks->pids, NULL);
}
