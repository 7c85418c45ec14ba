#include "lib/inspect/describe.h"

#include "lib/base/number.h"
#include "lib/host/tracefs.h"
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
	write_names(field, plan, w);
	jsonw_close(w, '}');
}

static void write_format(const char *event, const struct trace_format *format, struct buffer *w)
{
	struct readable_plan *plan = readable_plan_new(format, arch_host());

	jsonw_open(w, '{');
	jsonw_key(w, "event");
	jsonw_string(w, event);
	jsonw_key(w, "id");
	jsonw_u64(w, format->id);
	jsonw_key(w, "fields");
	jsonw_open(w, '[');
	for (size_t i = 0; i < format->field_count; i++)
		write_field(&format->fields[i], plan, w);
	jsonw_close(w, ']');
	jsonw_key(w, "print_fmt");
	jsonw_string(w, format->print_fmt);
	jsonw_end_line(w);
	readable_plan_free(plan);
}

static struct error *describe(struct tracefs *fs, const char *event, bool as_text, bool is_first,
			      struct output *out)
{
	AUTO_FREE char *system = mem_strndup(event, strcspn(event, ":"));
	AUTO_FREE char *text = NULL;
	AUTO_TRACE_FORMAT struct trace_format *format = NULL;
	struct error *err = tracefs_format(fs, event, &text);

	if (!err)
		err = trace_format_parse(system, text, arch_host(), &format);
	if (err)
		return error_context(err, "%s", event);

	if (as_text) {
		struct textw tw = { &out->w, console_wants_colour(out->fd) };

		if (!is_first)
			textw_end_line(&tw);
		drawing_write(&tw, event, format);
	} else {
		write_format(event, format, &out->w);
	}
	output_line_done(out);
	return NULL;
}

struct error *describe_write(struct tracefs *fs, const struct strings *events, bool as_text,
			     struct output *out)
{
	struct error *last = NULL;

	output_begin(out);
	for (size_t i = 0; i < events->count && !out->ended; i++) {
		struct error *err = describe(fs, events->items[i], as_text, !i, out);

		if (err && last) {
			console_report(last);
			error_free(last);
		}
		last = err ?: last;
	}
	return last;
}

struct error *describe_resolve(struct tracefs *fs, const struct strings *operands,
			       struct strings *events)
{
	struct error *err = NULL;

	if (!operands->count)
		return error_hint(
			error_new(ERROR_REQUEST, "describe needs a tracepoint"),
			"give a name, a glob or an id: perf2json describe sched:sched_switch");

	for (size_t i = 0; !err && i < operands->count; i++) {
		const char *operand = operands->items[i];
		u64 id;

		err = number_parse(operand, &id) ? resolve_id(fs, id, events)
						 : resolve_name(fs, operand, events);
	}
	return err;
}
