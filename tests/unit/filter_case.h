/* A format with a field of each kind that a filter tells apart. */
#pragma once

#include "lib/filter/fault.h"
#include "lib/filter/kernel_text.h"
#include "lib/filter/lint.h"
#include "tests/unit/trace_case.h"

typedef struct error *filter_judge(const struct filter *filter, const struct trace_format *format);

static inline struct error *case_judge(filter_judge *judge, const char *text,
				       const struct trace_format *format)
{
	AUTO_FILTER struct filter filter = { 0 };

	filter_parse(text, &filter);
	return judge(&filter, format);
}

static inline char *case_kernel_text(const char *text, const struct trace_format *format,
				     enum filter_rewrite rewrite)
{
	AUTO_FILTER struct filter filter = { 0 };
	struct numbers pids = { (int[]){ 7, 9 }, 2 };

	filter_parse(text, &filter);
	return filter_kernel_text(&filter, &(struct filter_scope){ format, &pids }, rewrite);
}

#define case_fault(text, format) case_judge(filter_find_fault, text, format)
#define case_unportable(text, format) case_judge(filter_find_unportable, text, format)
#define case_lint(text, format) case_judge(filter_lint, text, format)

/* dfd and flags get their names from their places among openat's four arguments. */
static inline struct trace_format *filter_case_format(void)
{
	/* clang-format off */
	return case_format("syscalls:sys_enter_openat",
		FIELD("int dfd", 8, 8, 0)
		FIELD("const char * filename", 16, 8, 0)
		FIELD("int flags", 24, 8, 0)
		FIELD("char name[8]", 48, 8, 0)
		FIELD("long state", 32, 8, 1)
		FIELD("int why", 40, 4, 1)
		FIELD("u16 kind", 44, 2, 0)
		FIELD("bool on", 46, 1, 0)
		FIELD("u8 daddr[4]", 56, 4, 0)
		FIELD("u8 daddr_v6[16]", 60, 16, 0)
		FIELD("__data_loc u32[] list", 76, 4, 0)
		FIELD("__data_loc cpumask_t mask", 80, 4, 0)
		FIELD("void * site", 88, 8, 0)
		FIELD("int mode", 96, 8, 0)
		FIELD("int pid", 4, 4, 1)
		PRINT("\"%pS %s %s%s %s %s %s\", REC->site, __print_symbolic(REC->mode, { -100, \"ANY\" }), "
		      "REC->state & 255 ? __print_flags(REC->state & 255, \"|\", { 1, \"S\" }, { 2, \"D\" }) : \"R\", "
		      "REC->state & 256 ? \"+\" : \"\", "
		      "__print_symbolic(REC->why, { 1, \"no room\" }, { 6, \"REL|SOFT\" }, { -16, \"BUSY\" }), "
		      "__print_symbolic((REC->kind >> 4) & 3, { 1, \"FILE\" }, { 2, \"LINK\" }), "
		      "REC->on ? \"yes\" : \"no\""),
		"x86_64");
	/* clang-format on */
}
