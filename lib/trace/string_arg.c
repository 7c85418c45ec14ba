#include "lib/trace/string_arg.h"

#include "lib/trace/expr_eval.h"
#include "lib/trace/field.h"
#include "lib/trace/notation.h"

/* The fields that an expression reads. */
struct mentions {
	const struct trace_field *field;
	bool several;
};

struct survey {
	struct mentions tables, conditions;
	bool tests_part;
};

static void mention(struct mentions *seen, const struct trace_field *field)
{
	seen->several |= seen->field && seen->field != field;
	seen->field = field;
}

/* Notes in @seen the fields that @expr reads. False if no payload can give @expr a value. */
static bool survey_integer(const struct expr *expr, struct mentions *seen)
{
	switch (expr->kind) {
	case EXPR_FIELD:
		mention(seen, expr->field);
		return field_is_scalar(expr->field);
	case EXPR_INDEX:
		if (expr->args[0]->kind != EXPR_FIELD)
			return false;
		mention(seen, expr->args[0]->field);
		return expr->args[1]->kind == EXPR_NUMBER;
	case EXPR_CHOICE:
		/* In "found ? status : 0" the field that gets named is status, so ignore the
		 * condition. */
		return survey_integer(expr->args[0], &(struct mentions){ 0 }) &&
		       survey_integer(expr->args[1], seen) && survey_integer(expr->args[2], seen);
	case EXPR_NUMBER:
	case EXPR_CAST:
	case EXPR_SWAP:
	case EXPR_OPERATOR:
		for (size_t i = 0; i < expr->count; i++)
			if (!survey_integer(expr->args[i], seen))
				return false;
		return true;
	default:
		return false;
	}
}

/* Whether @condition looks at a field as a whole: "x", "!x" or "x == 2", but not "x & 2". */
static bool tests_whole(const struct expr *condition)
{
	condition = expr_bare(condition);
	if (condition->kind != EXPR_OPERATOR)
		return condition->kind == EXPR_FIELD;
	return (condition->op == '!' || condition->op == EXPR_OP('=', '=') ||
		condition->op == EXPR_OP('!', '=')) &&
	       tests_whole(condition->args[0]);
}

static bool is_flags(const struct expr *expr)
{
	return expr_is_call(expr, "__print_flags") && expr->count > 1 &&
	       expr->args[1]->kind == EXPR_STRING;
}

bool string_arg_is_row(const struct expr *expr)
{
	return expr->kind == EXPR_LIST && expr->count > 1 && expr->args[0]->kind == EXPR_NUMBER &&
	       expr->args[1]->kind == EXPR_STRING;
}

static bool is_table(const struct expr *expr)
{
	if (!is_flags(expr) && !expr_is_call(expr, "__print_symbolic"))
		return false;
	for (size_t i = 1; i < expr->count; i++)
		if (string_arg_is_row(expr->args[i]))
			return true;
	return false;
}

static bool survey_string_arg(const struct expr *expr, struct survey *survey)
{
	if (is_table(expr))
		return survey_integer(expr->args[0], &survey->tables);
	if (expr->kind != EXPR_CHOICE)
		return expr->kind == EXPR_STRING;
	survey->tests_part |= !tests_whole(expr->args[0]);
	return survey_integer(expr->args[0], &survey->conditions) &&
	       survey_string_arg(expr->args[1], survey) && survey_string_arg(expr->args[2], survey);
}

bool string_arg_examine(const struct expr *expr, struct string_arg_traits *traits)
{
	struct survey survey = { 0 };

	if (!survey_string_arg(expr, &survey))
		return false;

	/* In kvm_exit, the field "isa" picks the table, but "exit_reason" is what gets a name. */
	const struct mentions *about = survey.tables.field ? &survey.tables : &survey.conditions;

	*traits =
		(struct string_arg_traits){ about->field, survey.tables.field, survey.tests_part };
	return about->field && !about->several;
}

static void write_symbol(const struct expr *table, u64 value, u64 type_mask, struct buffer *out)
{
	for (size_t i = 1; i < table->count; i++) {
		const struct expr *row = table->args[i];

		if (string_arg_is_row(row) && (row->args[0]->number & type_mask) == value) {
			buffer_puts(out, row->args[1]->text);
			return;
		}
	}
	notation_hex(value, out);
}

/* As __print_flags(): each row that matches clears its bits. A row with no bits names 0. */
static void write_flags(const struct expr *table, u64 value, u64 type_mask, struct buffer *out)
{
	const char *separator = "";
	u64 left = value;

	for (size_t i = 2; i < table->count; i++) {
		const struct expr *row = table->args[i];
		u64 mask = string_arg_is_row(row) ? row->args[0]->number & type_mask : 0;

		if (!string_arg_is_row(row) ||
		    (mask ? (left & mask) != mask : value || row->args[0]->number))
			continue;
		buffer_puts(out, separator);
		buffer_puts(out, row->args[1]->text);
		separator = table->args[1]->text;
		left &= ~mask;
		if (!left)
			return;
	}
	if (left) {
		buffer_puts(out, separator);
		notation_hex(left, out);
	}
}

bool string_arg_write(const struct expr *expr, struct bytes payload, struct buffer *out)
{
	u64 value;

	if (expr->kind == EXPR_STRING) {
		buffer_puts(out, expr->text);
		return true;
	}
	if (!expr_evaluate(expr->args[0], payload, &value))
		return false;
	if (expr->kind == EXPR_CHOICE)
		return string_arg_write(expr->args[value ? 1 : 2], payload, out);

	/* An int's -1 and an unsigned int's 0xffffffff are the same key. */
	u64 type_mask = low_bits(8 * max_u64(4, expr->args[0]->width));

	if (is_flags(expr))
		write_flags(expr, value & type_mask, type_mask, out);
	else
		write_symbol(expr, value & type_mask, type_mask, out);
	return true;
}
