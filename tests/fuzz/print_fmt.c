/* A "print fmt", a NUL, then a payload, for a format that has a field of each kind. */
#include "tests/fuzz/trace_check.h"

static const char fields[] = "name: fuzz\n"
			     "field:int i; offset:0; size:4; signed:1;\n"
			     "field:u8 b; offset:4; size:1; signed:0;\n"
			     "field:long l; offset:0; size:8; signed:1;\n"
			     "field:void * p; offset:0; size:8; signed:0;\n"
			     "field:char t[4]; offset:4; size:4; signed:0;\n"
			     "field:u16 a[4]; offset:0; size:8; signed:0;\n"
			     "field:__data_loc char[] d; offset:8; size:4; signed:0;\n"
			     "field:__data_loc char[][2] m; offset:8; size:8; signed:0;\n"
			     "field:u8 r[]; offset:0; size:0; signed:0;\n";

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor input = cursor_over((struct bytes){ data, size });
	AUTO_FREE char *print = take_text(&input);
	AUTO_FREE char *text = mem_printf("%sprint fmt: %s", fields, print);

	check_format("fuzz", text, cursor_bytes(&input, cursor_left(&input)));
	return 0;
}
