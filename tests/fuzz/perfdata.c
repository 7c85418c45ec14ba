/*
 * Any bytes as a recording, through the whole of decode: it ends with status 0 or 1, and its lines
 * or its trace are strict JSON. The input's size picks the options and the format.
 */
#include <signal.h>
#include <sys/mman.h>

#include "cmd/subcommands.h"
#include "lib/base/file.h"
#include "lib/host/signals.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Compressed input can stand for more lines than there is time to check. */
#define MAX_SAMPLES 2000
#define MAX_CHECKED (1 << 20)

static void check_object(const char *text, size_t size)
{
	AUTO_JSON json_t *object =
		json_loadb(text, size,
			   JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);

	if (!json_is_object(object) || text[size] != '\n')
		abort();
}

static void check_output(int fd, enum output_format format)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	AUTO_ERROR struct error *err = file_read_fd(fd, "output", MAX_CHECKED, &text, &size);

	if (err || format == FORMAT_PERF_DATA)
		return;
	for (size_t at = 0, length; at < size; at += length + 1) {
		length = format == FORMAT_TRACE ? size - 1 : strcspn(text + at, "\n");
		check_object(text + at, length);
	}
}

static void pick_options(struct options *options, size_t size)
{
	options->format = size % 7 == 1	  ? FORMAT_TRACE
			  : size % 7 == 2 ? FORMAT_PERF_DATA
					  : FORMAT_JSON;
	options->meta = options->format == FORMAT_JSON;
	options->quiet = options->names = true;
	options->count = MAX_SAMPLES;
	options->unordered = size % 3 == 1 && options->format != FORMAT_TRACE;
	options->raw = size % 5 == 1 ? RAW_BOTH : RAW_FIELDS;
	if (formats_settle(options))
		abort();
}

/* decode would take the ticks of libFuzzer's timer for requests to stop. */
static void leave_alarm_to_fuzzer(void)
{
	struct sigaction fuzzers;

	if (signals_fd() >= 0)
		return;
	sigaction(SIGALRM, NULL, &fuzzers);
	error_free(signals_take(&(struct signal_options){ 0 }));
	sigaction(SIGALRM, &fuzzers, NULL);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	AUTO_CLOSE int in = memfd_create("recording", MFD_CLOEXEC);
	AUTO_CLOSE int out = memfd_create("lines", MFD_CLOEXEC);
	struct invocation call = { 0 };

	leave_alarm_to_fuzzer();
	if (out < 0 || write(in, data, size) != (ssize_t)size)
		abort();
	strings_add(&call.operands, mem_printf("/proc/self/fd/%d", in));
	options_init(&call.options);
	call.options.output = mem_printf("/proc/self/fd/%d", out);
	pick_options(&call.options, size);

	AUTO_ERROR struct error *err = invocation_finish(&call, cmd_decode(&call));

	/* A trace also refuses calls whose samples lack what pairs them. */
	if (err && err->kind != ERROR_DATA &&
	    !(err->kind == ERROR_REQUEST && call.options.format == FORMAT_TRACE))
		abort();
	check_output(out, call.options.format);
	free(call.output);
	strings_free(&call.operands);
	options_free(&call.options);
	return 0;
}
