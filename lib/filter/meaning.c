#include "lib/filter/meaning.h"

#include <ctype.h>
#include <fcntl.h>

#include "lib/filter/glob.h"
#include "lib/filter/tasks.h"
#include "lib/trace/field.h"

static void add_case(struct filter_meaning *meaning, struct filter_case added)
{
	*MEM_PUSH(meaning->cases, meaning->count) = added;
}

static void add_range(struct filter_meaning *meaning, u64 low, u64 high)
{
	add_case(meaning, (struct filter_case){ FILTER_CASE_RANGE, low, high });
}

/* As in C, -1 equals an unsigned int of 4294967295, and 0xffffff9c equals an int of -100. */
static void add_equal(struct filter_meaning *meaning, u64 number, bool is_negative)
{
	const struct filter_field *field = &meaning->field;
	bool repeats_sign = field_extend(number, field->width, true) == number;

	if (number > low_bits(8 * field->width) &&
	    !(repeats_sign && (is_negative || field->size == 8)))
		return;
	number = field_extend(number, field->width, field->has_sign);
	add_range(meaning, number, number);
}

/* Unlike in C, <, <=, > and >= convert neither side: every unsigned value is above -1. */
static void add_ordered(struct filter_meaning *meaning, enum filter_op op, u64 number,
			bool is_negative)
{
	u64 min = filter_field_min(&meaning->field), max = filter_field_max(&meaning->field);
	bool wants_less = op == FILTER_LT || op == FILTER_LE;
	bool is_strict = op == FILTER_LT || op == FILTER_GT;

	if (is_negative ? (s64)number < (s64)min : number > max) {
		if (wants_less != is_negative)
			add_range(meaning, min, max);
	} else if (is_strict && number == (wants_less ? min : max)) {
		return;
	} else if (wants_less) {
		add_range(meaning, min, number - is_strict);
	} else {
		add_range(meaning, number + is_strict, max);
	}
}

/* The bits above a signed field's width are copies of its sign bit. */
static void add_bits(struct filter_meaning *meaning, enum filter_case_kind kind, u64 bits)
{
	const struct filter_field *field = &meaning->field;
	u64 own = bits & low_bits(8 * field->width);

	if (own != bits && field->has_sign)
		own |= filter_field_sign_bit(field);
	if (own)
		add_case(meaning, (struct filter_case){ kind, .bits = own });
}

/*
 * The bits that must all be clear for --names to print @zero_name, a name whose value is 0, such as
 * O_RDONLY.
 */
static u64 bits_against(const char *zero_name, const struct constants *names)
{
	u64 bits = names->are_bits ? 0 : ~0ULL;

	if (!strcmp(zero_name, "O_RDONLY"))
		return O_WRONLY | O_RDWR;

	/* "R+" is the state R too. */
	for (size_t i = 0; i < names->count; i++)
		if (strcmp(names->items[i].name, "+"))
			bits |= names->items[i].value;
	return bits;
}

static void add_zero_names(struct filter_meaning *meaning, const char *words,
			   const struct constants *names)
{
	AUTO_FREE char *copy = mem_strdup(words);

	for (char *rest = copy; rest;) {
		const struct constant *found = constants_find(names, text_trim(strsep(&rest, "|")));

		if (found && !found->value)
			add_bits(meaning, FILTER_CASE_NO_BIT, bits_against(found->name, names));
	}
}

static bool is_negative(const struct filter_meaning *meaning, const char *words, u64 value)
{
	return (s64)value < 0 &&
	       (*words == '-' || (meaning->field.has_sign && !isdigit((u8)*words)));
}

static bool add_choices(struct filter_meaning *meaning, const char *words,
			const struct constants *names)
{
	AUTO_FREE char *copy = mem_strdup(words);

	for (char *rest = copy; rest;) {
		const char *word = text_trim(strsep(&rest, "|"));
		u64 value;

		if (!filter_word_value(word, names, &value))
			return false;
		add_equal(meaning, value, is_negative(meaning, word, value));
	}
	return true;
}

static bool add_words(struct filter_meaning *meaning, const struct filter_test *test,
		      const struct filter_scope *scope)
{
	AUTO_CONSTANTS struct constants names = { 0 };
	AUTO_FREE char *unknown = NULL;
	const char *words = test->value;
	u64 value;

	if (meaning->field.field && !filter_number_parse(words, &value))
		filter_field_names_on(scope->arch ?: arch_host(), scope->format,
				      meaning->field.field, &names);
	if (filter_words_are_choices(words, &names))
		return filter_test_is_equality(test) && add_choices(meaning, words, &names);
	if (!filter_words_value(words, &names, &value, &unknown))
		return false;
	if (filter_test_is_equality(test)) {
		add_equal(meaning, value, is_negative(meaning, words, value));
	} else if (test->op != FILTER_ANY_BIT) {
		add_ordered(meaning, test->op, value, is_negative(meaning, words, value));
	} else if (names.count && !names.are_bits && (s64)value < 0) {
		return false; /* "ret & ENOENT" */
	} else {
		add_bits(meaning, FILTER_CASE_ANY_BIT, value);
		add_zero_names(meaning, words, &names);
	}
	return true;
}

static bool add_pids(struct filter_meaning *meaning, const struct filter_test *test,
		     const struct filter_scope *scope)
{
	bool is_own = filter_test_is_own_pid(test);
	const struct numbers *pids = is_own && scope->threads ? scope->threads : scope->pids;

	if (is_own && scope->every_hit_is_pid) {
		add_ordered(meaning, FILTER_GE, filter_field_min(&meaning->field), true);
		return true;
	}
	if (!pids || !pids->count || (pids->count > 1 && !filter_test_is_equality(test)))
		return false;
	if (test->op == FILTER_ANY_BIT)
		add_bits(meaning, FILTER_CASE_ANY_BIT, pids->items[0]);
	else if (!filter_test_is_equality(test))
		add_ordered(meaning, test->op, pids->items[0], false);
	for (size_t i = 0; filter_test_is_equality(test) && i < pids->count; i++)
		add_equal(meaning, pids->items[i], false);
	return true;
}

/* For a field that is one CPU, both == and & ask whether that CPU is in the list. */
static bool add_cpus(struct filter_meaning *meaning, const struct filter_test *test)
{
	AUTO_NUMBERS struct numbers cpus = { 0 };
	AUTO_ERROR struct error *err = numbers_parse(test->value, &cpus);

	if (!filter_test_is_equality(test) && test->op != FILTER_ANY_BIT)
		return false;
	if (err || !cpus.count || cpus.items[0] < 0 || meaning->field.type == FILTER_CPU_MASK ||
	    !filter_field_is_word(&meaning->field)) {
		add_case(meaning, (struct filter_case){ FILTER_CASE_CPUS });
		return true;
	}
	for (size_t i = 0;
	     i < cpus.count && (u64)cpus.items[i] <= filter_field_max(&meaning->field); i++)
		if (i && cpus.items[i] == cpus.items[i - 1] + 1)
			meaning->cases[meaning->count - 1].high++;
		else
			add_range(meaning, cpus.items[i], cpus.items[i]);
	return true;
}

/* A test of a task's name holds for the name as the kernel cuts it, to FILTER_COMM_MAX bytes. */
static bool add_text(struct filter_meaning *meaning, const struct filter_test *test)
{
	const struct filter_field *field = &meaning->field;
	bool is_glob = test->op == FILTER_GLOB;
	const char *written = test->value;

	if (test->literal != FILTER_QUOTED || (!is_glob && !filter_test_is_equality(test)) ||
	    strlen(written) > FILTER_TEXT_MAX)
		return false;
	if (is_glob && *written == '!') {
		meaning->negated = true;
		written++;
	}
	if (is_glob && filter_glob_unsupported(written))
		return false;

	AUTO_FREE char *text = mem_strdup(written);

	if (field->is_comm && is_glob)
		filter_glob_cut(text, FILTER_COMM_MAX);
	else if (field->is_comm)
		text[strnlen(text, FILTER_COMM_MAX)] = '\0';
	if ((is_glob ? filter_glob_shortest_match(text) : strlen(text)) <= filter_field_room(field))
		add_case(meaning,
			 (struct filter_case){ is_glob ? FILTER_CASE_GLOB : FILTER_CASE_TEXT,
					       .text = TAKE(text) });
	return true;
}

static bool add_function(struct filter_meaning *meaning, const struct filter_test *test,
			 const struct trace_format *format)
{
	add_case(meaning,
		 (struct filter_case){ FILTER_CASE_FUNCTION, .text = mem_strdup(test->value) });
	return format && meaning->field.size == format->long_size && filter_test_is_equality(test);
}

bool filter_meaning_find(const struct filter_test *test, const struct filter_scope *scope,
			 struct filter_meaning *meaning)
{
	/* Without a format, take a field that is compared with $PID to be a pid_t. */
	const char *name = !scope->format && filter_test_is_pid(test) ? "common_pid" : test->field;

	return filter_meaning_for(test, filter_field_find(scope->format, name), scope, meaning);
}

bool filter_meaning_for(const struct filter_test *test, struct filter_field tested,
			const struct filter_scope *scope, struct filter_meaning *meaning)
{
	const struct trace_format *format = scope->format;
	const struct filter_field *field = &meaning->field;

	*meaning = (struct filter_meaning){ tested, .negated = test->op == FILTER_NE };
	if (field->type == FILTER_NO_FIELD)
		return false;
	if (test->function)
		return add_function(meaning, test, format);
	if (field->type == FILTER_TEXT || field->type == FILTER_TEXT_POINTER)
		return add_text(meaning, test);
	if (test->literal == FILTER_CPUS)
		return add_cpus(meaning, test);
	if (test->op == FILTER_GLOB || test->ustring || !filter_field_is_word(field) ||
	    (field->field && field->field->place != FIELD_FIXED))
		return false;
	if (filter_test_is_pid(test))
		return add_pids(meaning, test, scope);
	return add_words(meaning, test, scope) ||
	       (format && filter_test_names_function(test, format) &&
		add_function(meaning, test, format));
}

void filter_meaning_free(struct filter_meaning *meaning)
{
	for (size_t i = 0; i < meaning->count; i++)
		free(meaning->cases[i].text);
	free(meaning->cases);
}

bool filter_meaning_is_constant(const struct filter_meaning *meaning, bool *holds)
{
	const struct filter_case *first = meaning->cases;
	bool takes_all = first && first->kind == FILTER_CASE_RANGE &&
			 first->low == filter_field_min(&meaning->field) &&
			 first->high == filter_field_max(&meaning->field);

	*holds = takes_all != meaning->negated;
	return takes_all || !first;
}
