#include "lib/live/variable.h"

#include "lib/symbols/variable.h"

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
	}
	p->attr.config1 = attr->config1;
	p->attr.config2 = attr->config2;
	return NULL;
}
