#include "lib/select/binding.h"

#include <assert.h>
#include <time.h>

#include "lib/base/number.h"
#include "lib/json/jsonw.h"
#include "lib/record/header_names.h"
#include "lib/trace/payload.h"

static const struct value nothing = { VALUE_NULL };

struct selector *selector_new(const char *path)
{
	struct selector *selector = mem_alloc(sizeof(*selector));
	AUTO_FREE char *copy = mem_strdup(path);

	selector->path = mem_strdup(path);
	for (char *rest = copy; rest;)
		strings_add(&selector->keys, mem_strdup(strsep(&rest, ".")));
	if (!strncmp(path, "entry.", strlen("entry.")))
		selector->inner = selector_new(path + strlen("entry."));
	return selector;
}

void selector_free(struct selector *selector)
{
	if (!selector)
		return;
	selector_free(selector->inner);
	strings_free(&selector->keys);
	values_free(&selector->values);
	free(selector->bindings);
	free(selector->path);
	free(selector);
}

void selector_begin(struct selector *selector, const struct run_info *run)
{
	selector->has_wall = run->wall_time;
	selector->wall_offset = (s64)(run->wall_time - run->clock_time);
	if (selector->inner)
		selector_begin(selector->inner, run);
}

u64 selector_fields_of(const struct source *source)
{
	u64 fields = source->asked.sample_type & PERF_SAMPLE_KNOWN, derived = ~PERF_SAMPLE_KNOWN;

	/* A count's line is stamped by perf2json, whatever its attr samples. */
	if (attr_counts(&source->attr))
		return (fields & PERF_SAMPLE_TRAILER) | PERF_SAMPLE_TIME;
	if (source->member_schema)
		fields &= ~PERF_SAMPLE_RAW;
	if (!(fields & PERF_SAMPLE_RAW))
		derived &= ~SAMPLE_DATA;
	if (!(fields & PERF_SAMPLE_RAW) || !source->format) {
		derived &= ~SAMPLE_NAMES;
		fields &= ~PERF_SAMPLE_RAW;
	}
	if (!(fields & PERF_SAMPLE_IP))
		derived &= ~SAMPLE_SYMBOL;
	if (!(source->attr.sample_type &
	      (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK)))
		derived &= ~SAMPLE_FRAMES;
	return fields | derived;
}

static enum selector_place place_in_line(const char *name)
{
	static const char *const names[] = { [PLACE_TYPE] = "type",
					     [PLACE_MISC] = "misc",
					     [PLACE_EVENT] = "event",
					     [PLACE_WALL] = "wall",
					     [PLACE_CGROUP_PATH] = "cgroup_path" };

	for (enum selector_place place = PLACE_TYPE; place < ARRAY_SIZE(names); place++)
		if (!strcmp(name, names[place]))
			return place;
	return PLACE_UNKNOWN_YET;
}

struct binding selector_bind(const struct selector *selector, const struct source *source)
{
	const char *first = selector->keys.items[0], *second = selector->keys.items[1];
	const struct sample_field *sample = sample_field_find(first);
	u64 fields = source ? selector_fields_of(source) : 0;
	const struct trace_format *format = fields & PERF_SAMPLE_RAW ? source->format : NULL;
	bool in_names = second && !strcmp(first, "names");

	if (place_in_line(first))
		return (struct binding){ place_in_line(first), .used = 1 };
	if (selector->inner)
		return (struct binding){ PLACE_ENTRY, .used = selector->keys.count };
	if (format && second && (in_names || !strcmp(first, "raw")) &&
	    trace_format_field(format, second))
		return (struct binding){ in_names ? PLACE_NAME : PLACE_PAYLOAD,
					 .payload = trace_format_field(format, second), .used = 2 };

	/*
	 * A bare name means the sample's field if there is one, and else the payload's. "data" and
	 * "context" are exceptions: many payloads have such a field, and the sample's is seldom
	 * meant.
	 */
	if (format && trace_format_field(format, first) &&
	    (!sample || !(fields & sample->bit & ~(SAMPLE_DATA | SAMPLE_CONTEXT))))
		return (struct binding){ PLACE_PAYLOAD,
					 .payload = trace_format_field(format, first), .used = 1 };
	if (sample && fields & sample->bit && !in_names && !(second && !strcmp(first, "raw")))
		return (struct binding){ sample->describe ? PLACE_SAMPLE : PLACE_NUMBER, sample,
					 .used = 1 };
	return (struct binding){ PLACE_BODY, .used = selector_reads_bodies(selector) };
}

/* Sets ->is_word for a payload's number, or an element such as args.1, at a fixed offset. */
static void find_word(const struct selector *selector, struct binding *binding)
{
	const struct trace_field *field = binding->payload;
	char *const *rest = selector->keys.items + binding->used;
	u64 position = 0;

	if (binding->place != PLACE_PAYLOAD || !field || field->place != FIELD_FIXED)
		return;
	if (field->kind == FIELD_NUMBERS || field->kind == FIELD_ADDRESSES)
		binding->is_word = *rest && !rest[1] && number_parse(*rest, &position) &&
				   position < field->size / field->width;
	else
		binding->is_word = !*rest && field_is_scalar(field);
	binding->offset = field->offset + position * field->width;
}

static NOINLINE const struct binding *add_binding(struct selector *selector,
						  const struct source *source)
{
	size_t slot = source ? source->index + 1 : 0;

	while (selector->binding_count <= slot)
		(void)MEM_PUSH(selector->bindings, selector->binding_count);
	selector->bindings[slot] = selector_bind(selector, source);
	find_word(selector, &selector->bindings[slot]);
	return &selector->bindings[slot];
}

static inline const struct binding *binding_of(struct selector *selector, const struct record *rec)
{
	size_t slot = rec->source ? rec->source->index + 1 : 0;

	return slot < selector->binding_count && selector->bindings[slot].place
		       ? &selector->bindings[slot]
		       : add_binding(selector, rec->source);
}

const struct value *selector_look_up(const struct value *value, const char *key)
{
	u64 position;

	if (value->kind != VALUE_ARRAY || !number_parse(key, &position))
		return value_member(value, key);
	value_for_each(element, value)
		if (!position--)
			return element;
	return NULL;
}

static const struct value *follow(const struct selector *selector, const struct value *value,
				  size_t used)
{
	for (size_t i = used; value && i < selector->keys.count; i++)
		value = selector_look_up(value, selector->keys.items[i]);
	return value ?: &nothing;
}

static const struct value *give_text(struct selector *selector, const char *text)
{
	selector->result = (struct value){ VALUE_TEXT, .bytes = bytes_of(text ?: "") };
	return text ? &selector->result : &nothing;
}

static const struct value *give_wall(struct selector *selector, const struct record *rec)
{
	const size_t date_size = strlen("2001-01-01T00:00:00.");

	if (!selector->has_wall || !(rec->sample.fields & PERF_SAMPLE_TIME) || !rec->sample.time)
		return &nothing;

	u64 wall = rec->sample.time + selector->wall_offset, ns = wall % NS_PER_SECOND;
	time_t second = (time_t)(wall / NS_PER_SECOND);
	struct tm parts;

	if (second != selector->text_second || !*selector->text)
		strftime(selector->text, sizeof(selector->text), "%FT%T.",
			 gmtime_r(&second, &parts));
	selector->text_second = second;
	selector->text[date_size] = (char)('0' + ns / 100000000);
	strcpy(put_eight_digits(selector->text + date_size + 1, ns % 100000000), "Z");
	return give_text(selector, selector->text);
}

static bool has_payload(const struct record *rec)
{
	return rec->shown & (PERF_SAMPLE_RAW | SAMPLE_DATA);
}

static bool has_sample_field(const struct record *rec, u64 bit)
{
	if (bit == PERF_SAMPLE_RAW || bit == SAMPLE_DATA)
		return has_payload(rec);
	return rec->shown & bit || (rec->synthetic && rec->sample.fields & bit & PERF_SAMPLE_TIME);
}

/* Whether @rec is a pair's line that does not show the field itself. */
static bool leaves_to_entry(const struct binding *binding, const struct record *rec)
{
	if (!(rec->shown & SAMPLE_ENTRY))
		return false;
	if (binding->sample)
		return !has_sample_field(rec, binding->sample->bit);
	return binding->payload ? !has_payload(rec)
				: binding->place == PLACE_BODY || binding->place == PLACE_ENTRY;
}

const struct record *selector_holder(struct selector *selector, const struct record *rec)
{
	return leaves_to_entry(binding_of(selector, rec), rec) ? rec->entry : rec;
}

static const struct value *give_described(struct selector *selector, const struct binding *binding,
					  const struct record *rec)
{
	selector->values.count = 0;
	if (binding->sample && has_sample_field(rec, binding->sample->bit))
		sample_field_describe(binding->sample, rec, &selector->values);
	else if (binding->payload && has_payload(rec))
		payload_describe_field(binding->payload, rec->sample.raw, &selector->values);

	/* A record other than a sample may have the name in its body, as EXIT has "pid". */
	if (!selector->values.count)
		return follow(selector, rec->members, 0);
	return follow(selector, selector->values.items, binding->used);
}

static const struct value *give_name(struct selector *selector, const struct trace_field *field,
				     const struct record *rec)
{
	if (!(rec->shown & SAMPLE_NAMES) || !rec->source)
		return &nothing;
	selector->result =
		(struct value){ VALUE_TEXT,
				.bytes = rec->names[field - rec->source->format->fields] };
	return selector->result.bytes.size ? &selector->result : &nothing;
}

static NOINLINE const struct value *
get_slowly(struct selector *selector, const struct binding *binding, const struct record *rec)
{
	struct name_room *room = (struct name_room *)selector->text;

	if (leaves_to_entry(binding, rec))
		return selector_get(selector->inner ?: selector, rec->entry);
	switch (binding->place) {
	case PLACE_NAME:
		return give_name(selector, binding->payload, rec);
	case PLACE_ENTRY:
		assert(selector->inner);

		/* The line of an unfinished call is its entry. */
		return rec->shown & SAMPLE_UNFINISHED ? selector_get(selector->inner, rec)
						      : &nothing;
	case PLACE_BODY:
		return follow(selector, rec->members, binding->used);
	case PLACE_TYPE:
		return give_text(selector, record_type_name(rec, room));
	case PLACE_MISC:
		return give_text(selector, record_mode_name(rec, room));
	case PLACE_EVENT:
		return give_text(selector, rec->event);
	case PLACE_WALL:
		return give_wall(selector, rec);
	case PLACE_CGROUP_PATH:
		return give_text(selector, rec->cgroup_path);
	default:
		return give_described(selector, binding, rec);
	}
}

const struct value *selector_get(struct selector *selector, const struct record *rec)
{
	const struct binding *binding = binding_of(selector, rec);
	const struct trace_field *field = binding->payload;
	struct value *result = &selector->result;

	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): that place always has a field. */
	if (binding->place == PLACE_NUMBER && rec->shown & binding->sample->bit) {
		result->kind = binding->sample->kind;
		result->number = sample_field_number(binding->sample, &rec->sample);
	} else if (binding->is_word && rec->payload_fits) {
		result->kind = payload_number_kind(field);
		result->number = field_load(field, rec->sample.raw.data + binding->offset);
	} else {
		return get_slowly(selector, binding, rec);
	}
	return result;
}

u64 selector_needs(const struct selector *selector)
{
	const struct sample_field *field = sample_field_find(selector->keys.items[0]);

	if (selector->inner)
		return selector_needs(selector->inner);
	return !field ? 0 : field->bit == SAMPLE_ENTRY ? ~0ULL : field->bit;
}

bool selector_reads_bodies(const struct selector *selector)
{
	return !strcmp(selector->keys.items[0], "record");
}
