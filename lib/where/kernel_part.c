#include "lib/where/kernel_part.h"

#include "lib/event/event_probe.h"
#include "lib/filter/kernel_text.h"
#include "lib/select/binding.h"
#include "lib/trace/field.h"
#include "lib/where/condition.h"

static bool may_drop_hits(const struct event *event, const struct options *options)
{
	const struct attr *attr = &event->attr;

	if (options->exact || options->tracefs || options_pair(options) ||
	    options_have_context(options))
		return false;

	/*
	 * A filter must not drop a probe's marks (lib/probe/points.h), and would test wrong values
	 * there, since a mark's fields are not the arguments of its call.
	 */
	if (event->probe && (!event->spec || event->spec->points.has_marks))
		return false;
	return event->format && filter_format_is_usual(event->format) && !event->group &&
	       !(attr->flags & (ATTR_FREQ | ATTR_INHERIT_STAT)) && attr->sample_period == 1 &&
	       !HAS_SAMPLED(attr, READ);
}

static bool kernel_sees(const struct trace_field *field, const struct trace_format *format)
{
	enum filter_type type = filter_field_find(format, field->name).type;

	/* A probe's text may be null, and perf2json rewrites or adds the fields named __probe_*. */
	if (filter_format_is_probe(format) &&
	    (field->kind == FIELD_TEXT || field_name_has_probe_prefix(field->name)))
		return false;
	if (field->kind == FIELD_TEXT)
		return type == FILTER_TEXT && strcmp(format->system, "syscalls");
	return field_is_scalar(field) && field->kind != FIELD_BOOLEAN && type == FILTER_NUMBER;
}

/*
 * The kernel's name for the field of @test, or null unless the kernel sees the field as the output
 * shows it. The line's "comm" comes from records, and can differ from the task's name at the hit.
 */
static const char *kernels_name(const struct condition_test *test, const struct source *source)
{
	const struct trace_field *field = condition_payload_field(test, source);
	const struct sample_field *own = selector_bind(test->first, source).sample;

	if (test->is_null)
		return NULL;
	if (own && own->bit == PERF_SAMPLE_CPU)
		return filter_field_find(source->format, "cpu").type == FILTER_THIS_CPU ? "cpu"
											: NULL;
	return field && kernel_sees(field, source->format) ? field->name : NULL;
}

static bool write_test(char **text, const struct condition *condition,
		       const struct condition_test *test, const struct source *source)
{
	const char *name = kernels_name(test, source);
	const struct filter_test *written = test->written;

	if (!name || !condition_suits(condition, test, source))
		return false;
	mem_append(text, "%s %s ", name, filter_op_text(written->op));
	if (written->literal == FILTER_BARE)
		mem_append(text, "%s", written->value);
	else
		mem_append(text, "%.*s", (int)(written->end - written->value_at),
			   written->value_at);
	return true;
}

/* Appends @node to *@text, in the kernel's names. False if the kernel cannot test all of it. */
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

/* Splits @node at its &&, and adds to *@text each term that the kernel can test. */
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
				       .attr = event->attr, .asked = asked_attr_of(&event->attr),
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
