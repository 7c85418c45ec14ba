/* The warning that the tracepoints of system calls do not fire in a 32-bit task. */
#include "lib/diagnose/lint_rule.h"
#include "lib/elf/binary.h"
#include "lib/host/procfs.h"

static bool is_32_bit(const char *program)
{
	AUTO_BINARY struct binary *binary = NULL;

	if (program)
		error_free(binary_open(program, -1, &binary));
	return binary && gelf_getclass(binary->elf) == ELFCLASS32;
}

/* The first of @ids that runs a 32-bit program, for a message; or null. */
static char *find_32_bit(const struct numbers *ids)
{
	for (size_t i = 0; i < ids->count; i++) {
		AUTO_FREE char *program = mem_printf(PROCFS "/%d/exe", ids->items[i]);

		if (is_32_bit(program))
			return mem_printf("process %d", ids->items[i]);
	}
	return NULL;
}

/* One warning is enough for a target, however many system calls are watched in it. */
static bool is_first_on_target(const struct lint_subject *s)
{
	for (const struct planned *p = s->p; p-- > s->plan->events;)
		if (p->event->target == s->event->target && !p->skipped && p->event->tracepoint &&
		    !fnmatch("syscalls:*", p->event->tracepoint, 0))
			return false;
	return true;
}

static struct error *task_is_32_bit(const struct lint_subject *s)
{
	const struct target *target = s->event->target;

	if (arch_host()->long_size == 4 || !lint_is_tracepoint(s, "syscalls:*") ||
	    !is_first_on_target(s))
		return NULL;

	AUTO_FREE char *who = find_32_bit(&target->pids) ?: find_32_bit(&target->tids);

	/* A run on every CPU is usually about its command too. */
	if (!who && target->kind != TARGET_TASKS && is_32_bit(s->facts->program))
		who = mem_strdup(s->facts->program);
	if (!who)
		return NULL;
	return LINT_WARNING("config", "use raw_syscalls:sys_enter and raw_syscalls:sys_exit",
			    "%s is a 32-bit program, and the kernel fires no syscalls:* tracepoint "
			    "for its system calls",
			    who);
}

lint_rule *const lint_compat_rules[] = { task_is_32_bit, NULL };
