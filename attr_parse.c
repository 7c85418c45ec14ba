#include "attr_parse.h"

#include <limits.h>

#include "lib/abi/arch.h"
#include "lib/abi/cache_config.h"
#include "lib/abi/fields.h"
#include "lib/abi/generic.h"
#include "lib/host/pmu.h"
#include "lib/json/jsonw.h"

struct parser {
	const json_t *json;
	const struct name_sources *sources;
	struct event *event;
	struct attr seen; /* a mask of the attr bits that keys of ->json have set */
};

/* A trimmed copy of @json if it is a string that is not a number; otherwise null. */
static char *word_of(const json_t *json)
{
	AUTO_FREE char *copy = mem_strdup(json_is_string(json) ? json_string_value(json) : "0");
	const char *text = text_trim(copy);
	u64 number;

	return number_parse(text + (*text == '-'), &number) ? NULL : mem_strdup(text);
}

static struct error *parse_name(const struct attr_field *field, const char *word, u64 *value)
{
	struct suggestion nearest = { .typed = word };
	AUTO_FREE char *all = mem_strdup("it takes a number or");

	if (names_value(field->names, word, value))
		return NULL;
	names_offer(field->names, &nearest);
	for (size_t i = 0; i < field->names->count; i++)
		mem_append(&all, "%s %s", i ? "," : "",
			   field->names->items[i].name + strlen(field->names->prefix));
	return suggest_hint(
		&nearest, error_new(ERROR_REQUEST, "%s has no constant \"%s\"", field->name, word),
		all);
}

/* Takes "ax", "rax" and "PERF_REG_X86_AX" alike. */
static struct error *parse_register(const char *word, u64 *value)
{
	const struct arch *arch = arch_host();
	const char *bare = arch_reg_usual_name(
		arch, strncasecmp(word, "PERF_REG_", 9) ? word : strrchr(word, '_') + 1);
	struct suggestion nearest = { .typed = word };
	AUTO_FREE char *all = mem_strdup("it has");

	for (unsigned int i = 0; i < arch->reg_count; i++) {
		const char *name = arch_reg_name(arch, i);

		if (!name)
			continue;
		*value = BIT(i);
		if (!strcasecmp(bare, name) ||
		    (*bare && strchr("rR", *bare) && !strcasecmp(bare + 1, name)))
			return NULL;
		suggest_offer(&nearest, name);
		mem_append(&all, " %s", name);
	}
	return suggest_hint(&nearest,
			    error_new(ERROR_REQUEST, "%s has no register \"%s\"", arch->name, word),
			    all);
}

/* Adds to *@mask a number, or a string such as "IP|TID|0x100". */
static struct error *parse_mask_part(const struct attr_field *field, const json_t *json, u64 *mask)
{
	AUTO_FREE char *words = word_of(json);
	struct error *err = NULL;
	u64 bits = 0;

	if (!words) {
		err = number_from_json(json, &bits);
		*mask |= bits;
	}
	for (char *rest = words && *words ? words : NULL; rest && !err; *mask |= bits) {
		const char *word = text_trim(strsep(&rest, "|,"));

		if (!number_parse(word, &bits))
			err = field->names ? parse_name(field, word, &bits)
					   : parse_register(word, &bits);
	}
	return err;
}

static struct error *parse_mask(const struct attr_field *field, const json_t *json, u64 *mask)
{
	struct error *err = NULL;

	if (!json_is_array(json) && !json_is_string(json) && !json_is_number(json))
		return json_expected(json,
				     "an array of names, a string such as \"A|B\", or a number");
	if (!json_is_array(json))
		return parse_mask_part(field, json, mask);
	for (size_t i = 0; !err && i < json_array_size(json); i++)
		err = error_in_index(parse_mask_part(field, json_array_get(json, i), mask), i);
	return err;
}

static struct error *parse_type(struct parser *p, const char *word, u64 *value)
{
	const char *root = p->sources->pmu_root;
	struct suggestion nearest = { .typed = word };
	u32 type;

	if (names_value(&type_names, word, value))
		return NULL;
	if (pmu_type(root, word, &type)) {
		*value = type;
		return NULL;
	}
	names_offer(&type_names, &nearest);
	if (!nearest.best)
		return pmu_unknown(root, word);
	return suggest_hint(&nearest, error_new(ERROR_REQUEST, "type has no constant \"%s\"", word),
			    "");
}

static struct error *several_configs(void)
{
	return error_hint(error_new(ERROR_REQUEST, "config names one event; it is not a mask, and "
						   "ids joined with | would name some third event"),
			  "list two events instead: {\"events\": [{\"attr\": {...}}, {\"attr\": "
			  "{...}}]}");
}

static struct error *parse_tracepoint(struct parser *p, char *word, struct attr *named)
{
	word[strcspn(word, ":/")] = ':';
	if (tracefs_is_glob(word))
		return error_hint(error_new(ERROR_REQUEST, "config names one event, not a glob"),
				  "write {\"event\": \"%s\"}, beside the attr", word);
	named->type = PERF_TYPE_TRACEPOINT;
	p->event->tracepoint = mem_strdup(word);
	return tracefs_id(p->sources->tracefs, word, &named->config);
}

static struct error *parse_counter(struct parser *p, const char *word, struct attr *named)
{
	struct suggestion nearest = { .typed = word };
	struct error *err;

	named->type = PERF_TYPE_SOFTWARE;
	if (names_value(&software_names, word, &named->config))
		return NULL;
	named->type = PERF_TYPE_HARDWARE;
	if (names_value(&hardware_names, word, &named->config) || generic_find(word, named))
		return NULL;
	if (p->event->attr.type == PERF_TYPE_TRACEPOINT)
		return tracefs_unknown(p->sources->tracefs, word);
	names_offer(&software_names, &nearest);
	names_offer(&hardware_names, &nearest);
	err = error_new(ERROR_REQUEST, "config has no constant \"%s\"", word);
	return suggest_hint(&nearest, err,
			    "it takes a number, a PERF_COUNT_* constant or SYSTEM:EVENT");
}

static struct error *bad_cache_event(const char *word)
{
	return error_hint(
		error_new(ERROR_REQUEST, "\"%s\" is not one cache, one operation and one result",
			  word),
		"write, for example, \"HW_CACHE_LL|HW_CACHE_OP_READ|HW_CACHE_RESULT_MISS\"");
}

/* A config given by name implies a type. A written "type" is parsed first, and must agree. */
static struct error *parse_config(struct parser *p, char *word, u64 *value)
{
	struct attr named = { 0 }, *attr = &p->event->attr;
	struct error *err = NULL;

	if (cache_config_parse(word, &named.config))
		named.type = PERF_TYPE_HW_CACHE;
	else if (strpbrk(word, "|,"))
		return strstr(word, "HW_CACHE_") ? bad_cache_event(word) : several_configs();
	else if (strpbrk(word, ":/"))
		err = parse_tracepoint(p, word, &named);
	else
		err = parse_counter(p, word, &named);
	if (!err && p->seen.type && attr->type != named.type)
		return error_hint(error_new(ERROR_REQUEST, "\"%s\" belongs to %s, but type is %u",
					    word, names_name(&type_names, named.type), attr->type),
				  "leave type out, since a named config implies it");
	attr->type = named.type;
	*value = named.config;
	return err;
}

static struct error *parse_value(struct parser *p, const struct attr_field *field,
				 const json_t *json, u64 *value)
{
	AUTO_FREE char *word = word_of(json);
	struct error *err;
	bool bit = false;
	s64 number = 0;

	switch (field->kind) {
	case ATTR_BIT:
		err = number_from_json_bit(json, &bit);
		*value = bit;
		return err;
	case ATTR_MASK:
	case ATTR_REGS:
		return parse_mask(field, json, value);
	case ATTR_TYPE:
		return word ? parse_type(p, word, value) : number_from_json(json, value);
	case ATTR_CONFIG:
		if (json_array_size(json) > 1)
			return several_configs();
		return word ? parse_config(p, word, value) : number_from_json(json, value);
	case ATTR_STRING:
		if (!word)
			return number_from_json(json, value);
		p->event->probe_text = mem_strdup(json_string_value(json));
		return NULL;
	case ATTR_CONSTANT:
		if (word)
			return parse_name(field, word, value);
		err = number_from_json_signed(json, INT_MIN, UINT_MAX, &number);
		*value = (u32)number;
		return err;
	default:
		if (word && field->names)
			return parse_name(field, word, value);
		return number_from_json(json, value);
	}
}

/* The error for @field when an earlier key has set some of the same bits, as in a union. */
static struct error *union_conflict(const struct parser *p, const struct attr_field *field)
{
	const struct attr_field *other = attr_fields;

	while (!json_object_get(p->json, other->name) || other->bit >= field->bit + field->width ||
	       other->bit + other->width <= field->bit)
		other++;

	struct error *err = error_new(ERROR_REQUEST, "%s and %s share their bits, as a union does",
				      other->name, field->name);

	return error_hint(error_field(err, other->name), "give only one of them");
}

/* @field is about to be overwritten, so drop what the event's name had derived for that field. */
static void forget_defaults(struct event *event, const struct attr_field *field)
{
	if (field->kind == ATTR_TYPE || field->kind == ATTR_CONFIG) {
		free(TAKE(event->tracepoint));
		free(TAKE(event->unit));
		event->scale = 0;
		event_forget_pmus(event);
	}
	if (field->view == VIEW_PERIOD)
		event->attr.flags &= ~ATTR_FREQ;
	if (field->bit == 8 * offsetof(struct attr, config1)) {
		free(TAKE(event->probe_text));
		free(TAKE(event->variable));
	}
}

static struct error *parse_field(struct parser *p, const struct attr_field *field,
				 const json_t *json)
{
	u64 value = 0;

	if (attr_field_get(field, &p->seen))
		return union_conflict(p, field);
	forget_defaults(p->event, field);

	struct error *err = parse_value(p, field, json, &value);

	if (err)
		return err;
	if (value > low_bits(field->width))
		return error_hint(error_new(ERROR_REQUEST, "%llu does not fit in the %u bits of %s",
					    value, field->width, field->name),
				  "the largest value is %llu", low_bits(field->width));
	attr_field_set(field, &p->event->attr, value);
	attr_field_set(field, &p->event->written, ~0ULL);
	attr_field_set(field, &p->seen, ~0ULL);
	return NULL;
}

static struct error *unknown_key(const char *key)
{
	struct suggestion nearest = { .typed = key };
	struct error *err = error_new(ERROR_REQUEST, "perf_event_attr has no field \"%s\"", key);

	for (size_t i = 0; i < attr_field_count; i++)
		suggest_offer(&nearest, attr_fields[i].name);
	suggest_hint(&nearest, err, "`perf2json schema request` lists the fields");
	return error_in_key(err, key);
}

struct error *attr_parse(const json_t *json, const struct name_sources *sources,
			 struct event *event)
{
	struct parser p = { json, sources, event };
	const json_t *value;
	const char *key;
	u64 implied = 0;

	if (!json_is_object(json))
		return json_expected(json, "an object with the fields of perf_event_attr");
	json_object_foreach((json_t *)json, key, value)
		if (!attr_field_find(key))
			return unknown_key(key);

	/* Parse in the order of attr_fields, so that the order of the JSON keys never matters. */
	for (const struct attr_field *f = attr_fields; f < attr_fields + attr_field_count; f++) {
		value = json_object_get(json, f->name);

		struct error *err = value ? parse_field(&p, f, value) : NULL;

		if (err)
			return error_in_key(error_field(err, f->name), f->name);
		implied |= value ? f->implies : 0;
		if (value && f->bit >= 8 * ATTR_SIZE && !event->written.size)
			event->attr.size = ATTR_SIZE_MAX;
	}
	event->attr.flags |= implied & ~p.seen.flags;
	return NULL;
}
