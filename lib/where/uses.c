#include "lib/where/uses.h"

#include "lib/event/event_probe.h"
#include "lib/filter/fault.h"
#include "lib/select/selection.h"
#include "lib/where/lines.h"

enum outcomes {
	MAY_FAIL = 1,
	MAY_HOLD = 2,
	EITHER = MAY_FAIL | MAY_HOLD
};

/*
 * Which outcomes @node can have on @line. For EITHER, adds to @deciding the tests that the outcome
 * depends on.
 */
static enum outcomes find_outcomes(const struct condition *condition,
				   const struct filter_node *node, const struct line *line,
				   struct numbers *deciding)
{
	const enum outcomes settling = node->kind == FILTER_ALL ? MAY_FAIL : MAY_HOLD;
	const size_t count_before = deciding->count;
	enum outcomes result = EITHER ^ settling;

	if (node->kind == FILTER_TEST) {
		const struct condition_test *test = &condition->tests[node->test];

		numbers_add(deciding, (int)node->test);
		result = line_has(line, test->first)			   ? EITHER
			 : test->is_null && test->written->op == FILTER_EQ ? MAY_HOLD
									   : MAY_FAIL;
	}
	for (const struct filter_node *child = node->children; child && result != settling;
	     child = child->next) {
		enum outcomes part = find_outcomes(condition, child, line, deciding);

		if (part & settling)
			result = part;
	}
	if (result == EITHER)
		return EITHER;
	deciding->count = count_before;
	return node->negated ? EITHER ^ result : result;
}

/*
 * Fills in @used. First comes an element for each test: whether it can decide if some line is
 * selected. With @shown, there follows one for each of its fields: whether some selected line has
 * the field. The last says whether any line can be selected.
 */
static void find_uses(const struct condition *condition, const struct selection *shown,
		      const struct options *options, const struct lines *lines, bool *used)
{
	AUTO_NUMBERS struct numbers deciding = { 0 };
	struct selector *weight = options->weight ? selector_new(options->weight) : NULL;

	for (const struct line *line = lines->items; line < lines->items + lines->count; line++) {
		const struct filter_node *root = condition->filter.root;
		bool is_shown = !root ||
				find_outcomes(condition, root, line, &deciding) & MAY_HOLD ||
				options_have_context(options);

		while (deciding.count)
			used[deciding.items[--deciding.count]] = true;
		if (!shown || !is_shown || (weight && !line_has(line, weight)))
			continue;
		for (size_t i = 0; i < shown->columns.count; i++)
			used[condition->filter.count + i] |= line_has(line, shown->selectors[i]);
		used[condition->filter.count + shown->columns.count] = true;
	}
	selector_free(weight);
}

/* Returns the array that find_uses() fills in. The caller frees it. */
static bool *uses_of(const struct condition *condition, const struct selection *shown,
		     const struct options *options, const struct catalog *catalog, bool pairs_calls)
{
	AUTO(lines_free) struct lines lines = { 0 };
	bool *used = mem_array(condition->filter.count + COLUMNS_MAX + 1, sizeof(*used));

	lines_find(&lines, options, catalog, pairs_calls);
	find_uses(condition, shown, options, &lines, used);
	return used;
}

bool uses_need_pairs(const struct options *options, const struct catalog *catalog)
{
	if ((!options->where && !options->weight) || options_pair(options) || options->unordered ||
	    format_has(options->format, FORMAT_IS_RECORDING))
		return false;

	AUTO(condition_free) struct condition condition = { 0 };
	AUTO(selection_free) struct selection shown = { 0 };

	if (options->where)
		condition_init(&condition, options);
	selection_init(&shown, options->by.count ? &options->by : &options->fields);

	AUTO_FREE bool *apart = uses_of(&condition, &shown, options, catalog, false);
	AUTO_FREE bool *paired = uses_of(&condition, &shown, options, catalog, true);

	for (size_t i = 0; i <= condition.filter.count + shown.columns.count; i++)
		if (paired[i] && !apart[i])
			return true;
	return false;
}

bool uses_need_pairs_of(const struct options *options, const struct events *events)
{
	AUTO(catalog_free) struct catalog catalog = { .arch = arch_host() };
	AUTO_STRINGS struct strings places = { 0 };

	for (size_t i = 0; (options->where || options->weight) && i < events->count; i++) {
		const struct event *event = events->items[i];
		struct source *source = catalog_add(&catalog, event->name, &event->attr);
		char *place = probe_place(event);

		source->attr.sample_type |= event->added.sample_type | options->needed_fields;
		source->format = event->format;
		source->probe_place = place;
		source->on_return = probe_is_return(event);
		if (place)
			strings_add(&places, place);
	}
	return uses_need_pairs(options, &catalog);
}

/* The first line that has the field of @with, and that of @also unless @also is null. */
static const struct line *find_line(const struct lines *lines, const struct condition_test *with,
				    const struct condition_test *also)
{
	for (const struct line *line = lines->items; line < lines->items + lines->count; line++)
		if (line_has(line, with->first) && (!also || line_has(line, also->first)))
			return line;
	return NULL;
}

static struct error *explain(const struct condition *condition, const struct condition_test *test,
			     const struct lines *lines)
{
	const struct line *line = find_line(lines, test, NULL);
	const char *field = test->written->field;

	if (!line)
		return error_hint(error_new(ERROR_REQUEST, "no pair of the run has %s", field),
				  "give a sys_enter_* with its sys_exit_*, or --pair=FROM,TO; "
				  "entry.FIELD is a field of the first of the two");
	for (size_t i = 0; i < condition->filter.count; i++) {
		const struct condition_test *other = &condition->tests[i];
		const struct line *apart = find_line(lines, other, NULL);

		if (!apart || find_line(lines, test, other))
			continue;

		struct error *err = error_new(ERROR_REQUEST, "%s and %s are never on one line",
					      field, other->written->field);

		if (line->own.member_schema)
			return error_hint(err, "no call has both; join their tests with ||");
		return error_hint(err,
				  "join their tests with ||, or make one line of their events with "
				  "--pair=%s,%s",
				  line->own.name, apart->own.name);
	}
	return error_hint(error_new(ERROR_REQUEST,
				    "no line has %s and all the fields that it is tested with",
				    field),
			  "join the tests of different events with ||");
}

struct error *uses_check(const struct condition *condition, const struct options *options,
			 const struct catalog *catalog)
{
	AUTO(lines_free) struct lines lines = { 0 };
	AUTO_FREE bool *used = mem_array(condition->filter.count, sizeof(*used));
	const struct condition_test *idle = NULL;

	lines_find(&lines, options, catalog, options->pairs_calls);
	find_uses(condition, NULL, options, &lines, used);

	/*
	 * Prefer to blame a field that no line has, since that may be why other tests have no
	 * effect.
	 */
	for (size_t i = 0; i < condition->filter.count; i++)
		if (!used[i] && (!idle || !find_line(&lines, &condition->tests[i], NULL)))
			idle = &condition->tests[i];
	return idle ? filter_blame_request(explain(condition, idle, &lines), &condition->filter,
					   idle->written->start)
		    : NULL;
}
