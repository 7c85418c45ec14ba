#include "lib/filter/evaluate.h"

#include <fnmatch.h>

#include "lib/trace/field.h"

struct filter_evaluator {
	char *text;
	struct filter filter;
	struct filter_meaning *meanings; /* one for each of filter.tests */
};

static bool needs_kernel(const struct filter_meaning *meaning)
{
	return meaning->field.type == FILTER_TEXT_POINTER ||
	       (meaning->count && meaning->cases[0].kind >= FILTER_CASE_FUNCTION);
}

struct filter_evaluator *filter_evaluator_new(const char *text, const struct filter_scope *scope)
{
	struct filter_evaluator *evaluator = mem_alloc(sizeof(*evaluator));
	struct filter *filter = &evaluator->filter;

	filter_parse(evaluator->text = mem_strdup(text), filter);
	evaluator->meanings = mem_array(filter->count + 1, sizeof(*evaluator->meanings));

	bool is_usable = !filter->fault && scope->format;

	for (size_t i = 0; is_usable && i < filter->count; i++)
		is_usable =
			filter_meaning_find(&filter->tests[i], scope, &evaluator->meanings[i]) &&
			!needs_kernel(&evaluator->meanings[i]);
	if (!is_usable)
		filter_evaluator_free(TAKE(evaluator));
	return evaluator;
}

void filter_evaluator_free(struct filter_evaluator *evaluator)
{
	if (!evaluator)
		return;
	for (size_t i = 0; i < evaluator->filter.count; i++)
		filter_meaning_free(&evaluator->meanings[i]);
	free(evaluator->meanings);
	filter_free(&evaluator->filter);
	free(evaluator->text);
	free(evaluator);
}

bool filter_evaluator_reads_task(const struct filter_evaluator *evaluator, enum filter_type type)
{
	for (size_t i = 0; i < evaluator->filter.count; i++)
		if (!evaluator->meanings[i].field.field &&
		    evaluator->meanings[i].field.type == type)
			return true;
	return false;
}

static bool text_matches(const struct filter_case *c, struct bytes text)
{
	if (c->kind == FILTER_CASE_TEXT)
		return text.size == strlen(c->text) &&
		       (!text.size || !memcmp(text.data, c->text, text.size));

	AUTO_FREE char *copy = mem_strndup(text.size ? (const char *)text.data : "", text.size);

	return !fnmatch(c->text, copy, 0);
}

static bool case_holds(const struct filter_case *c, const struct filter_field *field,
		       const struct value *value)
{
	if (c->text)
		return value->kind == VALUE_TEXT && text_matches(c, value->bytes);
	if (!value_is_integer(value))
		return false;
	if (c->kind != FILTER_CASE_RANGE)
		return !(value->number & c->bits) == (c->kind == FILTER_CASE_NO_BIT);

	u64 rank = filter_field_rank(field, value->number);

	return rank >= filter_field_rank(field, c->low) &&
	       rank <= filter_field_rank(field, c->high);
}

bool filter_meaning_holds(const struct filter_meaning *meaning, const struct value *value)
{
	for (size_t i = 0; i < meaning->count; i++)
		if (case_holds(&meaning->cases[i], &meaning->field, value))
			return !meaning->negated;
	return meaning->negated;
}

static struct value read_field(const struct filter_field *field, const struct filter_hit *hit)
{
	struct trace_field number = { .width = field->width, .has_sign = field->has_sign };
	struct bytes bytes;

	if (field->type == FILTER_THIS_CPU)
		return (struct value){ VALUE_SIGNED, .number = hit->cpu };
	if (!field->field && hit->comm)
		return (struct value){ VALUE_TEXT, .bytes = bytes_of(hit->comm) };
	if (!field->field || !field_locate(field->field, hit->payload, &bytes))
		return (struct value){ VALUE_NULL };
	if (field->type != FILTER_TEXT)
		return (struct value){ field->has_sign ? VALUE_S64 : VALUE_U64,
				       .number = field_load(&number, bytes.data) };
	return (struct value){ VALUE_TEXT, .bytes = bytes_text(bytes) };
}

bool filter_node_holds(const struct filter_node *node, filter_test_fn *test_holds, void *context)
{
	if (node->kind == FILTER_TEST)
		return test_holds(context, node->test) != node->negated;

	/* One true child decides a FILTER_ANY, and one false child a FILTER_ALL. */
	bool decisive = node->kind == FILTER_ANY;

	for (const struct filter_node *child = node->children; child; child = child->next)
		if (filter_node_holds(child, test_holds, context) == decisive)
			return decisive != node->negated;
	return decisive == node->negated;
}

struct evaluation {
	const struct filter_evaluator *evaluator;
	const struct filter_hit *hit;
};

static bool holds_for_hit(void *context, size_t test)
{
	const struct evaluation *evaluation = context;
	const struct filter_meaning *meaning = &evaluation->evaluator->meanings[test];
	struct value value = read_field(&meaning->field, evaluation->hit);

	return filter_meaning_holds(meaning, &value);
}

bool filter_evaluate(const struct filter_evaluator *evaluator, const struct filter_hit *hit)
{
	return filter_node_holds(evaluator->filter.root, holds_for_hit,
				 &(struct evaluation){ evaluator, hit });
}
