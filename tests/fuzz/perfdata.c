/*
 * Any bytes as a recording, through the whole of decode: it ends with status 0 or
 * 1, and each line is strict JSON. The input's size picks the options.
 */
#include <sys/mman.h>

#include "cmd/cmd.h"
#include "lib/base/file.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Compressed input can stand for more lines than there is time to check. */
#define MAX_SAMPLES 2000
#define MAX_CHECKED (1 << 20)

static void check_lines(int fd)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	AUTO_ERROR struct error *err = file_read_fd(fd, "output", MAX_CHECKED, &text, &size);

	for (size_t at = 0, length; !err && at < size; at += length + 1) {
		length = strcspn(text + at, "\n");

		AUTO_JSON json_t *line = json_loadb(
			text + at, length,
			JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);

		if (!json_is_object(line) || text[at + length] != '\n')
			abort();
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	AUTO_CLOSE int in = memfd_create("recording", MFD_CLOEXEC);
	AUTO_CLOSE int out = memfd_create("lines", MFD_CLOEXEC);
	struct invocation call = { 0 };

	if (out < 0 || write(in, data, size) != (ssize_t)size)
		abort();
	strings_add(&call.operands, mem_printf("/proc/self/fd/%d", in));
	options_init(&call.options);
	call.options.output = mem_printf("/proc/self/fd/%d", out);
	call.options.meta = call.options.quiet = call.options.names = true;
	call.options.count = MAX_SAMPLES;
	call.options.unordered = size % 3 == 1;
	call.options.raw = size % 5 == 1 ? RAW_BOTH : RAW_FIELDS;

	AUTO_ERROR struct error *err = invocation_finish(&call, cmd_decode(&call));

	if (err && err->kind != ERROR_DATA)
		abort();
	check_lines(out);
	free(call.output);
	strings_free(&call.operands);
	options_free(&call.options);
	return 0;
}
