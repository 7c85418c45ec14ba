/* Whether the lines of an event can have the field that a selector names, and with what type. */
#include "lib/base/number.h"
#include "lib/json/jsonw.h"
#include "lib/json/schema.h"
#include "lib/record/frame.h"
#include "lib/record/members.h"
#include "lib/record/sample_values.h"
#include "lib/select/binding.h"
#include "lib/trace/readable.h"

/* Whether @typed is @name. Also offers @name to @nearest, for "did you mean". */
static bool is_named(struct suggestion *nearest, const char *typed, const char *name)
{
	suggest_offer(nearest, name);
	return !strcmp(typed, name);
}

static bool has_count_key(const char *name)
{
	AUTO_JSON json_t *keys = schema_literal("{" SCHEMA_COUNTS ", " SCHEMA_TOTAL "}");

	return json_object_get(keys, name);
}

bool selector_any_body_has(const char *name, struct suggestion *nearest)
{
	for (u32 type = 1; type < PERF_RECORD_MAX; type++)
		for (const struct member *m = record_bodies[type].members; m->name; m++)
			if (is_named(nearest, name, m->name))
				return true;
	return has_count_key(name) || !strcmp(name, "data");
}

static bool has_register(const struct source *source, u64 mask, char *const *keys)
{
	if (!keys[0] || (!strcmp(keys[0], "abi") && !keys[1]))
		return true;
	if (strcmp(keys[0], "regs") || (keys[1] && keys[2]))
		return false;
	for (; mask && keys[1]; mask &= mask - 1) {
		AUTO_FREE char *unnamed = mem_printf("reg%d", __builtin_ctzll(mask));

		if (!strcmp(keys[1],
			    arch_reg_name(source->catalog->arch, __builtin_ctzll(mask)) ?: unnamed))
			return true;
	}
	return !keys[1];
}

static enum selector_type type_if(bool is_there, enum selector_type type)
{
	return is_there ? type : SELECTOR_ABSENT;
}

static enum selector_type type_of_schema(const json_t *schema)
{
	static const struct {
		const char *word;
		enum selector_type type;
	} types[] = {
		{ "integer", SELECTOR_NUMBER },	 { "#/$defs/int64", SELECTOR_NUMBER },
		{ "string", SELECTOR_TEXT },	 { "#/$defs/address", SELECTOR_NUMBER },
		{ "boolean", SELECTOR_BOOLEAN },
	};
	const json_t *type = json_object_get(schema, "$ref") ?: json_object_get(schema, "type");
	const char *word = json_string_value(json_array_get(type, 0) ?: type);

	for (size_t i = 0; word && i < ARRAY_SIZE(types); i++)
		if (!strcmp(word, types[i].word))
			return types[i].type;
	if (json_is_true(json_object_get(schema, "const")))
		return SELECTOR_MARK;
	return word ? SELECTOR_COMPOUND : SELECTOR_ANY;
}

/* The type of what @keys lead to, inside a value that has @schema. */
static enum selector_type type_in_schema(const json_t *schema, const struct part *parts,
					 char *const *keys)
{
	const char *ref = json_string_value(json_object_get(schema, "$ref")) ?: "";
	const json_t *items = json_object_get(schema, "items");
	u64 position;

	if (!schema || !*keys)
		return type_if(schema, type_of_schema(schema));
	if (strstr(ref, "/symbol")) {
		AUTO_JSON json_t *frame = schema_literal(frame_schema);

		return type_in_schema(frame, NULL, keys);
	}
	if (number_parse(*keys, &position))
		return items ? type_in_schema(items, parts, keys + 1)
			     : type_if(strstr(ref, "/callchain") && !keys[1], SELECTOR_ANY);
	for (; parts && parts->name && !items; parts++)
		if (!strcmp(parts->name, *keys))
			return SELECTOR_ANY;
	return type_in_schema(json_object_get(json_object_get(schema, "properties"), *keys), NULL,
			      keys + 1);
}

static enum selector_type type_in_sample(const struct sample_field *field,
					 const struct source *source, char *const *keys)
{
	AUTO_JSON json_t *schema = schema_literal(field->schema ?: "{}");
	u64 registers = field->bit == PERF_SAMPLE_REGS_USER ? source->attr.sample_regs_user
							    : source->attr.sample_regs_intr;

	if (*keys && field->bit & (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR))
		return type_if(has_register(source, registers, keys),
			       keys[1] ? SELECTOR_NUMBER : SELECTOR_ANY);
	return type_in_schema(schema, field->parts, keys);
}

static bool can_be_named(const struct source *source, const struct trace_field *field)
{
	struct readable_plan *plan = readable_plan_new(source->format, source->catalog->arch);
	bool covered = readable_covers(plan, field);

	readable_plan_free(plan);
	return covered;
}

static enum selector_type type_in_payload(const struct trace_field *field, char *const *keys)
{
	u64 position;

	if (*keys)
		return type_if(field->kind >= FIELD_NUMBERS && number_parse(keys[0], &position) &&
				       !keys[1],
			       field->kind == FIELD_TEXTS ? SELECTOR_TEXT : SELECTOR_NUMBER);
	if (field->kind >= FIELD_TEXT)
		return field->kind == FIELD_TEXT ? SELECTOR_TEXT : SELECTOR_COMPOUND;
	return field->kind == FIELD_BOOLEAN ? SELECTOR_BOOLEAN : SELECTOR_NUMBER;
}

static bool is_member(const struct binding *binding, const struct source *source, const char *name)
{
	struct suggestion unused = { .typed = "" };

	if (binding->used)
		return !name || selector_any_body_has(name, &unused);
	return (attr_counts(&source->attr) || source->attr.flags & ATTR_INHERIT_STAT) &&
	       has_count_key(name);
}

enum selector_type selector_type_in(const struct selector *selector, const struct source *source)
{
	struct binding binding = selector_bind(selector, source);
	char *const *rest = selector->keys.items + binding.used;
	const struct attr *attr = &source->attr;

	switch (binding.place) {
	case PLACE_NUMBER:
		return type_if(!*rest, SELECTOR_NUMBER);
	case PLACE_SAMPLE:
		return type_in_sample(binding.sample, source, rest);
	case PLACE_PAYLOAD:
		return type_in_payload(binding.payload, rest);
	case PLACE_NAME:
		return type_if(!*rest && can_be_named(source, binding.payload), SELECTOR_TEXT);
	case PLACE_ENTRY:
		return selector_type_in(selector->inner, source);
	case PLACE_BODY:
		if (source->member_schema)
			return type_in_schema(source->member_schema, NULL, selector->keys.items);
		return type_if(is_member(&binding, source, *rest), SELECTOR_MEMBER);
	case PLACE_WALL:
		return type_if(!*rest && (HAS_SAMPLED(attr, TIME) || attr_counts(attr)),
			       SELECTOR_TEXT);
	case PLACE_CGROUP_PATH:
		return type_if(!*rest && HAS_SAMPLED(attr, CGROUP), SELECTOR_TEXT);
	default:
		return type_if(!*rest, SELECTOR_TEXT);
	}
}
