#include "lib/where/condition.h"

#include <ctype.h>
#include <fnmatch.h>

#include "lib/base/pattern.h"
#include "lib/filter/evaluate.h"
#include "lib/filter/tasks.h"
#include "lib/json/jsonw.h"
#include "lib/select/binding.h"
#include "lib/trace/argument_names.h"

/*
 * What a test means for one event. A field outside the payload has no declared sign, so there is
 * one meaning for negative values and one for the rest.
 */
struct reading {
	bool is_known;
	struct filter_meaning without_sign, with_sign;
};

/*
 * Turns a value such as 5ms into nanoseconds. "1m" is converted only for a duration or a time: for
 * any other field it more likely means a million, so it is left to be refused.
 */
static void convert_time(struct filter_test *test)
{
	AUTO_JSON json_t *text = json_string_nocheck(test->value);
	u64 number;

	if (test->literal != FILTER_BARE || !isdigit((u8)*test->value) ||
	    !isalpha((u8)test->value[strlen(test->value) - 1]) ||
	    filter_number_parse(test->value, &number))
		return;
	if (!fnmatch("*m", test->value, 0) &&
	    !pattern_matches("{,entry.}{duration,time}", test->field))
		return;

	AUTO_ERROR struct error *not_a_time = number_from_json_time(text, &number);

	if (not_a_time)
		return;
	free(test->value);
	test->value = mem_printf("%llu", number);
}

/*
 * Turns a name such as O_CREAT in a test of args.NAME into its number. A line of `trace` has no
 * format to look it up in, but each name is unique among all system calls' arguments.
 */
static void convert_argument_names(struct filter_test *test)
{
	AUTO_CONSTANTS struct constants names = { 0 };
	AUTO_FREE char *unknown = NULL;
	u64 number;

	/* Skip arg0 to arg5: they may be from another architecture, where the values differ. */
	if (test->literal != FILTER_BARE || fnmatch("args.*", test->field, 0) ||
	    !fnmatch("args.arg[0-5]", test->field, 0) || filter_number_parse(test->value, &number))
		return;
	argument_names_list_all(arch_host(), &names);
	if (!filter_words_value(test->value, &names, &number, &unknown))
		return;
	free(test->value);
	test->value = mem_printf("%lld", (s64)number);
}

static void test_init(struct condition_test *test, struct filter_test *written,
		      const struct options *options)
{
	/* As in a kernel filter, "common_pid == $PID" holds in every thread of the process. */
	bool means_process = filter_test_is_own_pid(written) && !options->target.tids.count;
	AUTO_FREE char *path = mem_strdup(means_process ? "pid" : written->field);
	const size_t head_size =
		strstr(path, ".*") ? (size_t)(strstr(path, ".*") - path) : strlen(path);
	AUTO_FREE char *head = mem_strndup(path, head_size);
	AUTO_FREE char *inside = path[head_size] ? mem_strdup(path + head_size + 1) : NULL;

	convert_time(written);
	if (options->mode == MODE_TRACE)
		convert_argument_names(written);
	for (char *rest = inside; rest;)
		strings_add(&test->inside, mem_strdup(strsep(&rest, ".")));
	for (char *star = path; (star = strchr(star, '*'));)
		*star = '0';
	test->written = written;
	test->selector = selector_new(head);
	test->first = selector_new(path);
	test->is_null = written->literal == FILTER_BARE && !strcmp(written->value, "null");
}

void condition_init(struct condition *condition, const struct options *options)
{
	*condition = (struct condition){ 0 };
	filter_parse_paths(options->where, &condition->filter);
	condition->tests = mem_array(condition->filter.count, sizeof(*condition->tests));
	for (size_t i = 0; i < condition->filter.count; i++)
		test_init(&condition->tests[i], &condition->filter.tests[i], options);
}

void condition_free(struct condition *condition)
{
	for (size_t i = 0; i < condition->filter.count; i++) {
		struct condition_test *test = &condition->tests[i];

		for (size_t r = 0; r < test->reading_count; r++) {
			filter_meaning_free(&test->readings[r].without_sign);
			filter_meaning_free(&test->readings[r].with_sign);
		}
		free(test->readings);
		strings_free(&test->inside);
		selector_free(test->selector);
		selector_free(test->first);
	}
	free(condition->tests);
	numbers_free(&condition->pids);
	filter_free(&condition->filter);
}

static void add_pids(struct numbers *pids, const struct numbers *ids)
{
	for (size_t i = 0; i < ids->count; i++)
		if (ids->items[i] > 0)
			numbers_add(pids, ids->items[i]);
}

void condition_set_pids(struct condition *condition, const struct options *options, int command_pid)
{
	condition->pids.count = 0;
	if (command_pid) {
		numbers_add(&condition->pids, command_pid);
		return;
	}
	add_pids(&condition->pids, &options->target.pids);
	add_pids(&condition->pids, &options->target.tids);
	numbers_sort(&condition->pids);
}

void condition_begin(struct condition *condition, const struct run_info *run)
{
	for (size_t i = 0; i < condition->filter.count; i++)
		selector_begin(condition->tests[i].selector, run);
}

/* The selector for what follows "entry.", or else for the whole path. */
static const struct selector *own_selector(const struct condition_test *test)
{
	return test->first->inner ?: test->first;
}

const struct trace_field *condition_payload_field(const struct condition_test *test,
						  const struct source *source)
{
	struct binding binding = selector_bind(own_selector(test), source);

	return binding.place == PLACE_PAYLOAD && binding.used == own_selector(test)->keys.count
		       ? binding.payload
		       : NULL;
}

/*
 * The field as the output shows it. So a char * is a number here, though in a kernel filter it is
 * the text that it points to.
 */
static struct filter_field field_of(const struct condition_test *test, const struct source *source,
				    enum selector_type type, bool has_sign)
{
	const struct trace_field *payload = condition_payload_field(test, source);
	struct filter_field field = { .size = 8, .width = 8, .has_sign = has_sign };

	if (payload)
		field = filter_field_find(source->format, payload->name);
	else
		field.is_comm = !strcmp(own_selector(test)->path, "comm");
	field.type = type == SELECTOR_TEXT ? FILTER_TEXT : FILTER_NUMBER;
	return field;
}

/*
 * Returns false if @test does not suit its field. *@meaning then holds only if the operator is !=.
 */
static bool find_meaning(const struct condition *condition, const struct condition_test *test,
			 const struct source *source, bool has_sign, struct filter_meaning *meaning)
{
	const struct filter_scope scope = { source->format, &condition->pids,
					    .arch = source->catalog->arch };
	enum selector_type type = selector_type_in(test->first, source);
	struct filter_test read = *test->written;
	bool is_truth = read.literal == FILTER_BARE && type != SELECTOR_NUMBER &&
			pattern_matches("{true,false}", read.value);

	if (is_truth)
		read.value = *read.value == 't' ? "1" : "0";
	if (type == SELECTOR_ANY && read.literal == FILTER_QUOTED)
		type = SELECTOR_TEXT;
	if (filter_meaning_for(&read, field_of(test, source, type, has_sign), &scope, meaning) &&
	    type != SELECTOR_COMPOUND &&
	    !(meaning->count && meaning->cases[0].kind >= FILTER_CASE_FUNCTION))
		return true;
	filter_meaning_free(meaning);
	*meaning = (struct filter_meaning){ .negated = read.op == FILTER_NE };
	return false;
}

bool condition_suits(const struct condition *condition, const struct condition_test *test,
		     const struct source *source)
{
	AUTO_FILTER_MEANING struct filter_meaning meaning = { 0 };

	if (test->is_null)
		return filter_test_is_equality(test->written);

	/* A mark such as "unfinished" is true or missing, so refuse a test that true would fail. */
	return find_meaning(condition, test, source, false, &meaning) &&
	       (selector_type_in(test->first, source) != SELECTOR_MARK ||
		filter_meaning_holds(&meaning, &(struct value){ VALUE_UNSIGNED, .number = 1 }));
}

static NOINLINE void add_reading(const struct condition *condition, struct condition_test *test,
				 const struct source *source)
{
	while (test->reading_count <= source->index)
		(void)MEM_PUSH(test->readings, test->reading_count);

	struct reading *reading = &test->readings[source->index];

	reading->is_known = true;
	find_meaning(condition, test, source, false, &reading->without_sign);
	find_meaning(condition, test, source, true, &reading->with_sign);
}

/* One sample that is being tested. */
struct trial {
	struct condition *condition;
	const struct record *rec;
	u64 origin;
};

static bool value_holds(const struct trial *trial, struct condition_test *test,
			const struct value *value)
{
	bool is_missing = !value || value->kind == VALUE_NULL;

	if (is_missing || test->is_null)
		return test->is_null && is_missing == (test->written->op == FILTER_EQ);

	const struct source *source = selector_holder(test->selector, trial->rec)->source;
	struct value shown = *value;

	if (source->index >= test->reading_count || !test->readings[source->index].is_known)
		add_reading(trial->condition, test, source);
	if (shown.kind == VALUE_TIME)
		shown = value_of_time(shown.number, trial->origin);
	else if (shown.kind == VALUE_BOOL)
		shown = (struct value){ VALUE_UNSIGNED, .number = !!shown.number };

	const struct reading *reading = &test->readings[source->index];

	return filter_meaning_holds(
		value_is_negative(&shown) ? &reading->with_sign : &reading->without_sign, &shown);
}

/* Follows the keys of ->inside from the position @key on, and at a "*" tries each element. */
static bool holds_inside(const struct trial *trial, struct condition_test *test,
			 const struct value *value, size_t key)
{
	if (!value || key == test->inside.count)
		return value_holds(trial, test, value);
	if (*test->inside.items[key] != '*' || value->kind != VALUE_ARRAY)
		return holds_inside(trial, test, selector_look_up(value, test->inside.items[key]),
				    key + 1);
	value_for_each(element, value)
		if (holds_inside(trial, test, element, key + 1))
			return true;
	return false;
}

static bool test_holds(void *context, size_t index)
{
	const struct trial *trial = context;
	struct condition_test *test = &trial->condition->tests[index];

	return holds_inside(trial, test, selector_get(test->selector, trial->rec), 0);
}

bool condition_holds(struct condition *condition, const struct record *rec, u64 origin)
{
	return rec->source && filter_node_holds(condition->filter.root, test_holds,
						&(struct trial){ condition, rec, origin });
}
