/* A field's offset and size are trusted over its declaration. What is not understood is bytes. */
#include "lib/trace/shape.h"

#include "lib/trace/c_type.h"
#include "lib/trace/field.h"
#include "lib/trace/print_fmt.h"

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static bool is_width(u64 size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/* The type of the field, or of its elements. */
static struct c_type base_type(const struct trace_field *field, unsigned int long_size)
{
	return c_type_parse(field->type, strcspn(field->type, "["), long_size);
}

/* An element's size, from the array's size and declared length; 0 if the length is no number. */
static u32 size_by_length(const struct trace_field *field)
{
	const char *bracket = strchr(field->type, '[');
	char *end;
	u64 length = bracket ? strtoull(bracket + 1, &end, 0) : 0;

	return length && !strcmp(end, "]") && !(field->size % length) ? field->size / length : 0;
}

/* A saved format may come from another machine, so trust its long and pointer fields over @arch. */
static unsigned int find_long_size(const struct trace_format *format, const struct arch *arch)
{
	unsigned int guess = arch->long_size;

	for (size_t i = 0; i < format->field_count; i++) {
		const struct trace_field *field = &format->fields[i];
		bool is_array = strchr(field->type, '[');
		u32 size = is_array ? size_by_length(field) : field->size;

		if ((size != 4 && size != 8) || !base_type(field, guess).is_word)
			continue;
		if (!is_array)
			return size;
		guess = size;
	}
	return guess;
}

/* The size of a typedef, from a field of @format that is declared with it; else 0. */
static u32 size_by_example(const struct trace_format *format, const struct trace_field *array)
{
	const char *name =
		array->type + (array->place == FIELD_FIXED ? 0 : strcspn(array->type, " "));

	name += strspn(name, " ");

	size_t length = strcspn(name, "[");

	for (size_t i = 0; i < format->field_count; i++) {
		const struct trace_field *field = &format->fields[i];

		if (!strncmp(field->type, name, length) && !field->type[length])
			return field->size;
	}
	return 0;
}

static void settle_array(const struct trace_format *format, struct trace_field *field,
			 struct c_type type)
{
	u32 width = type.size ?: size_by_length(field) ?: size_by_example(format, field);

	if (type.class == C_CHAR) {
		field->kind = FIELD_TEXT;
	} else if (type.class != C_STRUCT && width > 1 && is_width(width) &&
		   (field->place != FIELD_FIXED || !(field->size % width))) {
		field->kind = type.class == C_POINTER ? FIELD_ADDRESSES : FIELD_NUMBERS;
		field->width = width;
		/* The file's sign is unreliable for the elements of a dynamic array. */
		field->has_sign = type.class == C_UNKNOWN ? field->is_signed : type.is_signed;
	}
}

static void settle_dynamic(const struct trace_format *format, struct trace_field *field,
			   struct c_type type)
{
	if (field->size < FIELD_LOC_SIZE)
		return;
	if (strstr(field->type, "[][")) {
		if (type.class == C_CHAR && starts_with(field->type, "__data_loc"))
			field->kind = FIELD_TEXTS;
		return;
	}
	field->place = starts_with(field->type, "__rel_loc") ? FIELD_REL_LOC : FIELD_DATA_LOC;
	if (strstr(field->type, "cpumask_t"))
		field->kind = FIELD_CPUS;
	else
		settle_array(format, field, type);
}

static void settle_scalar(const struct trace_format *format, struct trace_field *field,
			  struct c_type type)
{
	if (!is_width(field->size) || type.class == C_STRUCT)
		return;
	field->width = field->size;
	if (type.class == C_POINTER) {
		field->kind = FIELD_ADDRESS;
	} else if (type.class == C_BOOL) {
		field->kind = FIELD_BOOLEAN;
	} else if (type.size && starts_with(format->name, "sys_enter_")) {
		/*
		 * The kernel stores the argument's whole register, and always says it is unsigned.
		 */
		field->kind = FIELD_NUMBER;
		field->width = min_u64(type.size, field->size);
		field->has_sign = type.is_signed;
	} else {
		field->kind = FIELD_NUMBER;
		field->has_sign = field->is_signed;
	}
}

static void settle_field(const struct trace_format *format, struct trace_field *field)
{
	struct c_type type = base_type(field, format->long_size);

	field->kind = FIELD_BYTES;
	field->width = 1;
	if (starts_with(field->type, "__data_loc") || starts_with(field->type, "__rel_loc")) {
		settle_dynamic(format, field, type);
	} else if (!field->size || strchr(field->type, '[')) {
		if (!field->size && field == &format->fields[format->field_count - 1])
			field->place = FIELD_REST;
		settle_array(format, field, type);
	} else {
		settle_scalar(format, field, type);
	}
}

/* The field that @expr is, or is an element of; else null. */
static struct trace_field *field_of(struct trace_format *format, const struct expr *expr)
{
	expr = expr_bare(expr);
	if (expr->kind == EXPR_INDEX)
		expr = expr_bare(expr->args[0]);
	return expr->kind == EXPR_FIELD ? &format->fields[expr->field - format->fields] : NULL;
}

static void mark_binary(struct trace_field *field)
{
	if (field && field->kind == FIELD_TEXT)
		field->kind = FIELD_BYTES;
}

static void mark_address(struct trace_field *field, bool is_element)
{
	if (!field || field->width < 4 ||
	    field->kind != (is_element ? FIELD_NUMBERS : FIELD_NUMBER))
		return;
	field->kind = is_element ? FIELD_ADDRESSES : FIELD_ADDRESS;
	field->has_sign = false;
}

static void find_dumps(struct trace_format *format, const struct expr *expr)
{
	if (expr_is_call(expr, "__print_hex") || expr_is_call(expr, "__print_array") ||
	    expr_is_call(expr, "__print_dynamic_array"))
		mark_binary(field_of(format, expr->args[0]));
	for (size_t i = 0; i < expr->count; i++)
		find_dumps(format, expr->args[i]);
}

/* Uses "print fmt" to find the integers that are addresses, and the char arrays that are not text.
 */
static void refine(struct trace_format *format)
{
	AUTO_PRINT_FMT struct print_fmt print = { 0 };

	print_fmt_scan(format, &print);
	find_dumps(format, print.list);
	for (size_t i = 0; i < print.count; i++) {
		const struct conversion *shown = &print.conversions[i];
		struct trace_field *field = field_of(format, shown->arg);

		if (conversion_is_pointer(shown))
			mark_address(field, expr_bare(shown->arg)->kind == EXPR_INDEX);
		else if (shown->name[0] == 'p' && strchr("UMmIihb", shown->name[1]))
			mark_binary(field);
	}
}

static void find_length(const struct trace_format *format, struct trace_field *text)
{
	AUTO_FREE char *name = mem_printf("%s" FIELD_LENGTH_SUFFIX, text->name);
	const struct trace_field *length = trace_format_field(format, name);

	if (length && length->size == sizeof(u64))
		text->length_offset = length->offset;
}

/* The upper half of a __data_loc word is the length. */
static void keep_only_length(struct trace_field *field)
{
	field->size = field->width = FIELD_LOC_SIZE / 2;
	field->offset += __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? field->size : 0;
}

static void mark_probe_texts(struct trace_format *format)
{
	u32 next = 0;

	for (size_t i = format->field_count; i--;) {
		struct trace_field *field = &format->fields[i];

		if (field->kind == FIELD_BOOLEAN && field->size == FIELD_LOC_SIZE &&
		    !strcmp(field->name, FIELD_WHOLE_NAME)) {
			next = field->offset;
			keep_only_length(field);
		}
		if (field->kind == FIELD_TEXT && starts_with(field->type, FIELD_COUNTED_TYPE))
			find_length(format, field);
		if (field->kind != FIELD_TEXTS &&
		    (field->kind != FIELD_TEXT || field->place != FIELD_DATA_LOC))
			continue;
		field->may_be_null = true;
		field->ends_at_null = starts_with(field->type, "__data_loc argv ");
		field->next_text = next;
		next = field->offset;
	}
}

void shape_settle(struct trace_format *format, const struct arch *arch)
{
	format->long_size = find_long_size(format, arch);
	for (size_t i = 0; i < format->field_count; i++)
		settle_field(format, &format->fields[i]);
	refine(format);
	if (starts_with(format->system, PROBE_GROUP_PREFIX))
		mark_probe_texts(format);
}
