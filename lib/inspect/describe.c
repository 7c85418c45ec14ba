#include "lib/inspect/describe.h"

#include "lib/base/number.h"
#include "lib/btf/constants.h"
#include "lib/event/event_name.h"
#include "lib/event/event_probe.h"
#include "lib/filter/value.h"
#include "lib/host/pmu.h"
#include "lib/inspect/drawing.h"
#include "lib/output/console.h"
#include "lib/trace/field.h"
#include "lib/trace/readable.h"

static struct error *resolve_id(struct tracefs *fs, u64 id, struct strings *events)
{
	const char *name;
	struct error *err = tracefs_name(fs, id, &name);

	if (err)
		return err;
	if (!name)
		return error_hint(
			error_new(ERROR_REQUEST, "no tracepoint has the id %llu", id),
			"ids differ between kernels; `perf2json list` shows this one's events");
	strings_add(events, mem_strdup(name));
	return NULL;
}

static struct error *resolve_name(struct tracefs *fs, const char *operand, struct strings *events)
{
	/* A glob that names no system looks in all of them. */
	bool any_system = tracefs_is_glob(operand) && !strpbrk(operand, ":/");
	AUTO_FREE char *pattern = mem_printf("%s%s", any_system ? "*:" : "", operand);
	char *separator = strpbrk(pattern, ":/");
	size_t before = events->count;

	if (separator)
		*separator = ':';

	struct error *err = tracefs_match(fs, pattern, events);

	return err || events->count > before ? err : tracefs_unknown(fs, pattern);
}

static struct error *resolve_tracepoints(struct tracefs *fs, const char *operand,
					 struct events *events)
{
	const size_t prefix = strlen("tracepoint:");
	AUTO_STRINGS struct strings names = { 0 };
	u64 id;

	if (!strncmp(operand, "tracepoint:", prefix) && strchr(operand + prefix, ':'))
		operand += prefix;

	struct error *err = number_parse(operand, &id) ? resolve_id(fs, id, &names)
						       : resolve_name(fs, operand, &names);

	for (size_t i = 0; i < names.count; i++)
		events_add(events)->name = TAKE(names.items[i]);
	return err;
}

/* Works out the format that a run would give the probe, without defining it in tracefs. */
static struct error *resolve_probe(struct tracefs *fs, const char *operand, bool quiet,
				   struct events *events)
{
	AUTO(warnings_free) struct warnings warnings = { 0 };
	struct name_sources sources = { fs, PMU_ROOT, { .describe = true, .warnings = &warnings } };
	size_t first = events->count;
	struct error *err = event_name_resolve(operand, &sources, events);

	for (size_t i = first; !err && i < events->count; i++) {
		struct event *event = events->items[i];

		if (!event->spec)
			return error_hint(error_new(ERROR_REQUEST, "a breakpoint has no payload"),
					  "describe takes tracepoints and probes");
		if (!event->format)
			err = probe_format(event->spec, false, NULL, &event->format);
	}
	for (const struct error *warning = warnings.first; warning && !quiet;
	     warning = warning->next)
		console_report(warning);
	return err;
}

static void write_names(const struct trace_field *field, const struct readable_plan *plan,
			struct buffer *w)
{
	AUTO_CONSTANTS struct constants names = { 0 };

	readable_constants(plan, field, &names);
	if (!names.count)
		return;
	jsonw_key(w, "names");
	jsonw_open(w, '{');
	for (size_t i = 0; i < names.count; i++) {
		jsonw_name(w, names.items[i].name);
		if (field->has_sign)
			jsonw_s64(w, (s64)names.items[i].value);
		else
			jsonw_u64(w, names.items[i].value);
	}
	jsonw_close(w, '}');
}

static void write_field(const struct trace_field *field, const struct readable_plan *plan,
			struct buffer *w)
{
	jsonw_open(w, '{');
	jsonw_key(w, "name");
	jsonw_string(w, field->name);
	jsonw_key(w, "type");
	jsonw_string(w, field->type);
	jsonw_key(w, "offset");
	jsonw_u32(w, field->offset);
	jsonw_key(w, "size");
	jsonw_u32(w, field->size);
	jsonw_key(w, "signed");
	jsonw_bool(w, field->is_signed);
	jsonw_key(w, "json");
	jsonw_string(w, field_kind_name(field->kind));
	if (plan)
		write_names(field, plan, w);
	jsonw_close(w, '}');
}

/* Without @print_fmt, the names of values are left out too. */
static void write_format(const char *event, const struct trace_format *format,
			 const char *print_fmt, struct buffer *w)
{
	struct readable_plan *plan = print_fmt ? readable_plan_new(format, arch_host()) : NULL;

	jsonw_open(w, '{');
	jsonw_key(w, "event");
	jsonw_string(w, event);
	jsonw_key(w, "id");
	if (filter_format_is_probe(format) && !format->id)
		jsonw_value(w, json_null());
	else
		jsonw_u64(w, format->id);
	jsonw_key(w, "fields");
	jsonw_open(w, '[');
	for (size_t i = 0; i < format->field_count; i++)
		write_field(&format->fields[i], plan, w);
	jsonw_close(w, ']');
	if (print_fmt) {
		jsonw_key(w, "print_fmt");
		jsonw_string(w, print_fmt);
	}
	jsonw_end_line(w);
	readable_plan_free(plan);
}

static struct error *read_format(struct tracefs *fs, const char *name, struct trace_format **format)
{
	AUTO_FREE char *system = mem_strndup(name, strcspn(name, ":"));
	AUTO_FREE char *text = NULL;

	return tracefs_format(fs, name, &text)
		       ?: trace_format_parse(system, text, arch_host(), format);
}

static struct error *describe(struct tracefs *fs, const struct event *event,
			      const struct options *options, bool is_first, struct output *out)
{
	AUTO_TRACE_FORMAT struct trace_format *file = NULL;
	struct error *err = event->format ? NULL : read_format(fs, event->name, &file);
	const struct trace_format *format = event->format ?: file;

	if (err)
		return error_context(err, "%s", event->name);

	/* constants_resolve() rewrites print_fmt with BTF's values, so keep the file's own text. */
	AUTO_FREE char *print_fmt = options->brief ? NULL : mem_strdup(format->print_fmt);

	if (file && !options->tracefs && !options->brief)
		constants_resolve(file);
	if (options->text) {
		struct textw tw = { &out->w, console_wants_colour(out->fd) };

		if (!is_first)
			textw_end_line(&tw);
		drawing_write(&tw, event->name, format);
	} else {
		write_format(event->name, format, print_fmt, &out->w);
	}
	output_line_done(out);
	return NULL;
}

struct error *describe_write(struct tracefs *fs, const struct events *events,
			     const struct options *options, struct output *out)
{
	struct error *last = NULL;

	output_begin(out);
	for (size_t i = 0; i < events->count && !out->ended; i++) {
		struct error *err = describe(fs, events->items[i], options, !i, out);

		if (err && last) {
			console_report(last);
			error_free(last);
		}
		last = err ?: last;
	}
	return last;
}

struct error *describe_resolve(struct tracefs *fs, const struct strings *operands,
			       const struct options *options, struct events *events)
{
	struct error *err = NULL;

	if (!operands->count)
		return error_hint(
			error_new(ERROR_REQUEST, "describe needs a tracepoint or a probe"),
			"give a name, a glob or an id: perf2json describe "
			"sched:sched_switch");

	for (size_t i = 0; !err && i < operands->count; i++) {
		const char *operand = operands->items[i];

		err = event_name_is_probe(operand)
			      ? resolve_probe(fs, operand, options->quiet, events)
			      : resolve_tracepoints(fs, operand, events);
	}
	return err;
}
