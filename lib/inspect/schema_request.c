#include <ctype.h>

#include "lib/abi/fields.h"
#include "lib/inspect/schema.h"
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

/* Patterns have no flag for case, so each letter becomes a class. */
static void add_caseless(char **pattern, const char *word, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (isalpha((u8)word[i]))
			mem_append(pattern, "[%c%c]", toupper((u8)word[i]), tolower((u8)word[i]));
		else
			mem_append(pattern, word[i] == '_' ? "[_-]" : "%c", word[i]);
	}
}

/* A number, or a constant with as much of its prefix as the writer cares for. */
static char *constant_pattern(const struct names *names)
{
	char *pattern = mem_strdup(" *(-?" NUMBER_PATTERN "|");

	for (const char *word = names->prefix; *word; word = strchr(word, '_') + 1) {
		mem_append(&pattern, "(");
		add_caseless(&pattern, word, strcspn(word, "_") + 1);
		mem_append(&pattern, ")?");
	}
	for (size_t i = 0; i < names->count; i++) {
		const char *name = names->items[i].name + strlen(names->prefix);

		mem_append(&pattern, i ? "|" : "(");
		add_caseless(&pattern, name, strlen(name));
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

static json_t *option_schema(const struct option_row *row)
{
	AUTO_FREE char *choices = NULL;

	switch (row->kind) {
	case OPTION_FLAG:
		return schema_ref("bit");
	case OPTION_COUNT:
	case OPTION_PAGES:
		return schema_ref("integer");
	case OPTION_IDS:
		return schema_ref("ids");
	case OPTION_CHOICE:
		add_caseless(&choices, row->argument, strlen(row->argument));
		return json_pack("{ss so}", "type", "string", "pattern",
				 json_sprintf("^(%s)$", choices));
	case OPTION_PATH:
		return schema_literal("{'type': 'string', 'minLength': 1}");
	case OPTION_PATHS:
		return schema_literal("{'type': ['string', 'array'], 'items': {'type': 'string'}}");
	case OPTION_TAGS:
		return schema_literal("{'type': 'object'}");
	case OPTION_COMMAND:
		return schema_literal("{'type': 'array', 'minItems': 1, 'items': {'type': "
				      "['string', 'integer']}}");
	default:
		return schema_ref("quantity");
	}
}

static json_t *event_key_schema(const char *key)
{
	if (options_find_key(key))
		return option_schema(options_find_key(key));
	if (!strcmp(key, "attr"))
		return schema_ref("attr");
	if (!strcmp(key, "fallback"))
		return schema_ref("event");
	return strcmp(key, "enable") ? schema_literal("{'type': 'string'}") : schema_ref("bit");
}

/* An object with the event keys and any @others. */
static json_t *event_object(const json_t *others)
{
	json_t *properties = json_object(), *schema = schema_object(properties, NULL);

	for (size_t i = 0; i < event_key_count; i++)
		json_object_set_new(
			properties, event_keys[i].name,
			schema_describe(event_key_schema(event_keys[i].name), event_keys[i].doc));
	json_object_update(properties, (json_t *)others);
	json_object_set_new(schema, "anyOf",
			    schema_literal("[{'required': ['event']}, {'required': ['attr']}]"));
	return schema;
}

static json_t *run_keys(void)
{
	json_t *properties = json_object();

	for (const struct option_row *row = option_rows; row < option_rows + option_row_count;
	     row++)
		if (row->key)
			json_object_set_new(properties, row->key,
					    schema_describe(option_schema(row), row->doc));
	return properties;
}

json_t *schema_request(json_t *extra)
{
	json_t *defs = schema_literal(plain_defs), *top = run_keys(), *forms = json_array();

	json_object_set_new(defs, "attr", attr_schema());
	json_object_set_new(defs, "event",
			    json_pack("{s[{ss}oo]}", "anyOf", "type", "string", event_object(NULL),
				      schema_ref("attr")));
	json_object_set_new(top, "$schema",
			    schema_describe(schema_literal("{'type': 'string'}"),
					    "This schema's place, for an editor; ignored."));
	json_object_update(top, extra);
	json_array_append_new(forms, event_object(top));
	json_object_set_new(top, "events", schema_array(schema_ref("event")));
	json_array_append_new(forms, schema_object(top, "['events']"));
	if (!extra) {
		json_array_append_new(forms, schema_ref("event"));
		json_array_append_new(forms, schema_array(schema_ref("event")));
	}

	json_t *schema = json_pack("{so so}", "anyOf", forms, "$defs", defs);

	if (extra)
		json_object_set_new(schema, "required", schema_literal("['expect']"));
	json_decref(extra);
	return schema;
}
