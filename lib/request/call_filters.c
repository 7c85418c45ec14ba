#include "lib/request/call_filters.h"

#include "lib/abi/arch.h"
#include "lib/event/event_probe.h"
#include "lib/filter/evaluate.h"
#include "lib/request/calls.h"
#include "lib/request/pairs.h"

/* The events at one place: a system call, or a probed function. */
struct call {
	struct events halves[2]; /* the entries, and the exits; the events are borrowed */
};

static void write_node(struct buffer *out, const struct filter *filter,
		       const struct filter_node *node, bool is_nested)
{
	bool has_brackets = node->negated || (is_nested && node->kind != FILTER_TEST);

	buffer_puts(out, node->negated ? "!(" : has_brackets ? "(" : "");
	if (node->kind == FILTER_TEST)
		buffer_add(out, filter->tests[node->test].start,
			   filter->tests[node->test].end - filter->tests[node->test].start);
	for (const struct filter_node *child = node->children; child; child = child->next) {
		write_node(out, filter, child, true);
		buffer_puts(out, !child->next ? "" : node->kind == FILTER_ALL ? " && " : " || ");
	}
	buffer_puts(out, has_brackets ? " )" : "");
}

/* Adds the parts of @text that && joins. A filter that cannot be parsed is one part. */
static void cut_into_terms(const char *text, struct strings *terms)
{
	AUTO_FILTER struct filter filter = { 0 };

	if (!text)
		return;
	filter_parse(text, &filter);
	if (filter.fault || filter.root->kind != FILTER_ALL || filter.root->negated) {
		strings_add(terms, mem_strdup(text));
		return;
	}
	for (const struct filter_node *node = filter.root->children; node; node = node->next) {
		AUTO_BUFFER struct buffer term = { 0 };

		write_node(&term, &filter, node, false);
		strings_add(terms, mem_strndup(term.start, buffer_size(&term)));
	}
}

static bool has_term(const struct strings *terms, const char *term)
{
	for (size_t i = 0; i < terms->count; i++)
		if (!strcmp(terms->items[i], term))
			return true;
	return false;
}

static bool has_own_term(const char *filter, const char *other)
{
	AUTO_STRINGS struct strings terms = { 0 };
	AUTO_STRINGS struct strings others = { 0 };

	cut_into_terms(filter, &terms);
	cut_into_terms(other, &others);
	for (size_t i = 0; i < terms.count; i++)
		if (!has_term(&others, terms.items[i]))
			return true;
	return false;
}

bool call_filters_diverge(const char *first, const char *second)
{
	return has_own_term(first, second) && has_own_term(second, first);
}

/* What the tests of a term read, in one event. */
struct reads {
	bool unknown_field;
	bool comm;
	bool changing_field; /* one that can differ between the two halves of a call */
};

static bool is_call_number(const char *name, const struct trace_format *format)
{
	const char *system = format ? format->system : "";

	return (!strcmp(system, "syscalls") && !strcmp(name, "__syscall_nr")) ||
	       (!strcmp(system, "raw_syscalls") && !strcmp(name, "id"));
}

static struct reads reads_of(const char *term, const struct trace_format *format)
{
	AUTO_FILTER struct filter filter = { 0 };
	struct reads reads = { 0 };

	filter_parse(term, &filter);
	for (size_t i = 0; i < filter.count; i++) {
		const char *name = filter.tests[i].field;
		bool in_payload = format && trace_format_field(format, name);
		bool is_comm = !in_payload && !strcasecmp(name, "comm");

		reads.unknown_field |= !in_payload && !is_comm && strcasecmp(name, "cpu");
		reads.comm |= is_comm;
		reads.changing_field |=
			!is_comm && !is_call_number(name, format) && strcmp(name, "common_pid");
	}
	return reads;
}

struct half_filter call_filters_of_recorded(const char *filter, const struct trace_format *format)
{
	struct reads reads = reads_of(filter, format);

	return (struct half_filter){ .is_shared = !reads.changing_field, .reads_comm = reads.comm };
}

static bool can_defer(const char *term, const struct event *event)
{
	struct filter_evaluator *evaluator =
		filter_evaluator_new(term, &(struct filter_scope){ event->format });
	bool can = evaluator && !filter_evaluator_reads_task(evaluator, FILTER_TEXT);

	filter_evaluator_free(evaluator);
	return can;
}

static void join_term(char **filter, const char *term)
{
	AUTO_FREE char *earlier = *filter;

	*filter = earlier ? filter_join(earlier, term) : mem_strdup(term);
}

/* @others are the terms of @other, the event of the call's other half. */
static void divide(struct event *event, const struct event *other, const struct strings *others,
		   bool may_defer)
{
	AUTO_STRINGS struct strings terms = { 0 };
	AUTO_FREE char *kernels = NULL;
	struct half_filter *half = &event->half;
	bool is_changed = false;

	cut_into_terms(event->filter, &terms);
	half->is_shared = true;
	for (size_t i = 0; i < terms.count; i++) {
		const char *term = terms.items[i];
		struct reads here = reads_of(term, event->format);
		struct reads there = reads_of(term, other->format);
		bool is_in_both = has_term(others, term) && !there.unknown_field;
		bool is_shared = is_in_both && !here.changing_field;

		/* A glob gives its filter to both halves, though only one may have the field. */
		if (is_in_both && here.unknown_field) {
			is_changed = true;
			continue;
		}
		half->is_own |= !is_in_both;
		if (!is_shared && may_defer && can_defer(term, event)) {
			join_term(&half->deferred, term);
			is_changed = true;
			continue;
		}
		join_term(&kernels, term);
		half->is_shared &= is_shared;
		half->reads_comm |= here.comm;
	}
	if (half->deferred)
		event->added.sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_CPU;
	if (is_changed) {
		free(event->filter);
		event->filter = TAKE(kernels);
	}
}

/* Whether an event is listed twice, to get the hits of two filters. */
static bool has_repeats(const struct events *half)
{
	for (size_t i = 1; i < half->count; i++)
		if (strcmp(half->items[i]->filter ?: "", half->items[0]->filter ?: ""))
			return true;
	return false;
}

static bool is_paired(const struct event *entry, const struct event *exit,
		      const struct options *options)
{
	struct custom_pair custom;

	for (size_t i = 0; i < json_array_size(options->pair); i++)
		if (pairs_read_custom(json_array_get(options->pair, i), &custom) &&
		    !json_object_size(custom.by) &&
		    call_event_is_named(custom.from, entry->name, entry->format) &&
		    call_event_is_named(custom.to, exit->name, exit->format))
			return true;
	return options->pairs_calls;
}

static bool samples_every_hit(const struct event *event)
{
	return !(event->attr.flags & ATTR_FREQ) && event->attr.sample_period == 1;
}

/* The stack pointer tells which of a function's calls has returned. */
static void add_stack_pointer(struct event *event)
{
	if (event->probe != PROBE_USER || !event->named || !arch_host()->stack_reg)
		return;
	event->added.sample_type |= PERF_SAMPLE_REGS_USER;
	event->added.sample_regs_user |= arch_host()->stack_reg;
}

static void settle_call(const struct call *call, const struct options *options)
{
	const struct events *halves = call->halves;
	const struct event *entry = halves[0].items[0], *exit = halves[1].items[0];
	bool pairs = is_paired(entry, exit, options);
	bool may_defer = !options->exact && !has_repeats(&halves[0]) && !has_repeats(&halves[1]) &&
			 samples_every_hit(entry) && samples_every_hit(exit);
	struct strings terms[2] = { 0 };

	cut_into_terms(entry->filter, &terms[0]);
	cut_into_terms(exit->filter, &terms[1]);
	for (int half = 0; half < 2; half++) {
		for (size_t i = 0; i < halves[half].count; i++) {
			if (pairs)
				divide(halves[half].items[i], half ? entry : exit, &terms[!half],
				       may_defer);
			if (!options->exact &&
			    (pairs || format_has(options->format, FORMAT_IS_RECORDING)))
				add_stack_pointer(halves[half].items[i]);
		}
	}
	strings_free(&terms[0]);
	strings_free(&terms[1]);
}

void call_filters_settle(const struct events *events, const struct options *options)
{
	AUTO_FREE struct call *calls = mem_array(events->count, sizeof(*calls));
	AUTO_JSON json_t *places = json_object();

	for (size_t i = 0; i < events->count; i++) {
		struct event *event = events->items[i];

		if (!attr_samples(&event->attr))
			continue;

		AUTO_FREE char *probed = probe_place(event);
		struct call_half half =
			call_half_of(event->name, event->format, probed, probe_is_return(event));
		size_t call = call_half_index(places, half, i);
		struct events *list = &calls[call].halves[half.is_exit];

		*MEM_PUSH(list->items, list->count) = event;
	}
	for (size_t i = 0; i < events->count; i++) {
		if (calls[i].halves[0].count && calls[i].halves[1].count)
			settle_call(&calls[i], options);
		free(calls[i].halves[0].items);
		free(calls[i].halves[1].items);
	}
}
