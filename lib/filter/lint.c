#include "lib/filter/lint.h"

#include <fnmatch.h>
#include <unistd.h>

#include "lib/base/pattern.h"
#include "lib/filter/meaning.h"
#include "lib/host/procfs.h"

#define FILTER_WARNING(...) error_field(error_new(ERROR_NONE, __VA_ARGS__), "filter")

struct subject {
	const struct filter_test *test;
	const struct trace_format *format;
	struct filter_meaning meaning;
	bool has_meaning;
};

static const struct filter_case *only_case(const struct subject *s, enum filter_case_kind kind)
{
	const struct filter_meaning *meaning = &s->meaning;

	return s->has_meaning && meaning->count == 1 && meaning->cases->kind == kind
		       ? meaning->cases
		       : NULL;
}

static struct error *outcome_is_constant(const struct subject *s)
{
	const struct filter_field *field = &s->meaning.field;
	const char *name = s->test->field;
	bool holds;

	if (!filter_meaning_is_constant(&s->meaning, &holds))
		return NULL;

	const char *how_often = holds ? "always" : "never";

	if (field->type == FILTER_TEXT)
		return error_hint(FILTER_WARNING("%s has at most %zu bytes, so the test is %s true",
						 name, filter_field_room(field), how_often),
				  "match only the first %zu", filter_field_room(field));
	if (s->test->op == FILTER_ANY_BIT)
		return error_hint(
			FILTER_WARNING(
				"the mask has none of the %u bits of %s, so the test is never true",
				8 * field->width, name),
			"write a mask that has one, or compare with ==");
	return error_hint(FILTER_WARNING("%s runs from %lld to %llu, so the test is %s true", name,
					 filter_field_min(field), filter_field_max(field),
					 how_often),
			  "write a number inside that range");
}

/*
 * Warns of a * after == or !=, and of a regular expression after ~. These are not errors, since a
 * text may really contain a * or a ^.
 */
static struct error *pattern_is_of_another_kind(const struct subject *s)
{
	const struct filter_test *test = s->test;
	const char *text = test->value;
	bool negated = test->op == FILTER_NE;

	if (only_case(s, FILTER_CASE_TEXT) && strchr(text, '*'))
		return error_hint(FILTER_WARNING("%s takes the * as itself, not as a wildcard",
						 filter_op_text(test->op)),
				  "write %s%s ~ %.*s%s", negated ? "!(" : "", test->field,
				  (int)(test->end - test->value_at), test->value_at,
				  negated ? ")" : "");
	if (only_case(s, FILTER_CASE_GLOB) && pattern_matches("{^*,*$,.\\**.\\*}", text))
		return error_hint(
			FILTER_WARNING("~ takes a glob that must match the whole text, not a "
				       "regular expression"),
			"write * for any text and ? for one character, without ^ or $");
	return NULL;
}

static struct error *cpu_is_absent(const struct subject *s)
{
	const struct filter_case *range = only_case(s, FILTER_CASE_RANGE);
	long count = sysconf(_SC_NPROCESSORS_CONF);

	if (!range || s->meaning.field.type != FILTER_THIS_CPU || s->test->op != FILTER_EQ ||
	    range->low < (u64)count)
		return NULL;
	return error_hint(
		FILTER_WARNING("there is no CPU %s, so the test is never true", s->test->value),
		"write a number below %ld", count);
}

/* A system call's pid argument is in the caller's pid namespace. Other pid fields are global. */
static struct error *pid_is_local(const struct subject *s)
{
	const struct filter_case *range = only_case(s, FILTER_CASE_RANGE);
	const char *name = s->test->field;

	if (!range || !range->low || s->test->op != FILTER_EQ || fnmatch("*pid", name, 0) ||
	    (!strcmp(s->format->system, "syscalls") && strcmp(name, "common_pid")) ||
	    !procfs_in_pid_namespace(PROCFS))
		return NULL;
	return error_hint(
		FILTER_WARNING(
			"filters take global pids, which differ from those of this pid namespace"),
		"unless that is a global pid, pass --pid or filter on comm");
}

static struct error *check_alone(const struct subject *s)
{
	if (!s->has_meaning)
		return NULL;
	return error_context(outcome_is_constant(s) ?: pattern_is_of_another_kind(s) ?:
				     cpu_is_absent(s) ?: pid_is_local(s),
			     "in the filter, `%.*s`", (int)(s->test->end - s->test->start), s->test->start);
}

/* Whether no value passes both tests, where @a is not negated. */
static bool excludes(const struct subject *a, const struct subject *b)
{
	const struct filter_field *field = &a->meaning.field;
	const struct filter_case *one = only_case(a, FILTER_CASE_TEXT),
				 *other = only_case(b, FILTER_CASE_TEXT);

	if (a->meaning.negated || strcmp(a->test->field, b->test->field))
		return false;
	if (one && other)
		return !strcmp(one->text, other->text) == b->meaning.negated;
	one = only_case(a, FILTER_CASE_RANGE);
	other = only_case(b, FILTER_CASE_RANGE);
	if (!one || !other)
		return false;
	if (b->meaning.negated)
		return one->low == other->low && one->high == other->high;
	return filter_field_rank(field, one->high) < filter_field_rank(field, other->low) ||
	       filter_field_rank(field, other->high) < filter_field_rank(field, one->low);
}

static struct error *check_pair(const struct filter_node *first, const struct filter_node *second,
				const struct subject *subjects)
{
	if (first->kind != FILTER_TEST || second->kind != FILTER_TEST || first->negated ||
	    second->negated)
		return NULL;

	const struct subject *a = &subjects[first->test], *b = &subjects[second->test];

	if (!excludes(a, b) && !excludes(b, a))
		return NULL;
	return error_hint(FILTER_WARNING("in the filter, `%.*s` and `%.*s` are never both true",
					 (int)(a->test->end - a->test->start), a->test->start,
					 (int)(b->test->end - b->test->start), b->test->start),
			  "join them with ||");
}

static struct error *check_node(const struct filter_node *node, const struct subject *subjects)
{
	struct error *warning =
		node->kind == FILTER_TEST ? check_alone(&subjects[node->test]) : NULL;

	for (const struct filter_node *child = node->children; !warning && child;
	     child = child->next) {
		warning = check_node(child, subjects);
		for (const struct filter_node *earlier = node->children;
		     !warning && node->kind == FILTER_ALL && earlier != child;
		     earlier = earlier->next)
			warning = check_pair(earlier, child, subjects);
	}
	return warning;
}

struct error *filter_lint(const struct filter *filter, const struct trace_format *format)
{
	if (!filter->root || !filter_format_is_usual(format))
		return NULL;

	AUTO_FREE struct subject *subjects = mem_array(filter->count, sizeof(*subjects));

	for (size_t i = 0; i < filter->count; i++) {
		struct subject *s = &subjects[i];

		*s = (struct subject){ &filter->tests[i], format };
		s->has_meaning =
			filter_meaning_find(s->test, &(struct filter_scope){ format }, &s->meaning);
	}

	struct error *warning = check_node(filter->root, subjects);

	for (size_t i = 0; i < filter->count; i++)
		filter_meaning_free(&subjects[i].meaning);
	return warning;
}
