/*
 * Any text as a request, or as a command line with a word on each line: it is refused with a
 * message, or its attrs survive printing.
 */
#include <errno.h>

#include "attr_parse.h"
#include "lib/json/jsondoc.h"
#include "lib/request/arguments.h"
#include "lib/request/attr_json.h"
#include "lib/request/matrix.h"
#include "request.h"
#include "tests/unit/unit.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Some names are tried on the kernel, which should not get the fuzzer's attrs. */
long syscall(long sysno, ...)
{
	(void)sysno;
	errno = ENOENT;
	return -1;
}

static void check_round_trip(const struct request *request, const struct event *event)
{
	AUTO_JSON json_t *printed = attr_event_to_json(event, request->sources.pmu_root);
	struct event *again = event_new();

	CHECK_OK(attr_parse(printed, &request->sources, again));
	CHECK(event->probe_text || !memcmp(&again->attr, &event->attr, sizeof(event->attr)));
	event_free(again);
}

/* @values are the request's top-level values; @words may be null. */
static void check_request(const json_t *values, char **words)
{
	AUTO(warnings_free) struct warnings warnings = { 0 };
	AUTO(options_free) struct options options = { 0 };
	AUTO(request_free) struct request request = { 0 };
	AUTO_STRINGS struct strings operands = { 0 };
	AUTO_ERROR struct error *err =
		words ? arguments_parse(&options, FOR_RUN, words, &operands) : NULL;

	CHECK_OK(arguments_parse(&options, FOR_RUN,
				 (char *[]){ "--tracefs", "tests/fuzz/tracefs", NULL }, NULL));
	if (!err)
		err = request_parse(&request, values, &options, &warnings);
	CHECK(!err || *err->message);
	for (size_t i = 0; !err && i < request.events.count; i++)
		check_round_trip(&request, request.events.items[i]);
}

static void check_last_variant(const json_t *document)
{
	AUTO(matrix_free) struct matrix matrix = { 0 };
	AUTO(variant_free) struct variant variant = { 0 };
	AUTO_ERROR struct error *err =
		matrix_parse(&matrix, document)
			?: matrix_variant(&matrix, matrix.count - 1, &variant);
	AUTO_JSON json_t *values = err ? NULL : json_pack("[O]", variant.document);

	if (values)
		check_request(values, NULL);
}

static void check_command_line(char *lines)
{
	AUTO_STRINGS struct strings words = { 0 };
	AUTO_JSON json_t *no_values = json_array();

	while (lines)
		strings_add(&words, mem_strdup(strsep(&lines, "\n")));
	check_request(no_values, words.items);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	AUTO_JSON json_t *values = NULL;
	AUTO_ERROR struct error *err = jsondoc_parse((struct bytes){ data, size }, &values);
	AUTO_FREE char *text =
		values ? json_dumps(values, 0) : mem_strndup((const char *)data, size);

	CHECK(!err || *err->message);

	/* Probes would have the fuzzer read files of its own choosing. */
	if (strstr(text, "probe:") || strstr(text, "usdt:"))
		return 0;
	if (err)
		check_command_line(text);
	else if (json_object_get(json_array_get(values, 0), "matrix"))
		check_last_variant(json_array_get(values, 0));
	else
		check_request(values, NULL);
	return 0;
}
