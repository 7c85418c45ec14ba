#include "lib/filter/filter.h"

#include <string.h>

#include "lib/trace/c_type.h"

#define ENDS_BARE_VALUE FILTER_SPACES "()&|,;=<>!~\"'"

static const char *const op_texts[] = {
	[FILTER_GLOB] = "~", [FILTER_NE] = "!=", [FILTER_EQ] = "==", [FILTER_LE] = "<=",
	[FILTER_LT] = "<",   [FILTER_GE] = ">=", [FILTER_GT] = ">",  [FILTER_ANY_BIT] = "&",
};

/* A filter of one 4 KiB page, the most that the kernel takes, cannot nest parentheses deeper. */
#define DEPTH_MAX 2048

struct parser {
	struct filter *filter;
	const char *at;
	size_t depth; /* the number of open parentheses */
};

const char *filter_op_text(enum filter_op op)
{
	return op_texts[op];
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

/* After .function, the kernel would take a ) as part of the function's name. */
static const char *closing(const char *text)
{
	return strstr(text, ".function") ? " )" : ")";
}

char *filter_join(const char *first, const char *second)
{
	if (find_unpaired(first) || find_unpaired(second))
		return mem_strdup(find_unpaired(first) ? first : second);
	return mem_printf("(%s%s && (%s%s", first, closing(first), second, closing(second));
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

/* The end of a value "A" or "A | B". In "a == 1 | b == 2" the | is a mistyped ||, and ends it. */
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

/* The length of a word and of each ".WORD" or ".*" that follows the word. */
static size_t path_length(const char *at)
{
	size_t length = c_word_length(at);

	while (length && at[length] == '.' &&
	       (at[length + 1] == '*' || c_word_length(at + length + 1)))
		length += 1 + (c_word_length(at + length + 1) ?: 1);
	return length;
}

static bool parse_test(struct parser *p)
{
	struct filter *filter = p->filter;
	struct filter_test test = { p->at };
	size_t length = filter->has_paths ? path_length(p->at) : c_word_length(p->at);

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

static void free_nodes(struct filter_node *node)
{
	for (struct filter_node *next; node; node = next) {
		next = node->next;
		free_nodes(node->children);
		free(node);
	}
}

static struct filter_node *parse_list(struct parser *p, enum filter_node_kind kind);

/* Parses what follows a "(", up to and with its ")". */
static struct filter_node *parse_group(struct parser *p)
{
	if (++p->depth > DEPTH_MAX) {
		stop(p, FILTER_TOO_DEEP);
		return NULL;
	}

	struct filter_node *node = parse_list(p, FILTER_ANY);

	if (!p->filter->fault && !take(p, ")"))
		stop(p, FILTER_WANTS_JOINT);
	p->depth--;
	return node;
}

static struct filter_node *parse_term(struct parser *p)
{
	struct filter_node *node = NULL;
	bool negated = false;

	for (p->at = past_spaces(p->at); take(p, "!"); p->at = past_spaces(p->at))
		negated = !negated;
	if (take(p, "(")) {
		node = parse_group(p);
	} else if (parse_test(p)) {
		node = mem_alloc(sizeof(*node));
		node->test = p->filter->count - 1;
	}
	if (node)
		node->negated ^= negated;
	p->at = past_spaces(p->at);
	return node;
}

/* Parses the grammar's "all" or "any". After a fault, the result is only good for free_nodes(). */
static struct filter_node *parse_list(struct parser *p, enum filter_node_kind kind)
{
	struct filter_node list = { kind }, **end = &list.children;

	do {
		struct filter_node *child =
			kind == FILTER_ANY ? parse_list(p, FILTER_ALL) : parse_term(p);

		if (child && child->kind == kind && !child->negated) {
			*end = child->children;
			free(child);
		} else {
			*end = child;
		}
		while (*end)
			end = &(*end)->next;
	} while (!p->filter->fault && take(p, kind == FILTER_ANY ? "||" : "&&"));
	return list.children && list.children->next ? mem_dup(&list, sizeof(list)) : list.children;
}

static void parse(const char *text, bool has_paths, struct filter *filter)
{
	struct parser parser = { filter, text };

	*filter = (struct filter){ text, has_paths, .fault_at = find_unpaired(text),
				   .fault_test = text };
	if (filter->fault_at) {
		filter->fault = FILTER_UNPAIRED;
		return;
	}
	filter->root = parse_list(&parser, FILTER_ANY);
	if (!filter->fault && *parser.at)
		stop(&parser, FILTER_WANTS_JOINT);
	if (filter->fault)
		free_nodes(TAKE(filter->root));
}

void filter_parse(const char *text, struct filter *filter)
{
	parse(text, false, filter);
}

void filter_parse_paths(const char *text, struct filter *filter)
{
	parse(text, true, filter);
}

void filter_free(struct filter *filter)
{
	for (size_t i = 0; i < filter->count; i++) {
		free(filter->tests[i].field);
		free(filter->tests[i].value);
	}
	free(filter->tests);
	free_nodes(filter->root);
}
