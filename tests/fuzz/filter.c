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
	AUTO_FREE char *rewritten = case_kernel_text(text, format, FILTER_REWRITE_ALL);

	CHECK((!fault || fault->hint) && (!doubt || doubt->hint) && (!warning || warning->hint));

	/* Rewriting keeps the syntax sound, unless it adds parentheses to the deepest nesting. */
	if (!fault && size < 2048)
		CHECK_OK(case_fault(rewritten, NULL));
	return 0;
}
