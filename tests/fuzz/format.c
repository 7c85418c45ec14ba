/* A format file, a NUL, then a payload: whatever they hold, "raw" and "names" are strict JSON. */
#include "tests/fuzz/trace_check.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor input = cursor_over((struct bytes){ data, size });
	AUTO_FREE char *text = take_text(&input);

	check_format(strstr(text, "sys_enter_") ? "syscalls" : "raw_syscalls", text,
		     cursor_bytes(&input, cursor_left(&input)));
	return 0;
}
