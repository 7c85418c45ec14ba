#include "lib/filter/kernel_text.h"

#include <stdint.h>
#include <unistd.h>

#include "lib/filter/glob.h"
#include "lib/trace/field.h"

/* No kernel takes a filter this long, since the limit is a page. */
#define FILTER_SIZE_MAX 65536

/* The terms of a chain of && or of ||. Each term is a test, "(...)" or "!(...)". */
struct chain {
	const char *joint;
	struct strings terms;
};

static void chain_add(struct chain *chain, char *term)
{
	strings_add(&chain->terms, term);
}

/* Makes one term of @chain, which must not be empty, and frees it. */
static char *chain_finish(struct chain *chain)
{
	AUTO_STRINGS struct strings terms = chain->terms;
	AUTO_FREE char *text = strings_join(&terms, chain->joint);

	return terms.count > 1 ? mem_printf("(%s)", text) : TAKE(text);
}

/* Joins two terms, and frees them. */
static char *join(char *first, const char *joint, char *second)
{
	struct chain chain = { joint };

	chain_add(&chain, first);
	chain_add(&chain, second);
	return chain_finish(&chain);
}

static char *negate(char *term)
{
	AUTO_FREE char *inner = term;

	if (*inner == '!')
		return mem_strdup(inner + 1);
	return mem_printf(*inner == '(' ? "!%s" : "!(%s)", inner);
}

struct subject {
	const char *name;
	const struct filter_field *field;
};

/* "FIELD OP NUMBER". The kernel reads the number with the sign that the format gives the field. */
static char *compare(const struct subject *s, enum filter_op op, u64 number)
{
	number = field_extend(number, s->field->size, s->field->is_signed);

	bool is_negative = s->field->is_signed && (s64)number < 0;
	bool is_mask = op == FILTER_ANY_BIT || number > INT32_MAX;

	return mem_printf(!is_negative && is_mask ? "%s %s 0x%llx" : "%s %s %lld", s->name,
			  filter_op_text(op), number);
}

static char *has_any(const struct subject *s, u64 bits)
{
	return compare(s, FILTER_ANY_BIT, bits);
}

static char *constant(bool holds)
{
	return mem_strdup(holds ? "!(common_pid & 0)" : "common_pid & 0");
}

/*
 * A system call's int argument is stored as its whole register, whose upper half may hold anything.
 * Only & can ignore that half, so such a field is compared bit by bit.
 */
static bool needs_bit_tests(const struct filter_field *field)
{
	return field->width < field->size;
}

static char *equals(const struct subject *s, u64 number)
{
	u64 mask = low_bits(8 * s->field->width);
	struct chain all = { " && " };

	if (!needs_bit_tests(s->field))
		return compare(s, FILTER_EQ, number);
	if (~number & mask)
		chain_add(&all, negate(has_any(s, ~number & mask)));
	for (u64 bits = number & mask; bits; bits &= bits - 1)
		chain_add(&all, has_any(s, bits & -bits));
	return chain_finish(&all);
}

/* Whether the field's lowest @count bits are @number or more. @number must be 1 to 2^@count - 1. */
static char *bits_at_least(const struct subject *s, unsigned int count, u64 number)
{
	unsigned int top = 63 - __builtin_clzll(number);
	u64 above = low_bits(count) & ~low_bits(top + 1);
	struct chain all = { " && " };

	if (number == BIT(top))
		return has_any(s, above | number);
	for (count = top + 1; number && number >> (count - 1); number ^= BIT(--count))
		chain_add(&all, has_any(s, BIT(count - 1)));
	if (number)
		chain_add(&all, bits_at_least(s, count, number));
	return above ? join(has_any(s, above), " || ", chain_finish(&all)) : chain_finish(&all);
}

static bool kernel_orders_rightly(const struct filter_field *field)
{
	return !needs_bit_tests(field) && field->has_sign == field->is_signed;
}

/* @number must be above the field's minimum. */
static char *at_least(const struct subject *s, u64 number)
{
	const struct filter_field *field = s->field;
	u64 sign = filter_field_sign_bit(field), rest = number & (sign - 1);

	if (kernel_orders_rightly(field))
		return compare(s, FILTER_GE, number);
	if (needs_bit_tests(field) && !field->has_sign)
		return bits_at_least(s, 8 * field->width, number);

	/* Signed and unsigned values are in the same order within each half of their range. */
	char *in_upper_half = field->has_sign ? negate(has_any(s, sign)) : has_any(s, sign);
	bool number_is_in_upper_half = !(number & sign) == field->has_sign;

	if (!rest)
		return in_upper_half;
	return join(in_upper_half, number_is_in_upper_half ? " && " : " || ",
		    needs_bit_tests(field) ? bits_at_least(s, 8 * field->width - 1, rest)
					   : compare(s, FILTER_GE, number));
}

static char *in_range(const struct subject *s, u64 low, u64 high)
{
	struct chain all = { " && " };

	if (low == high)
		return equals(s, low);
	if (low != filter_field_min(s->field))
		chain_add(&all, at_least(s, low));
	if (high != filter_field_max(s->field))
		chain_add(&all, kernel_orders_rightly(s->field) ? compare(s, FILTER_LE, high)
								: negate(at_least(s, high + 1)));
	return chain_finish(&all);
}

/* The kernel's "cpu & BITS" is always false, so list the CPUs. */
static char *cpu_has_any(const struct subject *s, u64 bits)
{
	long count = sysconf(_SC_NPROCESSORS_CONF);
	struct chain any = { " || " };

	for (long cpu = 0; cpu < count; cpu++)
		if (cpu & bits)
			chain_add(&any, equals(s, cpu));
	return any.terms.count ? chain_finish(&any) : constant(false);
}

static char *matches_text(const struct filter_test *test, const struct filter_field *field,
			  const struct filter_case *c)
{
	bool is_glob = c->kind == FILTER_CASE_GLOB;
	AUTO_FREE char *text = is_glob ? filter_glob_for_kernel(c->text) : mem_strdup(c->text);

	return mem_printf("%s%s %s %c%s%c", test->field,
			  test->ustring || field->points_to_user ? ".ustring" : "",
			  is_glob ? "~" : "==", *test->value_at, text, *test->value_at);
}

static char *write_case(const struct filter_test *test, const struct filter_field *field,
			const struct filter_case *c)
{
	struct subject s = { test->field, field };

	switch (c->kind) {
	case FILTER_CASE_RANGE:
		return in_range(&s, c->low, c->high);
	case FILTER_CASE_ANY_BIT:
		return field->type == FILTER_THIS_CPU ? cpu_has_any(&s, c->bits)
						      : has_any(&s, c->bits);
	case FILTER_CASE_NO_BIT:
		return negate(has_any(&s, c->bits));
	case FILTER_CASE_FUNCTION:
		/* The kernel takes everything up to a space as the function's name, even a ). */
		return mem_printf("%s.function == %s ", test->field, c->text);
	default:
		return matches_text(test, field, c);
	}
}

/* != is written as !(==), since the kernel's own != is false for a text that it cannot read. */
static char *write_meaning(const struct filter_test *test, const struct filter_meaning *meaning)
{
	struct chain any = { " || " };
	bool holds;

	if (filter_meaning_is_constant(meaning, &holds))
		return constant(holds);
	for (size_t i = 0; i < meaning->count; i++)
		chain_add(&any, write_case(test, &meaning->field, &meaning->cases[i]));
	return meaning->negated ? negate(chain_finish(&any)) : chain_finish(&any);
}

static bool kernel_reads_number(const struct filter_test *test, const struct filter_field *field)
{
	u64 number;

	if (test->literal != FILTER_BARE || *test->value_at == '(' ||
	    !filter_number_parse(test->value, &number))
		return false;
	if (*test->value == '-' ? !field->is_signed || (s64)number < (s64)filter_field_min(field)
				: number > low_bits(8 * field->width - field->is_signed))
		return false;
	if (test->op == FILTER_ANY_BIT)
		return field->type != FILTER_THIS_CPU;
	return filter_test_is_equality(test) ? !needs_bit_tests(field)
					     : kernel_orders_rightly(field);
}

static bool kernel_reads_text(const struct filter_test *test, const struct filter_meaning *meaning)
{
	const struct filter_case *c = meaning->cases;
	AUTO_FREE char *glob = c->kind == FILTER_CASE_GLOB ? filter_glob_for_kernel(c->text) : NULL;

	if (meaning->field.type == FILTER_TEXT_POINTER &&
	    (meaning->negated || (meaning->field.points_to_user && !test->ustring)))
		return false;
	return !strcmp(glob ?: c->text, test->value);
}

/* Whether the kernel, given @test as it was written, would read it as @meaning. */
static bool kernel_reads(const struct filter_test *test, const struct filter_meaning *meaning)
{
	if (!meaning->count)
		return false;
	if (meaning->cases->kind == FILTER_CASE_CPUS)
		return true;
	if (meaning->cases->kind == FILTER_CASE_FUNCTION)
		return test->function && test->literal == FILTER_BARE &&
		       strchr(FILTER_SPACES, *test->end);
	return meaning->cases->text ? kernel_reads_text(test, meaning)
				    : kernel_reads_number(test, &meaning->field);
}

static bool has_name_or_pid(const struct filter_test *test, const struct filter_field *field)
{
	u64 number;

	return field->type != FILTER_TEXT && field->type != FILTER_TEXT_POINTER &&
	       !test->function && test->literal != FILTER_CPUS &&
	       (*test->value_at == '(' || !filter_number_parse(test->value, &number));
}

char *filter_kernel_text(const struct filter *filter, const struct filter_scope *scope,
			 enum filter_rewrite rewrite)
{
	AUTO_BUFFER struct buffer out = { 0 };
	const char *done = filter->text;

	if (!filter->root || (scope->format && !filter_format_is_usual(scope->format)))
		return mem_strdup(done);
	for (size_t i = 0; i < filter->count && buffer_size(&out) < FILTER_SIZE_MAX; i++) {
		const struct filter_test *test = &filter->tests[i];
		AUTO_FILTER_MEANING struct filter_meaning meaning = { 0 };

		if (!filter_meaning_find(test, scope, &meaning) || kernel_reads(test, &meaning) ||
		    (rewrite == FILTER_REWRITE_NAMES && !has_name_or_pid(test, &meaning.field)) ||
		    (rewrite == FILTER_REWRITE_PID && !filter_test_is_pid(test)))
			continue;

		AUTO_FREE char *term = write_meaning(test, &meaning);

		buffer_add(&out, done, test->start - done);
		buffer_puts(&out, term);
		done = test->end;
	}
	buffer_puts(&out, done);
	return buffer_take_string(&out);
}
