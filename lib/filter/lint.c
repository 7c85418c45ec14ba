#include "lib/filter/lint.h"

#include <ctype.h>
#include <string.h>

#include "lib/filter/value.h"
#include "lib/host/procfs.h"
#include "lib/trace/field.h"

#define MISLEADS(...) error_field(error_new(ERROR_NONE, __VA_ARGS__), "filter")

struct subject {
	const struct filter_test *test;
	const struct trace_format *format;
	struct filter_field field;
	const char *name, *op;
	char *quoted; /* the value as it was written */
	bool has_number;
	u64 number;
	const struct filter_node *all; /* the && that needs the test to be true, or null */
};

/* How often the test is true, given that its two sides can never be equal. */
static const char *outcome(const struct subject *s)
{
	return s->test->op == FILTER_NE ? "always" : "never";
}

static bool has_suffix(const char *text, const char *suffix)
{
	size_t length = strlen(text), size = strlen(suffix);

	return length >= size && !strcmp(text + length - size, suffix);
}

static struct error *pointer_is_users(const struct subject *s)
{
	if (s->field.type != FILTER_TEXT_POINTER || s->test->ustring ||
	    strcmp(s->format->system, "syscalls"))
		return NULL;
	return error_hint(MISLEADS("%s points into user memory, which most kernels do not read "
				   "without .ustring, and the test is then never true",
				   s->name),
			  "write %s.ustring %s %s", s->name, s->op, s->quoted);
}

/* The fewest characters that a text needs to match. */
static size_t shortest_match(const struct filter_test *test)
{
	size_t length = 0;

	if (test->op != FILTER_GLOB)
		return strlen(test->value);
	for (const char *at = test->value + (*test->value == '!'); *at; at++) {
		length += *at != '*';
		if (*at == '[' && at[1] && strchr(at + 2, ']'))
			at = strchr(at + 2, ']');
		else if (*at == '\\' && at[1])
			at++;
	}
	return length;
}

static struct error *text_is_too_long(const struct subject *s)
{
	const struct trace_field *field = s->field.field;
	bool is_fixed = field && field->place == FIELD_FIXED && field->size;
	bool is_comm = !field || (has_suffix(s->name, "comm") &&
				  (!is_fixed || field->size == FILTER_COMM_MAX + 1));
	size_t room = is_comm ? FILTER_COMM_MAX : is_fixed ? field->size : SIZE_MAX;

	if (s->field.type != FILTER_TEXT || shortest_match(s->test) <= room)
		return NULL;

	struct error *err = MISLEADS("%s holds %zu characters, so the test is %s true",
				     is_comm ? "a task's name" : s->name, room, outcome(s));

	if (s->test->op == FILTER_GLOB && strpbrk(s->test->value, "*[\\"))
		return error_hint(err, "match only the first %zu", room);
	return error_hint(err, "write %s %s %.*s%c", s->name, s->op, (int)room + 1, s->quoted,
			  *s->quoted);
}

static struct error *pattern_is_misread(const struct subject *s)
{
	const char *text = s->test->value, *suffix = s->test->ustring ? ".ustring" : "";
	bool negated = s->test->op == FILTER_NE;

	if (s->test->literal != FILTER_QUOTED || s->has_number)
		return NULL;
	if (s->test->op != FILTER_GLOB && strchr(text, '*'))
		return error_hint(MISLEADS("%s takes the * as itself, not as a wildcard", s->op),
				  "write %s%s%s ~ %s%s", negated ? "!(" : "", s->name, suffix,
				  s->quoted, negated ? ")" : "");
	if (s->test->op != FILTER_GLOB)
		return NULL;
	if (*text == '^' || has_suffix(text, "$") ||
	    (!strncmp(text, ".*", 2) && has_suffix(text + 2, ".*")))
		return error_hint(MISLEADS("~ takes a glob that must match the whole text, not a "
					   "regular expression"),
				  "write * for any text and ? for one character, without ^ or $");
	if (isdigit((u8)*text) && strpbrk(text, "*?["))
		return error_hint(MISLEADS("the kernel ignores the wildcards of a glob that starts "
					   "with a digit"),
				  "write %s%s ~ %c[%c]%s", s->name, suffix, *s->quoted, *text,
				  s->quoted + 2);
	return NULL;
}

static struct error *field_is_no_number(const struct subject *s)
{
	if (s->field.type == FILTER_CPU_MASK && s->has_number)
		return error_hint(MISLEADS("%s is a set of CPUs, and a number is compared with its "
					   "place in the record",
					   s->name),
				  "write %s & CPUS{LIST}", s->name);
	if (s->field.type != FILTER_NUMBER || !s->has_number)
		return NULL;
	if (s->field.field && s->field.field->place != FIELD_FIXED)
		return error_hint(MISLEADS("%s is an array, and a number is compared with its "
					   "place in the record",
					   s->name),
				  "select with jq instead");
	if (filter_field_is_word(&s->field))
		return NULL;
	return error_hint(MISLEADS("%s has %u bytes, and the kernel compares only 1, 2, 4 or 8, so "
				   "the test is never true",
				   s->name, s->field.size),
			  "select with jq instead");
}

static struct error *cpu_is_misread(const struct subject *s)
{
	const struct filter_test *test = s->test;

	if (test->literal == FILTER_CPUS && s->field.type != FILTER_CPU_MASK &&
	    test->op != FILTER_ANY_BIT && strpbrk(test->value, ",-"))
		return error_hint(
			MISLEADS("one CPU equals no set of several, so the test is %s true",
				 outcome(s)),
			test->op == FILTER_NE ? "write !(%s & %s)" : "write %s & %s", s->name,
			s->quoted);
	if (s->field.type != FILTER_THIS_CPU || !s->has_number)
		return NULL;
	if (test->op == FILTER_ANY_BIT)
		return error_hint(
			MISLEADS("the kernel tests no bits of %s, so the test is never true",
				 s->name),
			"write %s & CPUS{LIST}, or pass --cpu", s->name);
	if (test->op != FILTER_EQ || s->number < (u64)sysconf(_SC_NPROCESSORS_CONF))
		return NULL;
	return error_hint(MISLEADS("there is no CPU %s, so the test is never true", s->quoted),
			  "write a number below %ld", sysconf(_SC_NPROCESSORS_CONF));
}

static struct error *pid_is_local(const struct subject *s)
{
	if (!s->has_number || s->number < 1 || !has_suffix(s->name, "pid") ||
	    s->test->op != FILTER_EQ ||
	    (!strcmp(s->format->system, "syscalls") && strcmp(s->name, "common_pid")) ||
	    !procfs_in_pid_namespace(PROCFS))
		return NULL;
	return error_hint(
		MISLEADS("filters take global pids, which differ from those of this pid namespace"),
		"unless that is a global pid, pass --pid or filter on comm");
}

/* The values of a field for which a test holds. Signed ones are shifted to keep their order. */
struct range {
	u64 low, high;
	bool is_empty;
};

static bool has_range(const struct subject *s)
{
	return s->has_number && filter_field_is_word(&s->field) && s->test->op != FILTER_NE &&
	       s->test->op != FILTER_ANY_BIT;
}

static struct range range_of(const struct subject *s)
{
	u64 max = low_bits(8 * s->field.size);
	u64 at = (s->number - filter_kernel_min(&s->field)) & max;

	switch (s->test->op) {
	case FILTER_LT:
		return (struct range){ 0, at - 1, !at };
	case FILTER_LE:
		return (struct range){ 0, at };
	case FILTER_GT:
		return (struct range){ at + 1, max, at == max };
	case FILTER_GE:
		return (struct range){ at, max };
	default:
		return (struct range){ at, at };
	}
}

static struct error *number_decides_alone(const struct subject *s)
{
	if (!s->has_number || !s->field.field || !filter_field_is_word(&s->field))
		return NULL;
	if (!filter_field_fits(&s->field, s->number))
		return error_hint(
			MISLEADS("%s has %u bytes, and the kernel cuts the number down to that",
				 s->name, s->field.size),
			"write a number from %lld to %llu", filter_kernel_min(&s->field),
			filter_kernel_max(&s->field));
	if (s->test->op == FILTER_ANY_BIT && !s->number && !strcmp(s->test->value, "O_RDONLY"))
		return error_hint(MISLEADS("O_RDONLY is 0, so the test is never true"),
				  "write !(%s & O_WRONLY|O_RDWR)", s->name);
	if (s->test->op == FILTER_ANY_BIT && !s->number)
		return error_hint(
			MISLEADS("%s has no bit set, so the test is never true", s->quoted),
			"write %s == %s", s->name, s->quoted);
	if (!has_range(s))
		return NULL;

	struct range range = range_of(s);
	bool is_full = !range.low && range.high == low_bits(8 * s->field.size);
	const char *how_often = range.is_empty ? "never" : "always";

	if (!range.is_empty && !is_full)
		return NULL;
	if (!s->field.is_signed && !s->number)
		return error_hint(
			MISLEADS("the kernel compares %s unsigned, so the test is %s true", s->name,
				 how_often),
			range.is_empty ? "write %s & 0x%llx" : "write !(%s & 0x%llx)", s->name,
			filter_field_sign_bit(&s->field));
	return error_hint(MISLEADS("%s runs from %lld to %llu, so the test is %s true", s->name,
				   filter_kernel_min(&s->field), filter_kernel_max(&s->field),
				   how_often),
			  "write a number inside that range");
}

static struct error *(*const test_rules[])(const struct subject *s) = {
	pointer_is_users, text_is_too_long, pattern_is_misread,	  field_is_no_number,
	cpu_is_misread,	  pid_is_local,	    number_decides_alone,
};

static bool contradict(const struct subject *a, const struct subject *b)
{
	const struct filter_test *one = a->test, *other = b->test;

	if (!a->all || a->all != b->all || strcmp(a->name, b->name))
		return false;
	if (has_range(a) && has_range(b))
		return range_of(a).high < range_of(b).low || range_of(b).high < range_of(a).low;

	bool is_text = a->field.type == FILTER_TEXT || a->field.type == FILTER_TEXT_POINTER;
	bool same = a->has_number && b->has_number ? a->number == b->number
						   : !strcmp(one->value, other->value);

	if (one->op == FILTER_EQ && other->op == FILTER_EQ)
		return is_text && !same;
	return same && ((one->op == FILTER_EQ && other->op == FILTER_NE) ||
			(one->op == FILTER_NE && other->op == FILTER_EQ));
}

/* Looks at the last of @count subjects, by itself and beside each earlier one. */
static struct error *check_last(const struct subject *subjects, size_t count)
{
	const struct subject *s = &subjects[count - 1];
	int size = (int)(s->test->end - s->test->start);

	for (size_t i = 0; i < ARRAY_SIZE(test_rules); i++) {
		struct error *warning = test_rules[i](s);

		if (warning)
			return error_context(warning, "in the filter, `%.*s`", size,
					     s->test->start);
	}
	for (const struct subject *other = subjects; other < s; other++)
		if (contradict(other, s))
			return error_hint(
				MISLEADS("in the filter, `%.*s` and `%.*s` are never both true",
					 (int)(other->test->end - other->test->start),
					 other->test->start, size, s->test->start),
				"join them with ||");
	return NULL;
}

/* For each test under @node that is a plain operand of &&, sets @all[test] to that FILTER_ALL. */
static void find_parents(const struct filter_node *node, const struct filter_node *parent,
			 const struct filter_node **all)
{
	if (node->kind == FILTER_TEST && !node->negated && parent && parent->kind == FILTER_ALL)
		all[node->test] = parent;
	for (const struct filter_node *child = node->children; child; child = child->next)
		find_parents(child, node, all);
}

struct error *filter_lint(const struct filter *filter, const struct trace_format *format)
{
	AUTO_FREE const struct filter_node **all = mem_array(filter->count + 1, sizeof(*all));
	AUTO_STRINGS struct strings values = { 0 };
	AUTO_FREE struct subject *subjects = NULL;
	struct error *warning = NULL;
	size_t count = 0;

	if (filter->root)
		find_parents(filter->root, NULL, all);
	for (size_t i = 0; !warning && filter_format_is_usual(format) && i < filter->count; i++) {
		const struct filter_test *test = &filter->tests[i];
		struct subject s = { test,
				     format,
				     filter_field_find(format, test->field),
				     test->field,
				     filter_op_text(test->op),
				     .all = all[i] };
		bool is_text = s.field.type == FILTER_TEXT || s.field.type == FILTER_TEXT_POINTER;

		if (test->function || s.field.type == FILTER_NO_FIELD ||
		    (is_text && test->literal != FILTER_QUOTED))
			continue;
		s.quoted = mem_strndup(test->value_at, test->end - test->value_at);
		strings_add(&values, s.quoted);
		s.has_number = filter_test_value(test, format, &s.number);
		*MEM_PUSH(subjects, count) = s;
		warning = check_last(subjects, count);
	}
	return warning;
}
