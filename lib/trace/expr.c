/* A recursive-descent parser. A parse_*() that meets what it cannot read sets ->failed. */
#include "lib/trace/expr.h"

#include "lib/trace/expr_eval.h"
#include <string.h>

#include "lib/trace/c_type.h"

#define DEPTH_LIMIT 100

struct parser {
	const char *pos;
	const struct trace_format *format;
	unsigned int depth;
	bool failed; /* parse_arguments() clears it at the end of the current argument */
};

static struct expr *parse_choice(struct parser *p);
static struct expr *parse_unary(struct parser *p);

static struct expr *expr_new(enum expr_kind kind)
{
	struct expr *expr = mem_alloc(sizeof(*expr));

	expr->kind = kind;
	expr->width = 8;
	return expr;
}

void expr_free(struct expr *expr)
{
	if (!expr)
		return;
	for (size_t i = 0; i < expr->count; i++)
		expr_free(expr->args[i]);
	free(expr->args);
	free(expr->text);
	free(expr);
}

static struct expr *replace(struct expr *old, struct expr *new)
{
	expr_free(old);
	return new;
}

static struct expr *add_arg(struct expr *expr, struct expr *arg)
{
	if (arg->height >= DEPTH_LIMIT)
		arg = replace(arg, expr_new(EXPR_UNKNOWN));
	*MEM_PUSH(expr->args, expr->count) = arg;
	expr->height = max_u64(expr->height, arg->height + 1);
	return expr;
}

static struct expr *typed(struct expr *expr, unsigned int width, bool has_sign)
{
	expr->width = width;
	expr->has_sign = has_sign;
	return expr;
}

static struct expr *number_new(u64 value, unsigned int width, bool has_sign)
{
	struct expr *expr = typed(expr_new(EXPR_NUMBER), width, has_sign);

	expr->number = value;
	return expr;
}

/* Gives @expr the type that C's arithmetic conversions make of those of @a and @b. */
static struct expr *converted(struct expr *expr, const struct expr *a, const struct expr *b)
{
	unsigned int width = max_u64(4, max_u64(a->width, b->width));

	return typed(expr, width,
		     (a->has_sign || a->width < width) && (b->has_sign || b->width < width));
}

static struct expr *fold(struct expr *expr)
{
	u64 value;

	for (size_t i = 0; i < expr->count; i++)
		if (expr->args[i]->kind != EXPR_NUMBER)
			return expr;
	if (!expr_evaluate(expr, (struct bytes){ 0 }, &value))
		return expr;
	return replace(expr, number_new(value, expr->width, expr->has_sign));
}

static char peek(struct parser *p)
{
	while (*p->pos == ' ' || *p->pos == '\t' || *p->pos == '\n')
		p->pos++;
	return *p->pos;
}

static bool accept(struct parser *p, char c)
{
	if (p->failed || peek(p) != c)
		return false;
	p->pos++;
	return true;
}

static void expect(struct parser *p, char c)
{
	p->failed = !accept(p, c);
}

static struct expr *give_up(struct parser *p)
{
	p->failed = true;
	return expr_new(EXPR_UNKNOWN);
}

/* The closing quote of the literal that opens at @text, or the end of the text. */
static const char *literal_end(const char *text)
{
	char quote = *text++;

	while (*text && *text != quote)
		text += *text == '\\' && text[1] ? 2 : 1;
	return text;
}

/* The comma or closing bracket after the argument at @text. */
static const char *argument_end(const char *text)
{
	for (size_t open = 0; *text && (open || !strchr(",)]}", *text)); text += !!*text) {
		if (*text == '"' || *text == '\'')
			text = literal_end(text);
		else if (strchr("([{", *text))
			open++;
		else if (strchr(")]}", *text))
			open--;
	}
	return text;
}

/* Adds arguments to @list, up to a closing bracket. One that fails to parse is EXPR_UNKNOWN. */
static struct expr *parse_arguments(struct parser *p, struct expr *list)
{
	do {
		const char *start = p->pos;
		struct expr *arg = parse_choice(p);

		if (p->failed || !strchr(",)}", peek(p))) {
			arg = replace(arg, expr_new(EXPR_UNKNOWN));
			p->pos = argument_end(start);
			p->failed = false;
		}
		add_arg(list, arg);
	} while (accept(p, ','));
	return list;
}

static char unescape(const char **text)
{
	char c = *(*text)++;

	if (c != '\\' || !**text)
		return c;
	c = *(*text)++;
	return c == 'n' ? '\n' : c == 't' ? '\t' : c;
}

/* Literals that follow one another are one string. */
static struct expr *parse_string(struct parser *p)
{
	struct expr *expr = expr_new(EXPR_STRING);
	size_t length = 0;

	while (!p->failed && peek(p) == '"') {
		const char *end = literal_end(p->pos++);

		expr->text = mem_resize(expr->text, length + (end - p->pos) + 1);
		while (p->pos < end)
			expr->text[length++] = unescape(&p->pos);
		expr->text[length] = '\0';
		expect(p, '"');
	}
	return expr;
}

static struct expr *parse_character(struct parser *p)
{
	char c = *++p->pos ? unescape(&p->pos) : 0;

	expect(p, '\'');
	return number_new((u8)c, 4, true);
}

static struct expr *parse_number(struct parser *p)
{
	bool is_decimal = *p->pos != '0', has_sign = true;
	unsigned int width = 4, longs = 0;
	char *end;
	u64 value = strtoull(p->pos, &end, 0);

	for (p->pos = end; *p->pos && strchr("uUlL", *p->pos); p->pos++) {
		if ((*p->pos | 0x20) == 'u')
			has_sign = false;
		else
			width = longs++ ? 8 : p->format->long_size;
	}
	if (value > (has_sign && is_decimal ? INT32_MAX : UINT32_MAX))
		width = 8;
	return number_new(value, width, has_sign && !(value >> (8 * width - 1)));
}

static char *parse_word(struct parser *p)
{
	size_t length = peek(p) ? c_word_length(p->pos) : 0;

	p->pos += length;
	return mem_strndup(p->pos - length, length);
}

static struct expr *parse_field(struct parser *p)
{
	AUTO_FREE char *name = parse_word(p);
	const struct trace_field *field = trace_format_field(p->format, name);
	struct expr *expr = expr_new(field ? EXPR_FIELD : EXPR_UNKNOWN);

	expr->field = field;
	return field ? typed(expr, field->width, field->has_sign) : expr;
}

/* The compiler's own functions, which macros such as ntohs() and likely() leave behind. */
static struct expr *resolve_builtin(struct expr *call)
{
	if (expr_is_call(call, "__builtin_constant_p"))
		return replace(call, number_new(0, 4, true));
	if (expr_is_call(call, "__builtin_expect")) {
		call->kind = EXPR_CAST;
		return fold(call);
	}
	if (expr_is_call(call, "__builtin_bswap") || expr_is_call(call, "__fswab")) {
		call->kind = EXPR_SWAP;
		return fold(typed(call,
				  strstr(call->text, "16")   ? 2
				  : strstr(call->text, "32") ? 4
							     : 8,
				  false));
	}
	return call;
}

/* Whether the macro @name takes the bare name of a dynamic field. */
static bool takes_field(const char *name)
{
	return !strncmp(name, "__get_", 6) || strstr(name, "_dynamic_array");
}

static struct expr *parse_call(struct parser *p, const char *name)
{
	struct expr *call = expr_new(EXPR_CALL);

	call->text = mem_strdup(name);
	if (takes_field(name))
		add_arg(call, parse_field(p));
	if (!call->count || accept(p, ','))
		parse_arguments(p, call);
	expect(p, ')');

	/* Every __get_*() stands for the field itself, unless it gives a length or a mask. */
	if (!strncmp(name, "__get_", 6) && !strstr(name, "_len") && !strstr(name, "mask"))
		return replace(call, TAKE(call->args[0]));
	return resolve_builtin(call);
}

static struct expr *parse_name(struct parser *p)
{
	AUTO_FREE char *name = parse_word(p);

	if (!*name)
		return give_up(p);
	if (accept(p, '('))
		return parse_call(p, name);
	if (!strcmp(name, "REC") && accept(p, '-') && accept(p, '>'))
		return parse_field(p);
	if (!strcmp(name, "true") || !strcmp(name, "false"))
		return number_new(*name == 't', 4, true);
	return expr_new(EXPR_UNKNOWN);
}

/* (REC)->name is how some macros spell a field. */
static bool accept_bracketed_record(struct parser *p)
{
	static const char spelling[] = "(REC)->";

	if (strncmp(p->pos, spelling, strlen(spelling)))
		return false;
	p->pos += strlen(spelling);
	return true;
}

static struct expr *parse_primary(struct parser *p)
{
	struct expr *expr;
	char c = peek(p);

	if (c == '"')
		return parse_string(p);
	if (c == '\'')
		return parse_character(p);
	if (c >= '0' && c <= '9')
		return parse_number(p);
	if (accept_bracketed_record(p))
		return parse_field(p);
	if (accept(p, '('))
		expr = parse_choice(p);
	else if (accept(p, '{'))
		expr = parse_arguments(p, expr_new(EXPR_LIST));
	else
		return parse_name(p);
	expect(p, c == '(' ? ')' : '}');
	return expr;
}

static struct expr *parse_postfix(struct parser *p)
{
	struct expr *expr = parse_primary(p);

	while (accept(p, '[')) {
		expr = add_arg(typed(expr_new(EXPR_INDEX), expr->width, expr->has_sign), expr);
		add_arg(expr, parse_choice(p));
		expect(p, ']');
	}
	return expr;
}

/* The kernel's typedefs are unknown here, so a cast is any words in brackets before an operand. */
static bool accept_cast(struct parser *p, struct c_type *type)
{
	const char *start = p->pos + 1, *end = start;

	if (*p->pos != '(')
		return false;
	while (*end == ' ' || *end == '*' || (c_word_length(end) && *end > '9'))
		end += c_word_length(end) ?: 1;
	if (*end != ')' || end == start)
		return false;

	const char *next = end + 1 + strspn(end + 1, " ");

	*type = c_type_parse(start, end - start, p->format->long_size);
	if (type->class == C_UNKNOWN && *next != '(' && *next != '~' && !c_word_length(next))
		return false;
	p->pos = next;
	return true;
}

static struct expr *parse_prefixed(struct parser *p)
{
	char op = peek(p);
	struct c_type type;
	struct expr *expr, *arg;

	if (accept_cast(p, &type)) {
		arg = parse_unary(p);
		if (!type.size || type.class == C_BOOL)
			return arg;
		return fold(add_arg(typed(expr_new(EXPR_CAST), type.size, type.is_signed), arg));
	}
	if (!op || !strchr("+-~!&*", op))
		return parse_postfix(p);

	p->pos++;
	arg = parse_unary(p);
	expr = expr_new(EXPR_OPERATOR);
	expr->op = (u8)op;
	return fold(add_arg(op == '!' ? typed(expr, 4, true) : converted(expr, arg, arg), arg));
}

static struct expr *nested(struct parser *p, struct expr *(*parse)(struct parser *p))
{
	struct expr *expr;

	if (p->failed || p->depth >= DEPTH_LIMIT)
		return give_up(p);
	p->depth++;
	expr = parse(p);
	p->depth--;
	return expr;
}

static struct expr *parse_unary(struct parser *p)
{
	return nested(p, parse_prefixed);
}

static const struct binary_operator {
	char text[3];
	u8 precedence;
	enum {
		ARITHMETIC,
		SHIFT,
		TRUTH
	} result;
} operators[] = {
	{ "||", 1, TRUTH }, { "&&", 2, TRUTH }, { "==", 6, TRUTH }, { "!=", 6, TRUTH },
	{ "<=", 7, TRUTH }, { ">=", 7, TRUTH }, { "<<", 8, SHIFT }, { ">>", 8, SHIFT },
	{ "<", 7, TRUTH },  { ">", 7, TRUTH },	{ "|", 3 },	    { "^", 4 },
	{ "&", 5 },	    { "+", 9 },		{ "-", 9 },	    { "*", 10 },
	{ "/", 10 },	    { "%", 10 },
};

static const struct binary_operator *peek_operator(struct parser *p)
{
	char c = peek(p);

	for (size_t i = 0; !p->failed && i < ARRAY_SIZE(operators); i++) {
		const char *text = operators[i].text;

		if (text[0] == c && (!text[1] || text[1] == p->pos[1]))
			return &operators[i];
	}
	return NULL;
}

static struct expr *parse_binary(struct parser *p, unsigned int above)
{
	struct expr *left = parse_unary(p);

	for (const struct binary_operator *op; (op = peek_operator(p)) && op->precedence > above;) {
		struct expr *expr = expr_new(EXPR_OPERATOR), *right;

		p->pos += strlen(op->text);
		right = parse_binary(p, op->precedence);
		expr->op = op->text[1] ? EXPR_OP(op->text[0], op->text[1]) : op->text[0];
		if (op->result == TRUTH)
			typed(expr, 4, true);
		else
			converted(expr, left, op->result == SHIFT ? left : right);
		left = fold(add_arg(add_arg(expr, left), right));
	}
	return left;
}

static struct expr *parse_branches(struct parser *p)
{
	struct expr *expr = parse_binary(p, 0);

	if (!accept(p, '?'))
		return expr;
	expr = add_arg(expr_new(EXPR_CHOICE), expr);
	add_arg(expr, parse_choice(p));
	expect(p, ':');
	add_arg(expr, parse_choice(p));

	size_t taken = expr->args[0]->number ? 1 : 2;

	if (expr->args[0]->kind == EXPR_NUMBER)
		return replace(expr, TAKE(expr->args[taken]));
	return converted(expr, expr->args[1], expr->args[2]);
}

static struct expr *parse_choice(struct parser *p)
{
	return nested(p, parse_branches);
}

struct expr *expr_parse(const char *text, const struct trace_format *format)
{
	struct parser parser = { .pos = text, .format = format };

	return parse_arguments(&parser, expr_new(EXPR_LIST));
}

const struct expr *expr_bare(const struct expr *expr)
{
	while (expr->kind == EXPR_CAST ||
	       (expr->kind == EXPR_OPERATOR && expr->op == '&' && expr->count == 1))
		expr = expr->args[0];
	return expr;
}

bool expr_is_call(const struct expr *expr, const char *prefix)
{
	return expr->kind == EXPR_CALL && expr->count &&
	       !strncmp(expr->text, prefix, strlen(prefix));
}
