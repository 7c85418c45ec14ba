#include "lib/probe/type.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/number.h"
#include "lib/base/suggest.h"
#include "lib/probe/fetch.h"
#include "lib/trace/c_type.h"
#include "lib/trace/field.h"

/* ARRAY_MAX is the kernel's limit. */
#define ARRAY_MAX 64
#define ARGV_DEFAULT 32
#define ENUM_CONSTANTS_MAX 512

/* How much of a text that has a length is fetched. */
#define COUNTED_TEXT_MAX 256

#define STRING "__data_loc char[]"

/* A read of address -1 always faults, and a faulted string prints as null. */
#define NULL_FETCH "+0(\\-1):ustring"

struct fetch_type {
	const char *name;
	const char *stored_as; /* the type to give the kernel instead, or null */
	const char *declaration, *conversion;
	u32 size;
	bool reads_memory; /* a value such as a register is then the data's address */
};

static const struct fetch_type types[] = {
	{ "u8", NULL, "u8", "%u", 1 },
	{ "u16", NULL, "u16", "%u", 2 },
	{ "u32", NULL, "u32", "%u", 4 },
	{ "u64", NULL, "u64", "%llu", 8 },
	{ "s8", NULL, "s8", "%hhd", 1 },
	{ "s16", NULL, "s16", "%hd", 2 },
	{ "s32", NULL, "s32", "%d", 4 },
	{ "s64", NULL, "s64", "%lld", 8 },
	{ "x8", NULL, "u8", "0x%x", 1 },
	{ "x16", NULL, "u16", "0x%x", 2 },
	{ "x32", NULL, "u32", "0x%x", 4 },
	{ "x64", NULL, "void *", "%p", 8 },
	{ "char", "u8", "char", "%u", 1 },
	{ "symbol", "x64", "void *", "%pS", 8 },
	{ "string", NULL, STRING, "%s", FIELD_LOC_SIZE, true },
	{ "ustring", NULL, STRING, "%s", FIELD_LOC_SIZE, true },
	{ "argv", "string", "__data_loc argv char[]", "%s", FIELD_LOC_SIZE, true },
	{ "symstr", NULL, STRING, "%s", FIELD_LOC_SIZE },
	{ "%pd", NULL, STRING, "%s", FIELD_LOC_SIZE },
	{ "%pD", NULL, STRING, "%s", FIELD_LOC_SIZE },
};

static const struct fetch_type *find_type(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (!strcmp(types[i].name, name))
			return &types[i];
	return NULL;
}

/* Null unless @size is 1, 2, 4 or 8. */
static const struct fetch_type *integer_type(char letter, u64 size)
{
	AUTO_FREE char *name = mem_printf("%c%llu", letter, 8 * size);

	return size <= 8 ? find_type(name) : NULL;
}

static struct error *unknown_type(const char *name)
{
	struct suggestion nearest = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		suggest_offer(&nearest, types[i].name);
	suggest_offer_as(&nearest, "str", "string");
	suggest_offer_as(&nearest, "int", "s32");
	return suggest_hint(
		&nearest, error_new(ERROR_REQUEST, "there is no type \"%s\"", name),
		"there are u8 to u64, s8 to s64, x8 to x64, char, string, argv, symbol, "
		"bWIDTH@OFFSET/32, and TYPE[N]");
}

static struct type_shape shape_of(const struct probe_scope *scope, u64 type)
{
	return type ? prototype_shape(&scope->signature.prototype, type) : (struct type_shape){ 0 };
}

static void store(const struct probe_scope *scope, struct probe_value value,
		  const struct fetch_type *type, u64 count, struct probe_arg *arg)
{
	bool is_text = !strncmp(value.text, "\\\"", 2) || !strcmp(value.text, "$comm");
	bool is_here = value.is_reference || (is_text && !value.in_memory) ||
		       shape_of(scope, value.type).class == TYPE_ARRAY;
	AUTO_FREE char *brackets = count ? mem_printf("[%llu]", count) : mem_strdup("");

	if ((type->reads_memory || count) && !is_here)
		value = fetch_through(&value, 0);
	arg->fetch = fetch_spell(&value);
	arg->type = mem_printf("%s%s", type->declaration, brackets);
	arg->conversion = count ? NULL : mem_strdup(type->conversion);
	arg->size = arg->width = type->size * (count ? count : 1);
	arg->is_signed = type->name[0] == 's' && isdigit((u8)type->name[1]);
	if (!value.bit_size || count || !isdigit((u8)type->name[1])) {
		mem_append(&arg->fetch, ":%s%s", type->stored_as ? type->stored_as : type->name,
			   brackets);
		return;
	}

	/* The kernel shifts a bit field to the low end of the integer that it was read through. */
	for (arg->size = 1; 8 * arg->size < value.bit_offset + value.bit_size;)
		arg->size *= 2;
	arg->width = min_u64(arg->width, arg->size);
	arg->is_signed &= value.bit_size == 8 * arg->width;
	mem_append(&arg->fetch, ":b%u@%u/%u", value.bit_size, value.bit_offset, 8 * arg->size);
}

/* "bWIDTH@OFFSET/CONTAINER" */
static struct error *apply_bits(const struct probe_value *value, char *text, struct probe_arg *arg)
{
	const struct fetch_type *container = NULL;
	const char *width = strsep(&text, "@") + 1, *offset = strsep(&text, "/");
	u64 bits, shift, size;

	if (text && number_parse(text, &size) && !(size % 8))
		container = integer_type('u', size / 8);
	if (!container || !number_parse(width, &bits) || !number_parse(offset, &shift) || !bits ||
	    bits > size || shift > size - bits)
		return error_hint(error_new(ERROR_REQUEST, "the bits do not lie in an integer"),
				  "write bWIDTH@OFFSET/SIZE, with a size of 8, 16, 32 or 64");
	arg->fetch = fetch_spell(value);
	mem_append(&arg->fetch, ":b%llu@%llu/%llu", bits, shift, size);
	arg->type = mem_strdup(container->declaration);
	arg->conversion = mem_strdup(container->conversion);
	arg->size = arg->width = container->size;
	return NULL;
}

static struct error *apply_written(const struct probe_scope *scope, const struct probe_value *value,
				   const char *written, struct probe_arg *arg)
{
	AUTO_FREE char *name = mem_strdup(written);
	char *length = name;
	u64 count = 0;

	if (name[0] == 'b' && isdigit((u8)name[1]))
		return apply_bits(value, name, arg);

	const struct fetch_type *type = find_type(strsep(&length, "["));
	const char *digits = strsep(&length, "]");

	if (!type)
		return unknown_type(name);
	if (digits &&
	    (!length || *length || !number_parse(digits, &count) || !count || count > ARRAY_MAX))
		return error_hint(
			error_new(ERROR_REQUEST, "an array has 1 to %d elements", ARRAY_MAX),
			"write %s[N]", name);
	store(scope, *value, type, count || strcmp(name, "argv") ? count : ARGV_DEFAULT, arg);
	return NULL;
}

static void add_constant(const struct type_member *constant, void *context)
{
	struct strings *rows = context;

	if (rows->count < ENUM_CONSTANTS_MAX && !constant->name[c_word_length(constant->name)])
		strings_add(rows, mem_printf("{ %lld, \"%s\" }", constant->value, constant->name));
}

/*
 * Declares @arg with the type's name from the source, unless that name has characters that would
 * mislead a reader of format files. An enum also gets its table of constants.
 */
static void declare_as_in_source(const struct probe_scope *scope, u64 type, struct probe_arg *arg)
{
	const struct prototype *prototype = &scope->signature.prototype;
	enum type_class class = shape_of(scope, type).class;
	AUTO_FREE char *name = prototype->reader->name(prototype->data, type);
	AUTO_STRINGS struct strings rows = { 0 };
	bool is_plain = *name && !strstr(name, "_loc");

	for (const char *c = name; *c; c++)
		is_plain &= isalnum((u8)*c) || strchr("_ :&<>,.()", *c) ||
			    (*c == '*' && class == TYPE_POINTER);
	if (class == TYPE_BOOL || (is_plain && class != TYPE_STRUCT && class != TYPE_FLOAT)) {
		free(arg->type);
		arg->type = class == TYPE_BOOL ? mem_strdup("bool") : TAKE(name);
	}
	if (class == TYPE_ENUM)
		prototype->reader->members(prototype->data, type, add_constant, &rows);
	if (rows.count)
		arg->table = strings_join(&rows, ", ");
}

/* The kernel takes an array only from memory, so an array in a register is stored as an integer. */
static void store_register_as_array(const struct probe_value *value, struct probe_arg *arg)
{
	for (arg->size = 1; 8 * arg->size < value->bit_offset + 8 * arg->width;)
		arg->size *= 2;
	free(arg->fetch);
	arg->fetch = mem_printf("%s:b%u@%u/%u", value->text, 8 * arg->width, value->bit_offset,
				8 * arg->size);
}

static struct error *apply_array(const struct probe_scope *scope, const struct probe_value *value,
				 struct type_shape array, struct probe_arg *arg)
{
	struct type_shape element = shape_of(scope, array.target);
	const struct fetch_type *type = integer_type(element.class == TYPE_POINTER ? 'x'
						     : element.is_signed	   ? 's'
										   : 'u',
						     element.size);

	if (element.class == TYPE_CHAR && value->in_memory) {
		/*
		 * A full char array has no NUL, so fetch it as an array if the kernel's limit
		 * allows.
		 */
		bool fits = array.size && array.size <= ARRAY_MAX;

		store(scope, *value, find_type(fits ? "char" : "string"), fits ? array.size : 0,
		      arg);
		return NULL;
	}
	if (!type || element.class >= TYPE_ARRAY || element.class == TYPE_FLOAT || !array.size ||
	    !element.size || array.size / element.size > ARRAY_MAX)
		return error_hint(error_new(ERROR_REQUEST, "the array cannot be fetched whole"),
				  "name an element, or give a type such as :u32[8]");
	if (element.class == TYPE_CHAR)
		type = find_type("char");
	store(scope, *value, type, array.size / element.size, arg);
	if (!value->in_memory)
		store_register_as_array(value, arg);
	return NULL;
}

static void warn_of_form(const struct probe_scope *scope, const struct probe_arg *arg,
			 const char *form, const char *hint)
{
	probe_warn(scope->warnings, error_hint(error_new(ERROR_NONE, "%s of %s is %s", arg->name,
							 scope->function, form),
					       "%s", hint));
}

static struct error *apply_declared(const struct probe_scope *scope,
				    const struct probe_value *value, struct probe_arg *arg)
{
	struct type_shape shape = shape_of(scope, value->type);

	if (!value->type)
		shape = (struct type_shape){ value->is_float ? TYPE_FLOAT : TYPE_INTEGER,
					     value->size, value->is_signed };
	if (shape.class == TYPE_ARRAY)
		return apply_array(scope, value, shape, arg);

	bool is_bits = shape.class == TYPE_POINTER || shape.class == TYPE_FLOAT;
	const struct fetch_type *type = integer_type(is_bits	       ? 'x'
						     : shape.is_signed ? 's'
								       : 'u',
						     shape.size);

	if (!type)
		return error_hint(error_new(ERROR_REQUEST, "a value of %llu bytes is not a number",
					    shape.size),
				  "name one of its members, or give a type");
	store(scope, *value, type, 0, arg);
	if (value->type)
		declare_as_in_source(scope, value->type, arg);
	if (shape.class == TYPE_FLOAT)
		warn_of_form(scope, arg, "a floating-point number, and is given as its bits",
			     "read them as IEEE 754");
	else if (type->name[0] == 's' && !arg->is_signed)
		warn_of_form(scope, arg, "a signed bit field, and is given as an unsigned number",
			     "give it a type, such as :u32, to accept that");
	return NULL;
}

struct error *probe_type_apply(const struct probe_scope *scope, const struct probe_value *value,
			       const char *type, struct probe_arg *arg)
{
	if (type)
		return apply_written(scope, value, type, arg);
	if (value->type || value->size)
		return apply_declared(scope, value, arg);
	if (!value->in_memory &&
	    (!strcmp(value->text, "$comm") || !strncmp(value->text, "\\\"", 2)))
		return apply_written(scope, value, "string", arg);
	return apply_written(scope, value, "x64", arg);
}

/*
 * The text has no NUL, so the kernel's "string" would read on through its neighbours, up to 4 KiB.
 * A fixed number of words is fetched instead, and cut to the length when it is printed.
 */
void probe_type_counted(const struct probe_value *pointer, struct probe_arg *arg)
{
	struct probe_value text = fetch_through(pointer, 0);

	arg->fetch = fetch_spell(&text);
	mem_append(&arg->fetch, ":u64[%d]", COUNTED_TEXT_MAX / 8);
	arg->type = mem_printf(FIELD_COUNTED_TYPE "[%d]", COUNTED_TEXT_MAX);
	arg->size = arg->width = COUNTED_TEXT_MAX;
}

size_t probe_type_strings(const struct probe_arg *arg)
{
	const char *type = strrchr(arg->fetch, ':');
	bool is_string = !strncmp(type, ":string", 7) || !strncmp(type, ":ustring", 8);

	if (!is_string || !strcmp(arg->fetch, NULL_FETCH) || !strncmp(arg->fetch, "$comm", 5) ||
	    !strncmp(arg->fetch, "\\\"", 2))
		return 0;
	return arg->size / FIELD_LOC_SIZE;
}

void probe_type_whole(struct probe_arg *arg)
{
	arg->name = mem_strdup(FIELD_WHOLE_NAME);
	arg->fetch = mem_strdup("$comm:string");
	arg->type = mem_strdup("bool");
	arg->size = arg->width = FIELD_LOC_SIZE;
}

void probe_type_null(struct probe_arg *arg)
{
	arg->fetch = mem_strdup(NULL_FETCH);
	arg->type = mem_strdup(STRING);
	arg->conversion = mem_strdup("%s");
	arg->size = arg->width = FIELD_LOC_SIZE;
}
