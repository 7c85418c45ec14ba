#include "lib/trace/expr_eval.h"

#include "lib/trace/field.h"

static bool read_element(const struct trace_field *field, u64 index, struct bytes payload,
			 u64 *value)
{
	struct bytes bytes;

	if (!field_locate(field, payload, &bytes) || index >= bytes.size / field->width)
		return false;
	*value = field_load(field, bytes.data + index * field->width);
	return true;
}

static bool apply_unary(int op, u64 a, u64 *value)
{
	*value = op == '-' ? -a : op == '~' ? ~a : op == '!' ? !a : a;
	return op != '&' && op != '*';
}

static bool divide(const struct expr *expr, u64 a, u64 b, u64 *value)
{
	if (!b || (expr->has_sign && (s64)b == -1))
		return false;
	if (expr->has_sign)
		*value = expr->op == '/' ? (s64)a / (s64)b : (s64)a % (s64)b;
	else
		*value = expr->op == '/' ? a / b : a % b;
	return true;
}

/* Compares @a and @b as strcmp() does, after C's conversion of both to their common type. */
static int compare(const struct expr *left, const struct expr *right, u64 a, u64 b)
{
	unsigned int width = max_u64(4, max_u64(left->width, right->width));

	if ((left->has_sign || left->width < width) && (right->has_sign || right->width < width))
		return ((s64)a > (s64)b) - ((s64)a < (s64)b);
	a = field_extend(a, width, false);
	b = field_extend(b, width, false);
	return (a > b) - (a < b);
}

static bool order_satisfies(int op, int order)
{
	switch (op) {
	case '<':
		return order < 0;
	case '>':
		return order > 0;
	case EXPR_OP('<', '='):
		return order <= 0;
	case EXPR_OP('>', '='):
		return order >= 0;
	case EXPR_OP('=', '='):
		return order == 0;
	default:
		return order != 0;
	}
}

static bool apply_binary(const struct expr *expr, u64 a, u64 b, u64 *value)
{
	switch (expr->op) {
	case '+':
		return *value = a + b, true;
	case '-':
		return *value = a - b, true;
	case '*':
		return *value = a * b, true;
	case '/':
	case '%':
		return divide(expr, a, b, value);
	case '&':
		return *value = a & b, true;
	case '|':
		return *value = a | b, true;
	case '^':
		return *value = a ^ b, true;
	case EXPR_OP('<', '<'):
		return *value = a << (b & 63), b < 64;
	case EXPR_OP('>', '>'):
		return *value = expr->has_sign ? (u64)((s64)a >> (b & 63)) : a >> (b & 63), b < 64;
	case EXPR_OP('&', '&'):
		return *value = a && b, true;
	case EXPR_OP('|', '|'):
		return *value = a || b, true;
	default:
		return *value = order_satisfies(expr->op,
						compare(expr->args[0], expr->args[1], a, b)),
		       true;
	}
}

static bool evaluate(const struct expr *expr, struct bytes payload, u64 *value)
{
	struct expr *const *args = expr->args;
	u64 a, b;

	switch (expr->kind) {
	case EXPR_NUMBER:
		*value = expr->number;
		return true;
	case EXPR_FIELD:
		return field_is_scalar(expr->field) && read_element(expr->field, 0, payload, value);
	case EXPR_INDEX:
		return args[0]->kind == EXPR_FIELD && expr_evaluate(args[1], payload, &a) &&
		       read_element(args[0]->field, a, payload, value);
	case EXPR_CAST:
		return expr_evaluate(args[0], payload, value);
	case EXPR_SWAP:
		if (!expr_evaluate(args[0], payload, &a))
			return false;
		*value = __builtin_bswap64(a) >> (64 - 8 * expr->width);
		return true;
	case EXPR_OPERATOR:
		if (!expr_evaluate(args[0], payload, &a))
			return false;
		if (expr->count == 1)
			return apply_unary(expr->op, a, value);
		return expr_evaluate(args[1], payload, &b) && apply_binary(expr, a, b, value);
	case EXPR_CHOICE:
		return expr_evaluate(args[0], payload, &a) &&
		       expr_evaluate(args[a ? 1 : 2], payload, value);
	default:
		return false;
	}
}

bool expr_evaluate(const struct expr *expr, struct bytes payload, u64 *value)
{
	if (!evaluate(expr, payload, value))
		return false;
	*value = field_extend(*value, expr->width, expr->has_sign);
	return true;
}
