#include "lib/event/uprobe_events.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/buffer.h"
#include "lib/event/event_probe.h"
#include "lib/probe/entry.h"
#include "lib/probe/exits.h"
#include "lib/probe/fetch.h"

void uprobe_file_free(struct uprobe_file *file)
{
	probe_sites_free(&file->sites);
	free(file->harm);
}

static void warn_of_inlined(const struct uprobe_file *file, const char *place, size_t count)
{
	probe_warn(file->warnings,
		   error_hint(error_new(ERROR_NONE,
					"%s is inlined in %zu place%s, and an inlined call has no "
					"return to probe",
					place, count, count > 1 ? "s" : ""),
			      "uprobe: sees those calls; __attribute__((noinline)) gives them a "
			      "return"));
}

struct error *uprobe_keep_returns(struct uprobe_file *file, const char *place)
{
	struct probe_sites *sites = &file->sites;
	AUTO_FREE char *fatal = NULL;
	size_t inlined = 0;

	for (struct probe_site *site = sites->items; site < sites->items + sites->count; site++) {
		bool is_fatal = sites->is_exact && return_is_fatal(file->go, site);

		inlined += site->is_inlined;
		if (is_fatal && !fatal)
			fatal = return_harm_to_function(file->go, site);
		if (is_fatal || !site->is_called)
			free(TAKE(site->name));
	}
	probe_sites_compact(sites);
	if (sites->count && inlined)
		warn_of_inlined(file, place, inlined);
	if (sites->count)
		return NULL;
	if (fatal)
		return error_hint(
			error_new(ERROR_REQUEST,
				  "--exact and steps use the kernel's return probe, which %s",
				  fatal),
			"without them, perf2json probes the function's exits");
	if (inlined)
		return error_hint(
			error_new(ERROR_REQUEST,
				  "every call of %s in %s is inlined, and so has no return", place,
				  sites->path),
			"probe its calls with uprobe:, or build it with "
			"__attribute__((noinline))");
	return error_hint(error_new(ERROR_REQUEST,
				    "%s in %s is not the start of a function that is called, so a "
				    "return probe there would corrupt the stack",
				    place, sites->path),
			  "name a function, or use uprobe: for this place");
}

static struct error *uncountable(const struct probe_site *site)
{
	struct error *err = error_new(
		ERROR_REQUEST, "the calls of %s cannot be counted, as %s at 0x%llx %s", site->name,
		site->is_inlined ? "its inlined copy" : "its code", site->address, site->doubt);

	if (!site->is_inlined)
		return error_hint(err, "--exact counts each run of the first instruction");
	return error_hint(err,
			  "build it with __attribute__((noinline)); or, if it has a symbol, probe "
			  "%s+0 for the calls that are not inlined",
			  site->name);
}

struct error *uprobe_keep_countable(struct uprobe_file *file)
{
	struct probe_sites *sites = &file->sites;
	struct probe_site *end = sites->items + sites->count;

	for (struct probe_site *site = sites->items; site < end; site++) {
		if (site->name && site->is_called)
			site->doubt = entry_doubt(probe_sites_code(sites), site->address);
		if (!site->name || !site->doubt)
			continue;

		struct error *err = uncountable(site);

		if (!sites->by_glob)
			return err;
		err->kind = ERROR_NONE;
		probe_warn(file->warnings, error_context(err, "skipped"));
		for (struct probe_site *copy = sites->items; copy < end; copy++)
			if (copy->function_offset == site->function_offset)
				free(TAKE(copy->name));
	}
	probe_sites_compact(sites);
	return NULL;
}

/* Whether the @fetch of an argument has the word @name, such as "%sp". */
static bool mentions(const char *fetch, const char *name)
{
	for (const char *at = fetch; (at = strstr(at, name)); at++)
		if (!isalnum((u8)at[strlen(name)]))
			return true;
	return false;
}

/*
 * An argument of a return probe means its value just after the return. Writes @fetch so that it
 * reads the same at a ret, which is about to pop @popped bytes. Returns false if no fetch can.
 */
static bool write_before_return(struct buffer *out, const char *fetch, u16 popped)
{
	const char *stack = strstr(fetch, "$stack"),
		   *base = strstr(fetch, "(%sp)") ?: strstr(fetch, "($stack)");
	char *rest;

	if (popped && stack && isdigit((u8)stack[6])) {
		u64 index = strtoull(stack + 6, &rest, 10);

		buffer_printf(out, "%.*s%llu%s", (int)(stack + 6 - fetch), fetch,
			      index + popped / 8, rest);
	} else if (popped && base) {
		const char *sign = base;

		while (sign > fetch && *sign != '+' && *sign != '-')
			sign--;

		s64 offset = strtoll(sign + 1 + (sign[1] == 'u'), NULL, 0);

		buffer_printf(out, "%.*s%+lld%s", (int)(sign - fetch), fetch,
			      (*sign == '-' ? -offset : offset) + popped, base);
	} else {
		buffer_puts(out, fetch);
		return !mentions(fetch, "%ip") && !mentions(fetch, "%pc") &&
		       !(popped && (stack || mentions(fetch, "%sp")));
	}
	return true;
}

static void set_fetches(struct probe *probe, struct probe_point *point)
{
	struct probe_points *points = &probe->points;
	struct buffer text = { 0 };

	for (const struct probe_arg *arg = probe->args; arg < probe->args + probe->arg_count;
	     arg++) {
		AUTO_BUFFER struct buffer fetch = { 0 };

		if (point->role != POINT_RETURN && point->role != POINT_CALLEE_RETURN)
			buffer_puts(&fetch, arg->fetch);
		else if (!write_before_return(&fetch, arg->fetch, point->popped) &&
			 !points->no_samples)
			points->no_samples =
				mem_printf("%s is not known until the function has returned",
					   arg->written ?: arg->name);

		/* In the kernel's return probe, the instruction pointer is the caller's. */
		AUTO_FREE char *plain = buffer_take_string(&fetch);
		AUTO_FREE char *relative = point->methods == METHOD_KERNEL
						   ? NULL
						   : fetch_from_instruction(plain, point->offset);

		buffer_printf(&text, " %s=%s", arg->name, relative ?: plain);
	}
	point->fetches = buffer_take_string(&text);
}

/* x86's kernel takes a uprobe on "push %rbp" or "endbr64" to be at a function's entry. */
static bool looks_like_entry(const struct binary *binary, u64 offset)
{
	u32 start;

	return binary->header.e_machine != EM_AARCH64 &&
	       pread(binary->fd, &start, sizeof(start), (off_t)offset) == sizeof(start) &&
	       ((u8)start == 0x55 || start == 0xfa1e0ff3);
}

static void find_points(struct uprobe_file *file, const struct probe_site *site,
			struct probe *probe)
{
	struct probe_points *points = &probe->points;

	points->function_offset = site->function_offset;
	points->is_go = probe_is_go(file->go, site);
	if (file->on_return) {
		points->is_in_library = probe_file_is_library(file->sites.binary);
		exits_find(probe_sites_code(&file->sites), site->address, points);
		points_add(points, site->address, site->address, POINT_ENTRY, METHOD_KERNEL);
		points->harm = return_harm_to_function(file->go, site)
				       ?: (file->harm ? mem_strdup(file->harm) : NULL);
		if (!points->harm && entry_may_repeat(file->sites.code, site->address))
			points->harm = mem_strdup("takes each jump back to the start for a call");
	} else if (site->is_called) {
		entry_find(probe_sites_code(&file->sites), site->address, points);
	} else {
		points_add(points, site->address, site->address,
			   site->is_inlined ? POINT_INLINED : POINT_PLAIN,
			   METHOD_SAMPLES | METHOD_COUNT);
	}
	for (struct probe_point *at = points->items; at < points->items + points->count; at++) {
		binary_offset(file->sites.binary, at->address, &at->offset);
		points->kernel_adds_caller |= looks_like_entry(file->sites.binary, at->offset);
		set_fetches(probe, at);
	}
}

/* The kernel joins probes in one tracepoint only if their arguments agree in name and type. */
static bool can_join(const struct event *first, const struct event *next)
{
	const struct probe *a = first->spec, *b = next->spec;

	if (a->points.function_offset != b->points.function_offset ||
	    !a->points.no_samples != !b->points.no_samples || a->arg_count != b->arg_count)
		return false;
	for (size_t i = 0; i < a->arg_count; i++)
		if (strcmp(strrchr(a->args[i].fetch, ':') ?: "",
			   strrchr(b->args[i].fetch, ':') ?: ""))
			return false;
	return !a->arg_count || !strcmp(first->format->text, next->format->text);
}

static void drop_last(struct events *events)
{
	event_free(events->items[--events->count]);
}

struct error *uprobe_finish_event(struct uprobe_file *file, const struct probe_site *site,
				  struct events *events)
{
	struct event *event = events->items[events->count - 1];
	struct probe_points *points = &event->spec->points;

	find_points(file, site, event->spec);
	if (points->no_samples && points->harm) {
		struct error *err =
			probe_refuse_return(site->name, points->no_samples, points->harm);

		if (!file->sites.by_glob)
			return err;
		err->kind = ERROR_NONE;
		probe_warn(file->warnings, error_context(err, "skipped"));
		drop_last(events);
		return NULL;
	}
	for (size_t i = file->first_event; site->is_copy && i + 1 < events->count; i++) {
		if (can_join(events->items[i], event)) {
			points_merge(&events->items[i]->spec->points, points);
			drop_last(events);
			break;
		}
	}
	return NULL;
}
