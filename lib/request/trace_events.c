#include "lib/request/trace_events.h"

#include <string.h>

#include "lib/host/tracefs.h"
#include "lib/json/jsonw.h"
#include "lib/request/call_set.h"
#include "lib/request/text_kprobes.h"
#include "lib/trace/syscall_names.h"
#include "lib/trace/syscall_texts.h"

struct selection {
	struct call_set set;
	struct strings native, compat; /* the names of the calls, by number */
};

static void selection_free(struct selection *calls)
{
	call_set_free(&calls->set);
	strings_free(&calls->native);
	strings_free(&calls->compat);
}

static struct error *add_event(struct builder *b, const char *name, const char *filter)
{
	/* The kernel's part of a stack would only show the way to the tracepoint. */
	AUTO_JSON json_t *attr = b->options->call_graph.mode >= CALL_GRAPH_FP
					 ? json_pack("{sb}", "exclude_callchain_kernel", true)
					 : NULL;

	return builder_add_entry(
		b, &(struct entry){
			   .name = name, .filter = filter, .attr = attr, .target = b->target });
}

/*
 * A successful execveat returns as execve, and a sigreturn with the number -1. Such an exit needs
 * its entry, or it would be taken for a call of its own.
 */
static bool needs_number(const struct call_set *set, const struct strings *names, size_t number)
{
	const char *call = number < names->count ? names->items[number] : "";

	if (!strncmp(call, "execve", strlen("execve")))
		return call_set_has(set, "execve") || call_set_has(set, "execveat");
	return strstr(call, "sigreturn") || (*call && call_set_has(set, call));
}

static bool passes(const struct selection *calls, size_t number)
{
	return needs_number(&calls->set, &calls->native, number) ||
	       needs_number(&calls->set, &calls->compat, number);
}

/*
 * The kernel's filter cannot tell a 32-bit task's numbers from the others, so it passes both, and
 * lib/syscall selects by name.
 */
static char *filter_of(const struct selection *calls)
{
	char *filter = NULL;

	if (!calls->set.wanted.count)
		return NULL;
	mem_append(&filter, "id == -1");
	for (size_t first = 0, last; first < calls->native.count; first = last + 1) {
		last = first;
		if (!passes(calls, first))
			continue;
		while (passes(calls, last + 1))
			last++;
		if (last == first)
			mem_append(&filter, " || id == %zu", first);
		else
			mem_append(&filter, " || (id >= %zu && id <= %zu)", first, last);
	}
	return filter;
}

static bool any_has_text(const struct selection *calls, enum text_kind kind)
{
	for (size_t i = 0; i < calls->native.count + calls->compat.count; i++) {
		const char *call = i < calls->native.count
					   ? calls->native.items[i]
					   : calls->compat.items[i - calls->native.count];

		if (syscall_has_text(call, kind) && call_set_has(&calls->set, call))
			return true;
	}
	return false;
}

static struct error *add_text_tracepoints(struct builder *b, const struct selection *calls)
{
	struct error *err = NULL;
	bool any = false;

	for (size_t i = 0; !err && i < calls->native.count; i++) {
		const char *call = calls->native.items[i];

		if (!(syscall_has_text(call, TEXT_PATH) || syscall_has_text(call, TEXT_NAME)) ||
		    !call_set_has(&calls->set, call))
			continue;

		AUTO_FREE char *name =
			mem_printf("syscalls:sys_enter_%s", syscall_tracepoint_name(call));
		AUTO_FREE char *format = NULL;

		error_free(tracefs_format_if_any(b->request->sources.tracefs, name, &format));
		if (!format || !strstr(format, "__data_loc"))
			continue;
		any = true;
		err = add_event(b, name, NULL);
	}
	if (!err && !any && any_has_text(calls, TEXT_PATH))
		error_hint(warnings_add(b->warnings,
					"paths are shown as addresses, since there are "
					"no kprobes, and the tracepoints copy no text"),
			   "run as root, on a kernel with CONFIG_KPROBE_EVENTS");
	return err;
}

static struct error *add_text_events(struct builder *b, const struct selection *calls)
{
	AUTO_STRINGS struct strings kprobes = { 0 };
	struct error *err = NULL;
	unsigned int kinds = 0;

	for (enum text_kind kind = TEXT_PATH; kind <= TEXT_ARGV; kind++)
		kinds |= (unsigned int)any_has_text(calls, kind) << kind;

	bool fetch_paths = !b->options->tracefs && text_kprobes_list(kinds, &kprobes);

	for (size_t i = 0; !err && i < kprobes.count; i++)
		err = add_event(b, kprobes.items[i], NULL);
	return err || fetch_paths ? err : add_text_tracepoints(b, calls);
}

struct error *trace_events_add(struct builder *b)
{
	AUTO(selection_free) struct selection calls = { 0 };
	struct error *err = call_set_parse(&calls.set, &b->options->events, arch_host());

	if (err)
		return err;
	syscall_names_load(arch_host(), &calls.native);
	syscall_names_load_compat(arch_host(), &calls.compat);

	AUTO_FREE char *filter = filter_of(&calls);

	const struct options *options = b->options;
	struct options stackless = *options;

	err = add_event(b, "raw_syscalls:sys_enter", filter)
		      ?: add_event(b, "signal:signal_deliver", NULL);

	/* A call's line has the stack of its entry, so any other stack would only fill the rings.
	 */
	stackless.call_graph = (struct call_graph){ 0 };
	stackless.unwind = false;
	b->options = &stackless;
	err = err ?: add_event(b, "raw_syscalls:sys_exit", filter) ?: add_text_events(b, &calls);
	b->options = options;
	return err;
}
