#include "lib/trace/constants.h"

#include "lib/base/number.h"
#include "lib/trace/field.h"
#include "lib/trace/notation.h"
#include "lib/trace/string_arg.h"

/* Every errno is below this, including kernel-internal ones such as ERESTARTSYS. */
#define ERRNO_LIMIT 1024

const struct constant *constants_find(const struct constants *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++)
		if (!strcmp(list->items[i].name, name))
			return &list->items[i];

	/* ENOTSUP and EWOULDBLOCK are aliases, which --names never prints. */
	if (!strcmp(name, "ENOTSUP"))
		return constants_find(list, "EOPNOTSUPP");
	return strcmp(name, "EWOULDBLOCK") ? NULL : constants_find(list, "EAGAIN");
}

void constants_add(struct constants *list, const char *name, u64 value)
{
	AUTO_FREE char *copy = mem_strdup(name);
	size_t length = strlen(copy);

	/* Some formats print flags as "NAME|", with the separator in the name. */
	if (length && copy[length - 1] == '|')
		copy[length - 1] = '\0';
	name = text_trim(copy);
	if (*name && !constants_find(list, name))
		*MEM_PUSH(list->items, list->count) = (struct constant){ mem_strdup(name), value };
}

/* Turns *@value, a result of @expr, into the value of the field that gives that result. */
static bool solve(const struct expr *expr, u64 *value)
{
	if (expr->kind == EXPR_SWAP)
		*value = __builtin_bswap64(*value) >> (64 - 8 * expr->width);
	if (expr->kind == EXPR_CAST || expr->kind == EXPR_SWAP)
		return solve(expr->args[0], value);
	if (expr->kind == EXPR_CHOICE)
		return solve(expr->args[expr->args[1]->kind == EXPR_NUMBER ? 2 : 1], value);
	if (expr->kind != EXPR_OPERATOR)
		return expr->kind == EXPR_FIELD;
	if (expr->count == 1) {
		*value = -*value;
		return expr->op == '-' && solve(expr->args[0], value);
	}
	if (expr->args[1]->kind != EXPR_NUMBER)
		return false;

	u64 operand = expr->args[1]->number;

	if (expr->op == EXPR_OP('>', '>') && operand < 64)
		*value <<= operand;
	else if (expr->op == '+' || expr->op == '-')
		*value += expr->op == '-' ? operand : -operand;
	else if (expr->op != '&')
		return false;
	return solve(expr->args[0], value);
}

/* Adds @name for the value of @field that makes @expr come out as @result. */
static void add_solved(struct constants *list, const char *name, const struct expr *expr,
		       u64 result, const struct trace_field *field)
{
	if (solve(expr, &result))
		constants_add(list, name, field_extend(result, field->width, field->has_sign));
}

/* Adds the strings of "CONDITION ? A : B", except one that many values of @field lead to. */
static void add_choice(struct constants *list, const struct expr *choice,
		       const struct trace_field *field)
{
	const struct expr *test = expr_bare(choice->args[0]);
	const struct expr *if_set = choice->args[1], *if_clear = choice->args[2];
	bool is_operator = test->kind == EXPR_OPERATOR;
	bool has_number = is_operator && test->count == 2 && test->args[1]->kind == EXPR_NUMBER;
	u64 number = has_number ? test->args[1]->number : 0;

	if (is_operator && (test->op == '!' || test->op == EXPR_OP('=', '=')) &&
	    (has_number || test->count == 1)) {
		if (if_set->kind == EXPR_STRING)
			add_solved(list, if_set->text, test->args[0], number, field);
		return;
	}
	if (if_clear->kind == EXPR_STRING && has_number && test->op == EXPR_OP('!', '='))
		add_solved(list, if_clear->text, test->args[0], number, field);
	else if (if_clear->kind == EXPR_STRING)
		add_solved(list, if_clear->text, test, 0, field);
	if (if_set->kind != EXPR_STRING)
		return;
	if (has_number && test->op == '&' && __builtin_popcountll(number) == 1) {
		add_solved(list, if_set->text, test, number, field);
		list->are_bits = true;
	} else if (field->kind == FIELD_BOOLEAN) {
		add_solved(list, if_set->text, test, 1, field);
	}
}

void constants_add_string_arg(struct constants *list, const struct expr *arg,
			      const struct trace_field *field)
{
	if (!field_is_scalar(field))
		return;
	if (arg->kind == EXPR_CHOICE) {
		add_choice(list, arg, field);
		constants_add_string_arg(list, arg->args[1], field);
		constants_add_string_arg(list, arg->args[2], field);
	}
	if (arg->kind != EXPR_CALL)
		return;
	list->are_bits |= expr_is_call(arg, "__print_flags");
	for (size_t i = 1; i < arg->count; i++) {
		const struct expr *row = arg->args[i];

		if (string_arg_is_row(row))
			add_solved(list, row->args[1]->text, arg->args[0], row->args[0]->number,
				   field);
	}
}

void constants_add_errnos(struct constants *list)
{
	for (int code = 1; code < ERRNO_LIMIT; code++)
		constants_add(list, error_code_find(code) ?: "", -(u64)code);
}

void constants_add_open_flags(struct constants *list, const struct arch *arch)
{
	const char *name;
	u32 mask;

	list->are_bits = true;
	constants_add(list, "O_RDONLY", 0);
	for (size_t i = 0; (name = notation_open_flag(arch, i, &mask)); i++)
		constants_add(list, name, mask);
}

void constants_add_indexed(struct constants *list, const struct strings *names)
{
	for (size_t i = 0; i < names->count; i++)
		constants_add(list, names->items[i], i);
}

void constants_free(struct constants *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i].name);
	free(list->items);
}
