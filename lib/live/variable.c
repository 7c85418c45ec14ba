#include "lib/live/variable.h"

#include "lib/host/procfs.h"
#include "lib/probe/variable.h"

/* To watch only the start of a variable would miss the other accesses in silence. */
static struct error *refuse_large(const struct event *event, u64 size)
{
	struct error *err = error_new(
		ERROR_REQUEST, "%s has %llu bytes, and one breakpoint can watch %llu of them",
		event->variable, size, event->attr.config2);

	error_hint(err, "name a part, as in mem:%s/%llu or mem:%s+OFFSET/LENGTH", event->variable,
		   event->attr.config2, event->variable);
	return event_blame(event, error_field(err, "bp_len"));
}

struct error *variable_place(struct planned *p, int pid, const char *path)
{
	struct attr *attr = &p->event->attr;
	u64 address = 0, size = 0;
	struct error *err = pid ? probe_find_loaded(pid, p->event->variable, &address, &size)
				: probe_find_linked(path, p->event->variable, &address, &size);

	if (err)
		return event_blame(p->event, err);

	/* Without a length, it watches as much of the variable as one aligned breakpoint can. */
	attr->config1 = address + p->event->variable_offset;
	if (!attr->config2) {
		attr->config2 = sizeof(long);
		while (attr->config2 > 1 && (attr->config2 > size || attr->config1 % attr->config2))
			attr->config2 /= 2;
		if (attr->config2 < size && !p->event->variable_offset)
			return refuse_large(p->event, size);
	}
	p->attr.config1 = attr->config1;
	p->attr.config2 = attr->config2;
	return NULL;
}

static struct error *place_attached_variable(struct planned *p)
{
	const struct target *target = p->event->target;
	int pid = procfs_process(PROCFS, target->subjects.items[0]);

	for (size_t i = 0; i < target->subjects.count; i++) {
		int other = procfs_process(PROCFS, target->subjects.items[i]);

		if (pid >= 0 && other >= 0 && other != pid)
			return error_hint(error_new(ERROR_REQUEST,
						    "%s has a different address in each process",
						    p->event->variable),
					  "give each process an event of its own");
		pid = other < 0 ? pid : other;
	}
	return variable_place(p, pid, NULL);
}

struct error *variable_place_all(struct session *s, bool after_exec, bool loaded)
{
	struct error *err = NULL;

	plan_for_each(p, &s->plan) {
		if (err || !p->event->variable || p->after_exec != after_exec)
			continue;
		if (!after_exec)
			err = place_attached_variable(p);
		else if (s->command.pid)
			err = variable_place(p, loaded ? s->command.pid : 0, s->command.path);
		else if (s->options->steps) /* The runner is a fork of this process. */
			err = variable_place(p, getpid(), NULL);
		else
			err = error_hint(error_new(ERROR_REQUEST,
						   "there is no program to look for %s in",
						   p->event->variable),
					 "give a command or a pid, or else an address");
		event_blame(p->event, err);
	}
	return err;
}
