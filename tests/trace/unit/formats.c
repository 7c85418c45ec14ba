/*
 * usage: formats [DIR]
 * Checks every format of a saved tracefs, or of this kernel, against libtraceevent
 * and on payloads of random bytes. Prints the totals as JSON.
 */
#include <traceevent/event-parse.h>

#include "lib/host/tracefs.h"
#include "lib/trace/field.h"
#include "lib/trace/payload.h"
#include "lib/trace/readable.h"
#include "tests/unit/sink_case.h"
#include "tests/unit/unit.h"

struct totals {
	size_t events, fields, compared, named;
};

static size_t compare_list(const struct trace_format *format, size_t index,
			   const struct tep_format_field *theirs)
{
	for (; theirs; theirs = theirs->next, index++) {
		CHECK(index < format->field_count);

		const struct trace_field *ours = &format->fields[index];
		size_t length = strlen(theirs->name);
		bool is_repeat = trace_format_field(format, theirs->name) != ours;

		if (strncmp(ours->name, theirs->name, length) ||
		    ours->name[length] != (is_repeat ? '_' : '\0') ||
		    ours->offset != (u32)theirs->offset || ours->size != (u32)theirs->size ||
		    ours->is_signed != !!(theirs->flags & TEP_FIELD_IS_SIGNED))
			FAIL("%s: %s is not libtraceevent's %s", format->name, ours->name,
			     theirs->name);
	}
	return index;
}

/* The oracle gets the fields alone: it complains of many a print fmt, and leaks on some. */
static size_t compare_fields(const struct trace_format *format, const char *text)
{
	const char *print = strstr(text, "\nprint fmt:") ?: strchr(text, '\0');
	AUTO_FREE char *fields = mem_printf("%.*s\nprint fmt: \"\"\n", (int)(print - text), text);
	struct tep_handle *tep = tep_alloc();
	struct tep_event *event = NULL;
	size_t count = 0;

	tep_parse_format(tep, &event, fields, strlen(fields), format->system);
	if (event) {
		CHECK_EQUAL(format->id, event->id);
		count = compare_list(format, 0, event->format.common_fields);
		count = compare_list(format, count, event->format.fields);
	}
	tep_free(tep);
	return count;
}

/* Random bytes, but with every dynamic field pointing at the 32 that follow the fixed part. */
static void check_payload(const struct trace_format *format)
{
	AUTO_SINK_CASE struct sink_case c = { .options.names = true };
	u64 seed = format->id, fixed = 0;

	for (size_t i = 0; i < format->field_count; i++)
		fixed = max_u64(fixed, format->fields[i].offset + format->fields[i].size);

	AUTO_FREE u8 *bytes = mem_alloc(fixed + 32);
	u32 word = 32 << 16 | fixed;

	for (size_t i = 0; i < fixed + 32; i++)
		bytes[i] = unit_random(&seed);
	for (const struct trace_field *f = format->fields; f < format->fields + format->field_count;
	     f++)
		for (u32 at = 0; strstr(f->type, "__data_loc") && at < f->size; at += sizeof(word))
			memcpy(bytes + f->offset + at, &word, sizeof(word));

	sink_case_tracepoint(&c, format);
	sink_case_begin(&c, NULL);

	AUTO_JSON json_t *raw =
		sink_case_member(sink_case_payload(&c, (struct bytes){ bytes, fixed + 32 }), "raw");

	CHECK_TEXT(c.rec.error ?: "", "");
	CHECK(json_object_size(raw) >= format->field_count);
}

static void check_event(struct tracefs *fs, const char *event, struct totals *totals)
{
	AUTO_FREE char *system = mem_strndup(event, strcspn(event, ":"));
	AUTO_FREE char *text = NULL;
	AUTO_TRACE_FORMAT struct trace_format *format = NULL;
	size_t lines = 0;
	bool named = false;

	CHECK_OK(tracefs_format(fs, event, &text));
	CHECK_OK(trace_format_parse(system, text, arch_host(), &format));
	for (const char *line = text; (line = strstr(line, "\tfield:")); line++)
		lines++;
	CHECK_EQUAL(format->field_count, lines);

	struct readable_plan *names = readable_plan_new(format, arch_host());

	for (size_t i = 0; i < format->field_count; i++)
		named |= readable_covers(names, &format->fields[i]);
	check_payload(format);
	readable_plan_free(names);

	totals->events++;
	totals->fields += format->field_count;
	totals->compared += compare_fields(format, text);
	totals->named += named;
}

int main(int argc, char **argv)
{
	AUTO_TRACEFS struct tracefs *fs = tracefs_new(argc > 1 ? argv[1] : NULL);
	AUTO_STRINGS struct strings events = { 0 };
	struct totals totals = { 0 };

	CHECK_OK(tracefs_match(fs, "*:*", &events));
	for (size_t i = 0; i < events.count; i++)
		check_event(fs, events.items[i], &totals);
	printf("{\"events\":%zu,\"fields\":%zu,\"compared\":%zu,\"named\":%zu}\n", totals.events,
	       totals.fields, totals.compared, totals.named);
	return 0;
}
