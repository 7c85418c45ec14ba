#include "lib/request/pid_filter.h"

#include "lib/base/pattern.h"
#include "lib/filter/tasks.h"

/* Events that fire only while their task runs its own program, and so never during its exit. */
#define OWN_EVENTS "{syscalls,raw_syscalls,uprobe,uretprobe,usdt}:*"

/* Tracepoints that the kernel also delivers to the task that they are about, while another runs. */
#define FOREIGN_EVENTS "sched:sched_{wak,stat_}*"

/* A group has one target, and is inherited as its leader is. */
static bool requires_pid(const struct builder *b, const char *filter, const char *group)
{
	return filter && !group && !b->options->exact && filter_requires_own_pid(filter);
}

struct error *pid_filter_choose_target(struct builder *b, struct entry *entry)
{
	const struct target *run = &b->options->target;
	bool has_command = b->options->command.count;
	bool has_process = run->pids.count && run->pids.items[0] > 0 && !run->tids.count;

	if (entry->target->kind != TARGET_ALL || !(has_command || has_process) || !entry->name ||
	    entry->attr || !pattern_matches(OWN_EVENTS, entry->name) ||
	    !requires_pid(b, entry->filter, entry->group))
		return NULL;

	struct target *process = targets_add(&b->request->targets);

	numbers_copy(&process->cpus, &entry->target->cpus);
	if (!has_command)
		numbers_copy(&process->pids, &run->pids);
	entry->target = process;
	return target_classify(process, has_command);
}

void pid_filter_limit_to_threads(const struct builder *b, struct event *event)
{
	const struct target *target = event->target;
	bool is_pid = b->options->command.count ? target->kind == TARGET_COMMAND
						: target->kind == TARGET_TASKS &&
							  !target->tids.count && !target->children;

	if (is_pid && event->attr.flags & ATTR_INHERIT &&
	    !(event->written.flags & ATTR_INHERIT_THREAD) &&
	    !pattern_matches(FOREIGN_EVENTS, event->tracepoint ?: "") &&
	    requires_pid(b, event->filter, event->group))
		event->added.flags |= ATTR_INHERIT_THREAD;
}
