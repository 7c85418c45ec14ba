#include "lib/capture/execs.h"

#include "lib/host/procfs_paths.h"

/* The kernel keeps this many bytes of a program's name. */
#define COMM_LENGTH 15

/* The start of a PERF_RECORD_COMM. */
struct comm_record {
	struct record_header header;
	s32 pid, tid;
	char comm[];
};

static bool is_program(const char *path, const char *comm)
{
	return path && !strncmp(basename(path), comm, COMM_LENGTH);
}

static bool ends_watch(const struct session *s, const struct target *target,
		       const struct comm_record *exec)
{
	if (target->kind == TARGET_COMMAND)
		return exec->pid == s->command.pid || is_program(s->command.path, exec->comm);

	AUTO_FREE char *link = procfs_program_path(target->subjects.items[0]);
	AUTO_FREE char *program = realpath(link, NULL);

	return numbers_contain(&target->subjects, exec->pid) || is_program(program, exec->comm);
}

/* The exec that started the command came before the breakpoint was opened, and before START. */
static bool is_later_exec(const struct engine *engine, const struct batch *batch, const u8 *data)
{
	struct record_header header = record_header_at(data);
	u64 time = 0;

	if (header.type != PERF_RECORD_COMM || !(header.misc & PERF_RECORD_MISC_COMM_EXEC))
		return false;

	const struct source *source = batch_source(batch, &engine->pipeline->catalog, data);

	if (source)
		record_time(&source->attr, data, &time);
	return time > engine->start.clock_time;
}

static bool warn_of_exec(const struct engine *engine, const struct comm_record *exec)
{
	plan_for_each(p, &engine->session->plan) {
		const struct event *event = p->event;

		if (!event->variable || !target_is_task(event->target) ||
		    !ends_watch(engine->session, event->target, exec))
			continue;

		struct error *warning = warnings_add(
			&engine->pipeline->warnings,
			"pid %d has called exec, and %s is not watched in its new program, %s",
			exec->pid, event->variable, exec->comm);

		error_hint(event_blame(event, warning),
			   "make that program the command, or attach to it with --pid");
		ledger_mark_uncounted(&engine->pipeline->ledger);
		return true;
	}
	return false;
}

bool execs_warn(const struct engine *engine, const struct pass *pass)
{
	for (const struct batch *batch = pass->first; batch; batch = batch->next)
		for (const u8 *at = batch->data; at < batch->data + batch->size;
		     at += record_header_at(at).size)
			if (is_later_exec(engine, batch, at) &&
			    warn_of_exec(engine, (const void *)at))
				return true;
	return false;
}
