#include "lib/trace/format.h"

#include <string.h>

#include "lib/base/number.h"
#include "lib/json/jsonw.h"
#include "lib/trace/shape.h"

/* No real event has even a hundred fields. */
#define FIELD_LIMIT 1024

/* What follows @key at the start of @line, or null. */
static char *after(char *line, const char *key)
{
	return strncmp(line, key, strlen(key)) ? NULL : text_trim(line + strlen(key));
}

/* Where the brackets that end @declaration begin. A length may hold any expression. */
static size_t find_brackets(const char *declaration)
{
	size_t end = strlen(declaration);

	for (size_t open = 0; end && (open || declaration[end - 1] == ']'); end--)
		open += (declaration[end - 1] == ']') - (declaration[end - 1] == '[');
	return end;
}

/* "char comm[16]" is the field "comm" of type "char[16]". */
static bool split_declaration(char *declaration, struct trace_field *field)
{
	size_t brackets = find_brackets(declaration), end = brackets, start;

	while (end && declaration[end - 1] == ' ')
		end--;
	for (start = end; start && !strchr(" \t*]", declaration[start - 1]);)
		start--;
	if (start == end)
		return false;

	field->name = mem_strndup(declaration + start, end - start);
	for (char *c = field->name; *c; c++)
		if ((u8)*c < ' ' || (u8)*c > '~' || *c == '"' || *c == '\\')
			*c = '_';
	declaration[start] = '\0';
	field->type = mem_printf("%s%s", text_trim(declaration), declaration + brackets);
	return true;
}

/* Takes "KEY:NUMBER;" off the front of *@rest. */
static bool take_number(char **rest, const char *key, u32 *value)
{
	char *digits = *rest ? after(text_trim(strsep(rest, ";")), key) : NULL;
	u64 number;

	if (!digits || !number_parse(digits, &number) || number > INT32_MAX)
		return false;
	*value = number;
	return true;
}

static struct error *parse_field(struct trace_format *format, char *rest)
{
	if (format->field_count == FIELD_LIMIT)
		return error_new(ERROR_DATA, "more than %d fields", FIELD_LIMIT);

	struct trace_field *field = MEM_PUSH(format->fields, format->field_count);
	u32 is_signed = 0;

	if (!split_declaration(text_trim(strsep(&rest, ";")), field))
		return error_new(ERROR_DATA, "a field has no name");
	if (!take_number(&rest, "offset:", &field->offset) ||
	    !take_number(&rest, "size:", &field->size))
		return error_new(ERROR_DATA, "field \"%s\" has no valid offset and size",
				 field->name);
	take_number(&rest, "signed:", &is_signed);
	field->is_signed = is_signed;
	field->is_common = !strncmp(field->name, "common_", strlen("common_")) ||
			   !strcmp(field->name, "__syscall_nr");
	return NULL;
}

static struct error *parse_line(struct trace_format *format, char *line)
{
	char *value;

	if ((value = after(line, "field:")))
		return parse_field(format, value);
	if ((value = after(line, "ID:")) && !number_parse(value, &format->id))
		return error_new(ERROR_DATA, "the ID is not a number");
	if (!format->name && (value = after(line, "name:")))
		format->name = mem_strdup(value);
	return NULL;
}

static struct error *parse_lines(struct trace_format *format, const char *text)
{
	static const char print_key[] = "\nprint fmt:";
	AUTO_FREE char *copy = mem_strdup(text);
	char *rest = copy, *print = strstr(copy, print_key);

	/* "print fmt" runs to the end of the file, and may have newlines in it. */
	format->print_fmt = mem_strdup(print ? text_trim(print + strlen(print_key)) : "");
	if (print)
		*print = '\0';

	for (size_t number = 1; rest; number++) {
		struct error *err = parse_line(format, text_trim(strsep(&rest, "\n")));

		if (err)
			return error_context(err, "line %zu", number);
	}
	return format->name ? NULL : error_new(ERROR_DATA, "it has no \"name:\" line");
}

/* Takes the first of NAME, NAME_2, NAME_3, ... that is not in the set @taken. */
static char *claim_key(json_t *taken, const char *name, const char *suffix)
{
	char *key = mem_printf("%s%s", name, suffix);

	for (unsigned int n = 2; json_object_get(taken, key); n++) {
		free(key);
		key = mem_printf("%s%s_%u", name, suffix, n);
	}
	json_object_set_new(taken, key, json_null());
	return key;
}

/* Gives a unique JSON key to each field that repeats a name, and to each text's ->hex_name. */
static void make_keys_unique(struct trace_format *format)
{
	AUTO_JSON json_t *taken = json_object();

	for (size_t i = format->field_count; i--;)
		json_object_set_new(taken, format->fields[i].name, json_integer(i));

	for (size_t i = 0; i < format->field_count; i++) {
		struct trace_field *field = &format->fields[i];

		if ((size_t)json_integer_value(json_object_get(taken, field->name)) != i) {
			AUTO_FREE char *repeated = field->name;

			field->name = claim_key(taken, repeated, "");
		}
		if (field->kind == FIELD_TEXT || field->kind == FIELD_TEXTS)
			field->hex_name = claim_key(taken, field->name, "_hex");
	}
}

struct error *trace_format_parse(const char *system, const char *text, const struct arch *arch,
				 struct trace_format **out)
{
	AUTO_TRACE_FORMAT struct trace_format *format = mem_alloc(sizeof(*format));
	struct error *err = parse_lines(format, text);

	*out = NULL;
	if (err)
		return error_hint(error_context(err, "damaged format file"),
				  "copy it again with cat: tracefs gives its files a size of 0");
	format->system = mem_strdup(system);
	format->text = mem_strdup(text);
	shape_settle(format, arch);
	make_keys_unique(format);
	*out = TAKE(format);
	return NULL;
}

void trace_format_free(struct trace_format *format)
{
	if (!format)
		return;
	for (size_t i = 0; i < format->field_count; i++) {
		free(format->fields[i].name);
		free(format->fields[i].type);
		free(format->fields[i].hex_name);
	}
	free(format->fields);
	free(format->system);
	free(format->name);
	free(format->text);
	free(format->print_fmt);
	free(format);
}

const struct trace_field *trace_format_field(const struct trace_format *format, const char *name)
{
	for (size_t i = 0; i < format->field_count; i++)
		if (!strcmp(format->fields[i].name, name))
			return &format->fields[i];
	return NULL;
}
