#include "lib/inspect/schema_request.h"

#include "lib/abi/fields.h"
#include "request.h"

#define NUMBER_PATTERN "[0-9]+|0[xX][0-9a-fA-F]+"

static const char plain_defs[] =
	"{'integer': {'type': ['integer', 'string'], 'minimum': 0, 'maximum': 9007199254740992,"
	"  'pattern': '^ *(" NUMBER_PATTERN ") *$'},"
	" 'bit': {'enum': [true, false, 0, 1, '0', '1', 'true', 'false']},"
	" 'quantity': {'type': ['number', 'string'], 'minimum': 0,"
	"  'pattern': '^ *[0-9.][0-9.eE+-]* *[a-zA-Z]* *$'},"
	" 'id': {'type': ['integer', 'string'], 'minimum': -1, 'pattern': '^[0-9a-fA-FxX, -]+$'},"
	" 'ids': {'anyOf': [{'$ref': '#/$defs/id'},"
	"  {'type': 'array', 'minItems': 1, 'items': {'$ref': '#/$defs/id'}}]}}";

/* A regex for a number, or for one of @names with any of its prefix's words left out. */
static char *constant_pattern(const struct names *names)
{
	char *pattern = mem_strdup(" *(-?" NUMBER_PATTERN "|");

	for (const char *word = names->prefix; *word; word = strchr(word, '_') + 1) {
		mem_append(&pattern, "(");
		keys_add_caseless(&pattern, word, strcspn(word, "_") + 1);
		mem_append(&pattern, ")?");
	}
	for (size_t i = 0; i < names->count; i++) {
		const char *name = names->items[i].name + strlen(names->prefix);

		mem_append(&pattern, i ? "|" : "(");
		keys_add_caseless(&pattern, name, strlen(name));
	}
	mem_append(&pattern, ")) *");
	return pattern;
}

static json_t *examples_of(const struct names *names)
{
	json_t *examples = json_array();

	for (size_t i = 0; i < names->count; i++)
		json_array_append_new(examples, json_string(names->items[i].name));
	return examples;
}

static json_t *named_value(const struct attr_field *field)
{
	json_t *schema = json_pack("{s[ss] si sI}", "type", "integer", "string", "minimum",
				   field->kind == ATTR_CONSTANT ? INT32_MIN : 0, "maximum",
				   (s64)min_u64(low_bits(field->width), NUMBER_EXACT_MAX));

	if (!field->names)
		return schema;
	json_object_set_new(schema, "examples", examples_of(field->names));

	/* A type may also be any PMU of the machine. */
	if (field->kind != ATTR_TYPE) {
		AUTO_FREE char *one = constant_pattern(field->names);

		json_object_set_new(
			schema, "pattern",
			json_sprintf(field->kind == ATTR_MASK ? "^(%s([|,]|$))*$" : "^%s$", one));
	}
	return schema;
}

static json_t *field_schema(const struct attr_field *field)
{
	json_t *one;

	if (field->kind == ATTR_BIT)
		return schema_ref("bit");
	if ((field->kind == ATTR_UINT || field->kind == ATTR_HEX) && !field->names) {
		one = schema_ref("integer");
		if (field->width < 53)
			json_object_set_new(one, "maximum",
					    json_integer((s64)low_bits(field->width)));
		return one;
	}
	one = named_value(field);
	if (field->kind != ATTR_MASK && field->kind != ATTR_REGS)
		return one;
	return json_pack("{s[oo]}", "anyOf", one, schema_array(json_deep_copy(one)));
}

static json_t *attr_schema(void)
{
	json_t *properties = json_object(), *unions = json_object();

	for (const struct attr_field *f = attr_fields; f < attr_fields + attr_field_count; f++) {
		json_t *rivals = json_object();

		json_object_set_new(properties, f->name, schema_describe(field_schema(f), f->doc));
		for (const struct attr_field *g = f + 1; g < attr_fields + attr_field_count; g++)
			if (g->bit < f->bit + f->width)
				json_object_set_new(rivals, g->name, json_false());
		if (json_object_size(rivals))
			json_object_set_new(unions, f->name,
					    json_pack("{sO}", "properties", rivals));
		json_decref(rivals);
	}

	json_t *schema = schema_object(properties, NULL);

	json_object_set_new(schema, "dependentSchemas", unions);
	return schema;
}

/* A check has expectations of its own, or a step that has one. */
static const char expects_something[] =
	"[{'anyOf': [{'required': ['expect']}, {'required': ['steps'], "
	"'properties': {'steps': {'contains': {'anyOf': [{'required': ['expect']}, "
	"{'required': ['steps']}, {'required': ['handler']}]}}}}]}]";

/* An object with the event keys and any @others. */
static json_t *event_object(const json_t *others)
{
	json_t *properties = keys_schema(event_keys), *schema = schema_object(properties, NULL);

	json_object_update(properties, (json_t *)others);
	json_object_set_new(schema, "anyOf",
			    schema_literal("[{'required': ['event']}, {'required': ['attr']}]"));
	/* At the top of a request, the matrix may supply the event. */
	if (others)
		json_array_append_new(json_object_get(schema, "anyOf"),
				      schema_literal("{'required': ['matrix']}"));
	return schema;
}

json_t *schema_request(json_t *extra)
{
	json_t *defs = schema_literal(plain_defs), *top = keys_schema(option_keys),
	       *forms = json_array();

	json_object_set_new(defs, "attr", attr_schema());
	json_object_set_new(defs, "step", steps_schema());
	json_object_set_new(defs, "event",
			    json_pack("{s[{ss}oo]}", "anyOf", "type", "string", event_object(NULL),
				      schema_ref("attr")));
	json_object_set_new(top, "$schema",
			    schema_describe(schema_literal("{'type': 'string'}"),
					    "This schema's place, for an editor; ignored."));
	json_object_update(top, extra);
	json_array_append_new(forms, event_object(top));
	json_array_append_new(forms, schema_object(json_deep_copy(top), "['pair']"));
	json_object_set_new(top, "events", schema_array(schema_ref("event")));
	json_array_append_new(forms, schema_object(top, "['events']"));
	if (!extra) {
		json_array_append_new(forms, schema_ref("event"));
		json_array_append_new(forms, schema_array(schema_ref("event")));
	}

	json_t *schema = json_pack("{so so}", "anyOf", forms, "$defs", defs);

	if (extra)
		json_object_set_new(schema, "allOf", schema_literal(expects_something));
	json_decref(extra);
	return schema;
}
