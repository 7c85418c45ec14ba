#include "lib/where/kernel_part.h"

#include "lib/filter/kernel_text.h"
#include "lib/trace/field.h"
#include "lib/where/condition.h"

/* A probe is left out, since its hits are also counted to find those that the kernel missed. */
static bool may_drop_hits(const struct event *event, const struct options *options)
{
	const struct attr *attr = &event->attr;

	if (options->exact || options->tracefs || options_pair(options) ||
	    options_have_context(options))
		return false;
	return event->format && filter_format_is_usual(event->format) && !event->probe &&
	       !event->group && !(attr->flags & (ATTR_FREQ | ATTR_INHERIT_STAT)) &&
	       attr->sample_period == 1 && !HAS_SAMPLED(attr, READ);
}

/* Null unless the kernel sees the field as the output shows it. */
static const struct trace_field *kernels_field(const struct condition_test *test,
					       const struct source *source)
{
	const struct trace_field *field = condition_payload_field(test, source);

	if (!field || test->is_null)
		return NULL;

	enum filter_type type = filter_field_find(source->format, field->name).type;

	if (field->kind == FIELD_TEXT)
		return type == FILTER_TEXT && strcmp(source->format->system, "syscalls") ? field
											 : NULL;
	return field_is_scalar(field) && field->kind != FIELD_BOOLEAN && type == FILTER_NUMBER
		       ? field
		       : NULL;
}

static bool write_test(char **text, const struct condition *condition,
		       const struct condition_test *test, const struct source *source)
{
	const struct trace_field *field = kernels_field(test, source);
	const struct filter_test *written = test->written;

	if (!field || !condition_suits(condition, test, source))
		return false;
	mem_append(text, "%s %s ", field->name, filter_op_text(written->op));
	if (written->literal == FILTER_BARE)
		mem_append(text, "%s", written->value);
	else
		mem_append(text, "%.*s", (int)(written->end - written->value_at),
			   written->value_at);
	return true;
}

/* Appends @node to *@text, in the names of the payload. False if it has a test of anything else. */
static bool write_node(char **text, const struct condition *condition,
		       const struct filter_node *node, const struct source *source)
{
	bool has_brackets = node->negated || node->kind != FILTER_TEST;

	mem_append(text, "%s", node->negated ? "!(" : has_brackets ? "(" : "");
	if (node->kind == FILTER_TEST &&
	    !write_test(text, condition, &condition->tests[node->test], source))
		return false;
	for (const struct filter_node *child = node->children; child; child = child->next) {
		if (!write_node(text, condition, child, source))
			return false;
		mem_append(text, "%s",
			   !child->next		      ? ""
			   : node->kind == FILTER_ALL ? " && "
						      : " || ");
	}
	mem_append(text, "%s", has_brackets ? ")" : "");
	return true;
}

/* Joins to *@text each term of @node, between its &&, that is about the payload alone. */
static void add_terms(char **text, const struct condition *condition,
		      const struct filter_node *node, const struct source *source)
{
	AUTO_FREE char *term = NULL;

	if (node->kind == FILTER_ALL && !node->negated)
		for (const struct filter_node *child = node->children; child; child = child->next)
			add_terms(text, condition, child, source);
	else if (write_node(&term, condition, node, source))
		mem_append(text, "%s%s", *text ? " && " : "", term);
}

char *kernel_part_find(const struct event *event, const struct options *options, int command_pid)
{
	if (!options->where || !may_drop_hits(event, options))
		return NULL;

	const struct source source = { &(struct catalog){ .arch = arch_host() },
				       .attr = event->attr, .asked = event->attr,
				       .format = event->format };
	AUTO(condition_free) struct condition condition = { 0 };
	AUTO_FILTER struct filter filter = { 0 };
	AUTO_FREE char *terms = NULL;

	condition_init(&condition, options);
	condition_set_pids(&condition, options, command_pid);
	add_terms(&terms, &condition, condition.filter.root, &source);
	if (!terms)
		return NULL;
	filter_parse(terms, &filter);
	return filter_kernel_text(&filter, &(struct filter_scope){ event->format, &condition.pids },
				  FILTER_REWRITE_ALL);
}
