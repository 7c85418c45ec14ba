/* Why the kernel refused a filter. It says only EINVAL, so the text is read again here. */
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "lib/base/suggest.h"
#include "lib/diagnose/refusal.h"
#include "lib/host/procfs.h"

#define SYNTAX "write FIELD OP VALUE, with == != < <= > >= & or ~, joined by && and ||"

/* The fields that filters have on every event. */
static const char *const generic_fields[] = {
	"comm", "COMM", "common_comm", "cpu", "CPU", "common_cpu", "stacktrace", "STACKTRACE",
};

static const struct trace_field *find_field(const struct trace_format *format, const char *name)
{
	for (size_t i = 0; i < format->field_count; i++)
		if (!strcmp(format->fields[i].name, name))
			return &format->fields[i];
	return NULL;
}

static struct error *unknown_field(const struct event *event, const char *name)
{
	struct suggestion nearest = { .typed = name };
	AUTO_FREE char *fix = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(generic_fields); i++)
		if (!strcmp(name, generic_fields[i]))
			return NULL;
	for (size_t i = 0; i < event->format->field_count; i++)
		suggest_offer(&nearest, event->format->fields[i].name);
	if (nearest.best)
		mem_append(&fix, "did you mean \"%s\"? ", nearest.best);
	mem_append(&fix, "its fields are");
	for (size_t i = 0; i < event->format->field_count; i++)
		mem_append(&fix, " %s,", event->format->fields[i].name);
	mem_append(&fix, " comm and cpu");
	return refusal_because("filter", fix, "the filter names \"%s\", which is not a field of %s",
			       name, event->tracepoint);
}

/* A system call's argument is the unsigned register, in which an int fills only the low half. */
static struct error *negative_for_unsigned(const struct trace_field *field, const char *value)
{
	s64 number = strtoll(value, NULL, 0);
	AUTO_FREE char *fix =
		mem_printf("write 0x%x for an int, or 0x%llx for a long", (u32)number, (u64)number);

	return refusal_because("filter", fix, "%s is unsigned in the format, so it cannot be %lld",
			       field->name, number);
}

static struct error *wrong_type(const struct trace_field *field, const char *op, const char *value)
{
	if (field->kind == FIELD_TEXT && strchr("<>&", *op))
		return refusal_because("filter", "use ==, != or ~",
				       "%s is text, and cannot take %c", field->name, *op);
	if (field->kind != FIELD_NUMBER ||
	    (*op != '~' &&
	     (!*value || isdigit((u8)*value) || *value == '-' || !strncmp(value, "CPUS", 4))))
		return NULL;
	return refusal_because("filter",
			       "compare it with a number; the kernel knows no constants by name",
			       "%s is a number", field->name);
}

/* Moves past a value, quoted or not. */
static const char *skip_value(const char *at)
{
	const char *end = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;

	return end ? end + 1 : at + strcspn(at, "&|)");
}

static struct error *find_bad_predicate(const struct event *event)
{
	struct error *err = NULL;

	for (const char *at = event->filter; !err && *(at += strspn(at, " \t\n()!&|"));) {
		AUTO_FREE char *name = mem_strndup(at, strcspn(at, " \t\n.=!<>&|~()"));
		const struct trace_field *field = find_field(event->format, name);

		if (!isalpha((u8)*name) && *name != '_')
			break;
		const char *op = at + strcspn(at, "=!<>&~");

		at = op + strspn(op, "=!<>&~ \t");
		if (!field)
			err = unknown_field(event, name);
		else if (!field->is_signed && *at == '-' && isdigit((u8)at[1]))
			err = negative_for_unsigned(field, at);
		else if (*op)
			err = wrong_type(field, op, at);
		at = skip_value(at);
	}
	return err;
}

struct error *filter_explain(const struct event *event, int code)
{
	const char *text = event->filter ? event->filter : "";
	struct limits limits;

	limits_read(PROCFS, &limits);
	if (code == EACCES)
		return refusal_because(
			"filter", "select with jq instead; or run as root or with CAP_PERFMON",
			"perf_event_paranoid is %lld, and at that level this kernel lets "
			"only privileged users set a filter",
			limits.paranoid);
	if (!event->filter)
		return refusal_because(
			"filter", "pass --include-self",
			"the kernel refuses the filter that hides perf2json's own calls");
	if (event->attr.type < PERF_TYPE_MAX && event->attr.type != PERF_TYPE_TRACEPOINT)
		return refusal_because("filter type",
				       "remove the filter, and select with jq instead",
				       "only tracepoints and probes take a filter, and type is %u",
				       event->attr.type);
	if (!text[strspn(text, " \t\n")])
		return refusal_because("filter", "remove the key", "the filter is empty");

	/* The kernel's own codes for these, -1 to -3, come out as if they were errnos. */
	if (code == EPERM || code == ENOENT || code == ESRCH)
		return refusal_because("filter", "pair them up", "the filter has %s: %s",
				       code == EPERM	? "a ) too many"
				       : code == ENOENT ? "a ( too many"
							: "a quote that never closes",
				       text);

	struct error *err = event->format ? find_bad_predicate(event) : NULL;

	return err ? err
		   : refusal_because("filter", SYNTAX, "the kernel cannot parse the filter: %s",
				     text);
}
