/* A format with a field of each kind that a filter tells apart. */
#pragma once

#include "tests/unit/trace_case.h"

static inline struct trace_format *filter_case_format(void)
{
	/* clang-format off */
	return case_format("syscalls:sys_enter_openat",
		FIELD("int pid", 4, 4, 1)
		FIELD("int dfd", 8, 8, 0)
		FIELD("const char * filename", 16, 8, 0)
		FIELD("int flags", 24, 8, 0)
		FIELD("long state", 32, 8, 1)
		FIELD("int why", 40, 4, 1)
		FIELD("u16 kind", 44, 2, 0)
		FIELD("bool on", 46, 1, 0)
		FIELD("char name[8]", 48, 8, 0)
		FIELD("u8 daddr[4]", 56, 4, 0)
		FIELD("u8 daddr_v6[16]", 60, 16, 0)
		FIELD("__data_loc u32[] list", 76, 4, 0)
		FIELD("__data_loc cpumask_t mask", 80, 4, 0)
		FIELD("void * site", 88, 8, 0)
		FIELD("int mode", 96, 8, 0)
		PRINT("\"%pS %s %s%s %s %s %s\", REC->site, __print_symbolic(REC->mode, { -100, \"ANY\" }), "
		      "REC->state & 255 ? __print_flags(REC->state & 255, \"|\", { 1, \"S\" }, { 2, \"D\" }) : \"R\", "
		      "REC->state & 256 ? \"+\" : \"\", "
		      "__print_symbolic(REC->why, { 1, \"no room\" }, { 6, \"REL|SOFT\" }, { -16, \"BUSY\" }), "
		      "__print_symbolic((REC->kind >> 4) & 3, { 1, \"FILE\" }, { 2, \"LINK\" }), "
		      "REC->on ? \"yes\" : \"no\""),
		"x86_64");
	/* clang-format on */
}
