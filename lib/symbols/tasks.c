#include "lib/symbols/tasks.h"

#include <assert.h>
#include <sys/mman.h>

#include "lib/host/procfs.h"

/* Two events on one task report each mapping twice, within this time. */
#define REPEAT_TIME NS_PER_MS

#define ANCESTORS_MAX 4

static void release_thread(struct tasks *tasks, struct thread *thread)
{
	if (!thread)
		return;

	struct process *process = thread->process;

	if (!thread->exit_number)
		LIST_REMOVE(thread, sibling);
	if (!--process->threads) {
		assert(LIST_EMPTY(&process->running));
		if (idmap_get(&tasks->processes, (u32)process->pid) == process)
			idmap_remove(&tasks->processes, (u32)process->pid);
		ranges_clear(&process->mappings);
		jit_map_free(process->jit);
		free(process);
	}
	free(thread->comm);
	free(thread);
}

/* Replaces any thread that had this tid before. */
static struct thread *add_thread(struct tasks *tasks, struct process *process, s32 tid)
{
	struct thread *thread = mem_alloc(sizeof(*thread));

	thread->tid = tid;
	thread->process = process;
	process->threads++;
	LIST_INSERT_HEAD(&process->running, thread, sibling);
	release_thread(tasks, idmap_put(&tasks->threads, (u32)tid, thread));
	return thread;
}

/* Adds a process with nothing mapped, in place of any that had this pid, and returns its leader. */
static struct thread *add_process(struct tasks *tasks, s32 pid)
{
	struct process *process = mem_alloc(sizeof(*process));

	process->pid = pid;
	idmap_put(&tasks->processes, (u32)pid, process);
	return add_thread(tasks, process, pid);
}

static void end_thread(struct tasks *tasks, struct thread *thread)
{
	if (thread->exit_number)
		return;
	thread->exit_number = ++tasks->exits;
	LIST_REMOVE(thread, sibling);

	s32 *slot = &tasks->ended[thread->exit_number % TASKS_ENDED_MAX];
	const struct thread *oldest = idmap_get(&tasks->threads, (u32)*slot);

	if (oldest && oldest->exit_number && oldest->exit_number + TASKS_ENDED_MAX == tasks->exits)
		release_thread(tasks, idmap_remove(&tasks->threads, (u32)*slot));
	*slot = thread->tid;
}

static struct thread *known_thread(const struct tasks *tasks, s32 pid, s32 tid)
{
	struct thread *thread = idmap_get(&tasks->threads, (u32)tid);

	return thread && thread->process->pid == pid ? thread : NULL;
}

/*
 * Looks for a missing file under the roots of the process's ancestors. A process in a container may
 * have exited, while its parent still has the same root.
 */
static void ask_ancestors(struct tasks *tasks, const struct process *process, struct dso *dso)
{
	for (int i = 0; i < ANCESTORS_MAX && process && process->parent > 0; i++) {
		if (dsos_seek(tasks->dsos, dso, process->parent))
			return;
		process = idmap_get(&tasks->processes, (u32)process->parent);
	}
}

static void map(struct tasks *tasks, struct process *process, const struct mapping *mapping,
		bool executable)
{
	struct range range = { mapping->addr, mapping->addr + mapping->len };

	if (executable) {
		struct dso *dso = dsos_get(tasks->dsos, mapping);

		ask_ancestors(tasks, process, dso);
		range.owner = &dso->owner;
		range.offset = dso->kind == DSO_FILE || dso->kind == DSO_MEMFD ? mapping->pgoff : 0;
	}
	ranges_put(&process->mappings, range);
	process->version = ++tasks->versions;
}

struct discovery {
	struct tasks *tasks;
	struct process *process;
};

static void discover_mapping(const struct mapping *mapping, void *context)
{
	struct discovery *discovery = context;

	if (mapping->prot & PROT_EXEC)
		map(discovery->tasks, discovery->process, mapping, true);
}

/*
 * Fills in from procfs a thread that no record has introduced. A thread that has already exited is
 * ended here, since its EXIT record may never come.
 */
static void discover_thread(struct tasks *tasks, struct thread *thread)
{
	if (!thread->tid) {
		/* In a pid namespace, 0 also stands for every task outside it. */
		if (!tasks->dsos->options.live || !procfs_in_pid_namespace(PROCFS))
			thread->comm = mem_strdup("swapper");
	} else if (tasks->dsos->options.live) {
		struct discovery discovery = { tasks, thread->process };

		/* Any thread will do, and a leader that has exited shows no mappings. */
		if (!thread->process->started_in_run && !thread->process->mappings.count)
			error_free(
				procfs_mappings(PROCFS, thread->tid, discover_mapping, &discovery));
		thread->comm = procfs_comm(PROCFS, thread->tid);
		if (!procfs_alive(PROCFS, thread->tid))
			end_thread(tasks, thread);
	}
}

static struct process *need_process(struct tasks *tasks, s32 pid)
{
	struct process *process = idmap_get(&tasks->processes, (u32)pid);

	if (process)
		return process;

	struct thread *leader = add_process(tasks, pid);

	discover_thread(tasks, leader);
	return leader->process;
}

static struct thread *need_thread(struct tasks *tasks, s32 pid, s32 tid)
{
	struct thread *thread = known_thread(tasks, pid, tid);

	if (thread)
		return thread;

	struct process *process = need_process(tasks, pid);

	thread = known_thread(tasks, pid, tid);
	if (!thread) {
		thread = add_thread(tasks, process, tid);
		discover_thread(tasks, thread);
	}
	return thread;
}

struct process *tasks_process(struct tasks *tasks, s32 pid)
{
	if (pid > 0 && tasks->dsos->options.live)
		return need_process(tasks, pid);
	return idmap_get(&tasks->processes, (u32)pid);
}

const char *tasks_comm(struct tasks *tasks, s32 pid, s32 tid)
{
	bool discoverable = (pid > 0 && tid > 0 && tasks->dsos->options.live) || (!pid && !tid);
	const struct thread *thread =
		discoverable ? need_thread(tasks, pid, tid) : known_thread(tasks, pid, tid);

	return thread ? thread->comm : NULL;
}

void tasks_survey(struct tasks *tasks)
{
	AUTO_NUMBERS struct numbers pids = { 0 };

	procfs_processes(PROCFS, &pids);
	for (size_t i = 0; i < pids.count; i++) {
		AUTO_NUMBERS struct numbers tids = { 0 };

		error_free(procfs_threads(PROCFS, pids.items[i], &tids));
		for (size_t j = 0; j < tids.count; j++)
			need_thread(tasks, pids.items[i], tids.items[j]);
	}
}

/*
 * Ends all threads of a process that calls exec. The calling thread takes its leader's tid, and no
 * EXIT record comes for its old tid.
 */
static void end_other_threads(struct tasks *tasks, const struct process *process)
{
	AUTO_NUMBERS struct numbers tids = { 0 };

	for (struct thread *thread = LIST_FIRST(&process->running); thread;
	     thread = LIST_NEXT(thread, sibling))
		numbers_add(&tids, thread->tid);
	for (size_t i = 0; i < tids.count; i++)
		end_thread(tasks, idmap_get(&tasks->threads, (u32)tids.items[i]));
}

static struct thread *start_program(struct tasks *tasks, s32 pid)
{
	const struct process *old = idmap_get(&tasks->processes, (u32)pid);
	s32 parent = old ? old->parent : 0;

	if (old && old->threads > 1)
		end_other_threads(tasks, old);

	struct thread *leader = add_process(tasks, pid);

	leader->process->started_in_run = true;
	leader->process->parent = parent;
	return leader;
}

static void observe_comm(struct tasks *tasks, const struct record *rec)
{
	struct cursor c = cursor_over(rec->body);
	s32 pid = (s32)cursor_u32(&c), tid = (s32)cursor_u32(&c);
	struct bytes name = cursor_string(&c);

	if (c.overrun || pid <= 0)
		return;

	struct thread *thread = rec->misc & PERF_RECORD_MISC_COMM_EXEC
					? start_program(tasks, pid)
					: need_thread(tasks, pid, tid);

	free(thread->comm);
	thread->comm = mem_strndup((const char *)name.data, name.size);
}

static void observe_fork(struct tasks *tasks, const struct record *rec)
{
	struct cursor c = cursor_over(rec->body);
	s32 pid = (s32)cursor_u32(&c), ppid = (s32)cursor_u32(&c);
	s32 tid = (s32)cursor_u32(&c), ptid = (s32)cursor_u32(&c);

	/*
	 * perf record makes up FORK records for tasks that already existed, and marks them with
	 * FORK_EXEC.
	 */
	if (c.overrun || pid <= 0 || rec->misc & PERF_RECORD_MISC_FORK_EXEC)
		return;

	const char *inherited = tasks_comm(tasks, ppid, ptid);
	char *comm = inherited ? mem_strdup(inherited) : NULL;

	if (pid != tid || pid == ppid) {
		add_thread(tasks, need_process(tasks, pid), tid)->comm = comm;
		return;
	}

	struct thread *child = start_program(tasks, pid);
	const struct process *parent = tasks_process(tasks, ppid);

	child->comm = comm;
	child->process->parent = ppid;
	if (parent) {
		ranges_copy(&child->process->mappings, &parent->mappings);
		child->process->version = parent->version;
	}
}

static void finish_jit(struct tasks *tasks, struct process *process)
{
	AUTO_ERROR struct error *warning = jit_map_finish(process->jit);

	if (warning && !tasks->warned_of_jit) {
		tasks->warned_of_jit = true;
		warnings_put(tasks->dsos->warnings, TAKE(warning));
	}
}

static void observe_exit(struct tasks *tasks, const struct record *rec)
{
	struct cursor c = cursor_over(rec->body);
	s32 pid = (s32)cursor_u32(&c);

	cursor_u32(&c);

	struct thread *thread = known_thread(tasks, pid, (s32)cursor_u32(&c));

	if (c.overrun || !thread)
		return;
	end_thread(tasks, thread);
	if (LIST_EMPTY(&thread->process->running))
		finish_jit(tasks, thread->process);
}

static int evidence(bool build_id, bool inode)
{
	return build_id ? 2 : inode;
}

/*
 * Whether @mapping repeats the previous mapping with a weaker identity: an inode in place of a
 * build id, or neither.
 */
static bool is_weaker_repeat(const struct process *process, const struct mapping *mapping, u64 time)
{
	const struct range *range = ranges_find(&process->mappings, mapping->addr);

	if (!range || time - process->mapped_at > REPEAT_TIME || range->start != mapping->addr ||
	    range->end != mapping->addr + mapping->len || range->offset != mapping->pgoff)
		return false;

	const struct dso *dso = (const struct dso *)range->owner;

	return strlen(dso->path) == mapping->filename.size &&
	       !memcmp(dso->path, mapping->filename.data, mapping->filename.size) &&
	       evidence(mapping->build_id.size, mapping->ino) <
		       evidence(dso->identity.build_id.size, dso->identity.inode);
}

static bool read_user_mapping(const struct record *rec, struct mapping *mapping)
{
	unsigned int mode = rec->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	return (rec->type == PERF_RECORD_MMAP || rec->type == PERF_RECORD_MMAP2) &&
	       (mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN) &&
	       record_mapping(rec, mapping) && mapping->pid > 0;
}

static void observe_mapping(struct tasks *tasks, const struct record *rec,
			    const struct mapping *mapping)
{
	struct process *process = need_process(tasks, mapping->pid);
	bool executable = !(rec->misc & PERF_RECORD_MISC_MMAP_DATA);
	u64 time = rec->sample.fields & PERF_SAMPLE_TIME ? rec->sample.time : 0;

	if (executable && is_weaker_repeat(process, mapping, time))
		dsos_get(tasks->dsos, mapping); /* to lower its ->awaited */
	else
		map(tasks, process, mapping, executable);
	process->mapped_at = time;
}

void tasks_preview(struct tasks *tasks, const struct record *rec)
{
	struct mapping mapping;

	if (read_user_mapping(rec, &mapping) && !(rec->misc & PERF_RECORD_MISC_MMAP_DATA))
		dsos_preview(tasks->dsos, &mapping);

	/*
	 * After an exec, procfs shows the new program. Add the process now, so that procfs is not
	 * read for the samples from before the exec.
	 */
	if (rec->type == PERF_RECORD_COMM && rec->misc & PERF_RECORD_MISC_COMM_EXEC) {
		struct cursor c = cursor_over(rec->body);
		s32 pid = (s32)cursor_u32(&c);

		if (pid > 0 && !idmap_get(&tasks->processes, (u32)pid))
			start_program(tasks, pid);
	}
}

void tasks_observe(struct tasks *tasks, const struct record *rec)
{
	struct mapping mapping;

	if (rec->type == PERF_RECORD_COMM)
		observe_comm(tasks, rec);
	else if (rec->type == PERF_RECORD_FORK)
		observe_fork(tasks, rec);
	else if (rec->type == PERF_RECORD_EXIT)
		observe_exit(tasks, rec);
	else if (read_user_mapping(rec, &mapping))
		observe_mapping(tasks, rec, &mapping);
}

void tasks_finish(struct tasks *tasks)
{
	for (size_t i = 0; i < tasks->processes.capacity; i++)
		if (tasks->processes.slots[i].value)
			finish_jit(tasks, tasks->processes.slots[i].value);
}

void tasks_free(struct tasks *tasks)
{
	for (size_t i = 0; i < tasks->threads.capacity; i++)
		release_thread(tasks, tasks->threads.slots[i].value);
	idmap_clear(&tasks->threads, NULL);
	idmap_clear(&tasks->processes, NULL);
}
