/* A filter, which is parsed, explained, linted and translated. */
#include "lib/diagnose/filter_refusal.h"
#include "lib/diagnose/lint_filter.h"
#include "tests/unit/filter_case.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static struct trace_format *format;
	AUTO_FREE char *text = mem_strndup(size ? (const char *)data : "", size);

	format = format ?: filter_case_format();

	AUTO_ERROR struct error *fault = filter_find_fault(text, format);
	AUTO_ERROR struct error *doubt = fault ? NULL : filter_find_doubt(text, format);
	AUTO_ERROR struct error *warning = lint_filter(text, format);
	AUTO_FREE char *numeric = filter_translate(text, format);

	CHECK((!fault || fault->hint) && (!doubt || doubt->hint) && (!warning || warning->hint));
	CHECK(fault || filter_is_balanced(text));

	/* Translating leaves no word, and makes no sound filter faulty. */
	if (numeric) {
		CHECK(!filter_translate(numeric, format));
		if (!fault)
			CHECK_OK(filter_find_fault(numeric, format));
	}
	return 0;
}
