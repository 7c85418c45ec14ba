#include "lib/probe/probe.h"

#include <string.h>

void probe_arg_free(struct probe_arg *arg)
{
	free(arg->name);
	free(arg->written);
	free(arg->fetch);
	free(arg->type);
	free(arg->conversion);
	free(arg->table);
	*arg = (struct probe_arg){ 0 };
}

void probe_free(struct probe *probe)
{
	if (!probe)
		return;
	for (size_t i = 0; i < probe->arg_count; i++)
		probe_arg_free(&probe->args[i]);
	free(probe->args);
	free(probe->definition);
	free(probe);
}

char *probe_place(const struct event *event)
{
	if (!event->probe)
		return NULL;
	return mem_printf("%s%c0x%llx", event->probe_text ? event->probe_text : "",
			  event->probe == PROBE_USER ? ':' : '+', event->attr.config2);
}

void probe_warn(struct warnings *warnings, struct error *warning)
{
	bool is_new = warnings;

	for (const struct error *old = is_new ? warnings->first : NULL; old && is_new;
	     old = old->next)
		is_new = strcmp(old->message, warning->message);
	if (is_new)
		warnings_put(warnings, warning);
	else
		error_free(warning);
}
