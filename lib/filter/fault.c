#include "lib/filter/fault.h"

#include <string.h>

#include "lib/filter/syntax_fault.h"
#include "lib/filter/test_fault.h"
#include "lib/filter/value.h"

/* A message quotes this many bytes of the filter, starting at the fault. */
#define EXCERPT_SIZE 24

static bool continues_character(char byte)
{
	return ((u8)byte & 0xc0) == 0x80;
}

static struct error *at_place(struct error *err, const struct filter *filter, const char *at)
{
	const char *what = filter->has_paths ? "--where" : "cannot parse the filter";
	size_t column = 1, size = strnlen(at, EXCERPT_SIZE);

	if (!*at)
		return error_context(err, "%s at its end", what);
	for (const char *text = filter->text; text < at; text++)
		column += !continues_character(*text);
	while (size && continues_character(at[size]))
		size--;
	return error_context(err, "%s at column %zu, `%.*s%s`", what, column, (int)size, at,
			     at[size] ? "..." : "");
}

struct error *filter_blame_request(struct error *err, const struct filter *filter, const char *at)
{
	if (!err)
		return NULL;
	err->kind = ERROR_REQUEST;
	strings_free(&err->fields);
	return at_place(err, filter, at);
}

struct error *filter_find_fault(const struct filter *filter, const struct trace_format *format)
{
	for (size_t i = 0; format && i < filter->count; i++) {
		const struct filter_test *test = &filter->tests[i];

		/* A syntax fault right after a value has cut the value short, so blame the syntax.
		 */
		if (filter->fault && filter->fault_at == test->end)
			break;

		struct error *err = filter_explain_test(test, format);

		if (err)
			return at_place(err, filter, test->start);
	}
	return filter->fault ? at_place(filter_explain_syntax(filter), filter, filter->fault_at)
			     : NULL;
}

struct error *filter_find_unportable(const struct filter *filter, const struct trace_format *format)
{
	struct error *err = NULL;

	for (const struct filter_test *test = filter->tests;
	     !err && test && test < filter->tests + filter->count; test++) {
		if (test->function || (format && filter_test_names_function(test, format)))
			err = error_hint(
				FILTER_FAULT("the kernel has no function %s, or no .function, "
					     "which came with Linux 6.4",
					     test->value),
				"take a name from /proc/kallsyms");
		else if (test->literal == FILTER_CPUS)
			err = error_hint(FILTER_FAULT("the kernel has no CPUs %s, or no CPUS{}, "
						      "which came with Linux 6.6",
						      test->value),
					 "compare %s with each CPU's number, joined by ||",
					 test->field);
		if (err)
			at_place(err, filter, test->start);
	}
	return err;
}
