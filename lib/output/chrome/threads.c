#include "lib/output/chrome/threads.h"

struct trace_thread *trace_threads_name(struct trace_threads *threads, s32 pid, s32 tid,
					struct bytes name)
{
	struct trace_thread *thread = trace_threads_find(threads, tid);

	if (thread && strlen(thread->name) == name.size &&
	    !memcmp(thread->name, name.data, name.size))
		return thread;
	thread = mem_alloc(sizeof(*thread) + name.size + 1);
	thread->pid = pid;
	thread->tid = tid;
	memcpy(thread->name, name.data, name.size);
	free(idmap_put(&threads->by_tid, (u32)tid, thread));
	return thread;
}

static s32 id_in(const struct record *rec, const char *key)
{
	return (s32)value_member(rec->members, key)->number;
}

struct trace_thread *trace_threads_follow(struct trace_threads *threads, const struct record *rec)
{
	if (rec->error || !value_member(rec->members, "tid"))
		return NULL;

	s32 pid = id_in(rec, "pid"), tid = id_in(rec, "tid");

	if (rec->type == PERF_RECORD_COMM)
		return trace_threads_name(threads, pid, tid,
					  value_member(rec->members, "comm")->bytes);
	if (rec->type == PERF_RECORD_EXIT)
		free(idmap_remove(&threads->by_tid, (u32)tid));

	/* A new thread has its parent's name until it takes another. */
	const struct trace_thread *parent =
		rec->type == PERF_RECORD_FORK ? trace_threads_find(threads, id_in(rec, "ptid"))
					      : NULL;

	return parent ? trace_threads_name(threads, pid, tid, bytes_of(parent->name)) : NULL;
}

void trace_threads_free(struct trace_threads *threads)
{
	idmap_clear(&threads->by_tid, free);
}
