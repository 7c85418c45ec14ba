#include "lib/record/compat.h"

#define VDSO "[vdso]"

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

bool compat_has(const struct compat_tasks *tasks, const struct sample *sample)
{
	if (sample->fields & PERF_SAMPLE_REGS_USER)
		return sample->regs_user.abi == PERF_SAMPLE_REGS_ABI_32;
	return sample->fields & PERF_SAMPLE_TID && idmap_get(&tasks->pids, (u32)sample->pid);
}

void compat_free(struct compat_tasks *tasks)
{
	idmap_clear(&tasks->pids, NULL);
}
