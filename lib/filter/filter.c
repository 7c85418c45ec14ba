#include "lib/filter/filter.h"

#include <string.h>

#include "lib/trace/c_type.h"

#define ENDS_BARE_VALUE FILTER_SPACES "()&|,;=<>!~\"'"

static const char *const op_texts[] = {
	[FILTER_GLOB] = "~", [FILTER_NE] = "!=", [FILTER_EQ] = "==", [FILTER_LE] = "<=",
	[FILTER_LT] = "<",   [FILTER_GE] = ">=", [FILTER_GT] = ">",  [FILTER_ANY_BIT] = "&",
};

/* The whole filter, or a parenthesis that is still open. */
struct level {
	size_t chain, first_test;
	bool negated, has_or;
};

struct parser {
	struct filter *filter;
	const char *at;
	struct level *levels;
	size_t depth, chains;
};

const char *filter_op_text(enum filter_op op)
{
	return op_texts[op];
}

void filter_write_test(struct buffer *out, const struct filter_test *test,
		       const struct strings *values)
{
	const char *joint = test->op == FILTER_NE ? " && " : " || ";

	buffer_puts(out, values->count > 1 ? "(" : "");
	for (size_t i = 0; i < values->count; i++)
		buffer_printf(out, "%s%.*s%s", i ? joint : "", (int)(test->value_at - test->start),
			      test->start, values->items[i]);
	buffer_puts(out, values->count > 1 ? ")" : "");
}

/* The first quote or parenthesis that has no partner, or null. A filter has no escapes. */
static const char *find_unpaired(const char *text)
{
	const char *outermost = NULL;
	size_t depth = 0;

	for (const char *at = text; *at; at++) {
		if (*at == '"' || *at == '\'') {
			const char *end = strchr(at + 1, *at);

			if (!end)
				return at;
			at = end;
		} else if (*at == '(' && !depth++) {
			outermost = at;
		} else if (*at == ')' && !depth--) {
			return at;
		}
	}
	return depth ? outermost : NULL;
}

bool filter_is_balanced(const char *text)
{
	return !find_unpaired(text);
}

static const char *past_spaces(const char *at)
{
	return at + strspn(at, FILTER_SPACES);
}

static bool take(struct parser *p, const char *token)
{
	if (strncmp(p->at, token, strlen(token)))
		return false;
	p->at += strlen(token);
	return true;
}

static bool stop(struct parser *p, enum filter_fault fault)
{
	p->filter->fault = fault;
	p->filter->fault_at = p->at;
	return false;
}

/* The end of "A" or "A | B". In "a == 1 | b == 2" the bar is a slip for ||, and ends the value. */
static const char *find_words_end(const char *at)
{
	const char *end = at + strcspn(at, ENDS_BARE_VALUE);

	while (end > at && *past_spaces(end) == '|') {
		const char *word = past_spaces(past_spaces(end) + 1);
		const char *word_end = word + strcspn(word, ENDS_BARE_VALUE);
		const char *next = past_spaces(word_end);

		if (word_end == word ||
		    (*next && strchr("=!<>~&", *next) && strncmp(next, "&&", 2)))
			break;
		end = word_end;
	}
	return end;
}

static bool parse_value(struct parser *p, struct filter_test *test)
{
	const char *first = test->value_at = p->at, *end;

	if (*first == '"' || *first == '\'') {
		test->literal = FILTER_QUOTED;
		end = strchr(first + 1, *first);
		first++;
	} else if (!strncmp(first, "CPUS{", 5)) {
		test->literal = FILTER_CPUS;
		first += 5;
		end = first + strcspn(first, "}()\"'");
		end = *end == '}' ? end : NULL;
	} else {
		first = *first == '(' ? past_spaces(first + 1) : first;
		end = find_words_end(first);
		end = end > first && (*p->at != '(' || *past_spaces(end) == ')') ? end : NULL;
	}
	if (!end)
		return stop(p, FILTER_WANTS_VALUE);
	test->value = mem_strndup(first, end - first);
	test->end = p->at = first == test->value_at ? end : past_spaces(end) + 1;
	return true;
}

static bool parse_op(struct parser *p, struct filter_test *test)
{
	test->op_at = p->at;
	for (size_t i = 0; strncmp(p->at, "&&", 2) && i < ARRAY_SIZE(op_texts); i++) {
		test->op = i;
		if (take(p, op_texts[i]))
			return true;
	}
	return stop(p, FILTER_WANTS_OP);
}

static bool parse_test(struct parser *p, bool negated)
{
	struct filter *filter = p->filter;
	struct filter_test test = { p->at, .negated = negated, .chain = p->levels[p->depth].chain };
	size_t length = c_word_length(p->at);

	filter->fault_test = p->at;
	if (!length || (*p->at >= '0' && *p->at <= '9'))
		return stop(p, FILTER_WANTS_FIELD);
	p->at += length;
	test.ustring = take(p, ".ustring");
	test.function = take(p, ".function");
	p->at = past_spaces(p->at);
	if (!parse_op(p, &test))
		return false;
	p->at = past_spaces(p->at);
	if (!parse_value(p, &test))
		return false;
	test.field = mem_strndup(test.start, length);
	*MEM_PUSH(filter->tests, filter->count) = test;
	return true;
}

/* Takes the "!" and "(" before a test. Returns whether the test itself is negated. */
static bool open_levels(struct parser *p)
{
	bool negated = false;

	for (;;) {
		p->at = past_spaces(p->at);
		if (take(p, "(")) {
			p->levels[++p->depth] =
				(struct level){ ++p->chains, p->filter->count, negated };
			negated = false;
		} else if (take(p, "!")) {
			negated = !negated;
		} else {
			return negated;
		}
	}
}

/* Parentheses around tests that && alone joins change nothing, so the chains become one. */
static void close_level(struct parser *p)
{
	const struct level *inner = &p->levels[p->depth--];

	if (inner->negated || inner->has_or)
		return;
	for (size_t i = inner->first_test; i < p->filter->count; i++)
		if (p->filter->tests[i].chain == inner->chain)
			p->filter->tests[i].chain = p->levels[p->depth].chain;
}

/* Takes what follows a test. Returns whether another must come. */
static bool parse_joint(struct parser *p)
{
	for (p->at = past_spaces(p->at); p->depth && take(p, ")"); p->at = past_spaces(p->at))
		close_level(p);
	if (take(p, "||")) {
		p->levels[p->depth].chain = ++p->chains;
		p->levels[p->depth].has_or = true;
		return true;
	}
	return take(p, "&&") || (*p->at && stop(p, FILTER_WANTS_JOINT));
}

void filter_parse(const char *text, struct filter *filter)
{
	size_t opened = 0;

	*filter = (struct filter){ text, .fault_at = find_unpaired(text), .fault_test = text };
	if (filter->fault_at) {
		filter->fault = FILTER_UNPAIRED;
		return;
	}
	for (const char *at = text; *at; at++)
		opened += *at == '(';

	AUTO_FREE struct level *levels = mem_array(opened + 1, sizeof(*levels));
	struct parser parser = { filter, text, levels };

	while (parse_test(&parser, open_levels(&parser)) && parse_joint(&parser))
		;
}

void filter_free(struct filter *filter)
{
	for (size_t i = 0; i < filter->count; i++) {
		free(filter->tests[i].field);
		free(filter->tests[i].value);
	}
	free(filter->tests);
}
