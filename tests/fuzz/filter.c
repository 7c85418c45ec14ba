/* A filter, which is parsed, explained, linted and translated. */
#include "tests/unit/filter_case.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static struct trace_format *format;
	AUTO_FREE char *text = mem_strndup(size ? (const char *)data : "", size);

	format = format ?: filter_case_format();

	AUTO_ERROR struct error *fault = case_fault(text, format);
	AUTO_ERROR struct error *doubt = fault ? NULL : case_unportable(text, format);
	AUTO_ERROR struct error *warning = case_lint(text, format);
	AUTO_FREE char *numeric = filter_translate(text, format);

	CHECK((!fault || fault->hint) && (!doubt || doubt->hint) && (!warning || warning->hint));
	CHECK(fault || filter_is_balanced(text));

	/* Translating leaves no word, and makes no sound filter faulty. */
	if (numeric) {
		CHECK(!filter_translate(numeric, format));
		if (!fault)
			CHECK_OK(case_fault(numeric, format));
	}
	return 0;
}
