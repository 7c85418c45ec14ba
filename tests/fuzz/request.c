/* Any text as a request: it is refused with a message, or its attrs survive printing. */
#include "request.h"
#include "attr_parse.h"
#include "lib/json/jsondoc.h"
#include "tests/unit/unit.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check_round_trip(const struct request *request, const struct event *event)
{
	AUTO_JSON json_t *printed = attr_event_to_json(event, request->sources.pmu_root);
	struct event *again = event_new();

	CHECK_OK(attr_parse(printed, &request->sources, again));
	CHECK(event->probe_text || !memcmp(&again->attr, &event->attr, sizeof(event->attr)));
	event_free(again);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	AUTO(warnings_free) struct warnings warnings = { 0 };
	AUTO(options_free) struct options options = { 0 };
	AUTO(request_free) struct request request = { 0 };
	AUTO_JSON json_t *values = NULL;
	AUTO_ERROR struct error *err = jsondoc_parse((struct bytes){ data, size }, &values);

	/* Probes would have the fuzzer read files of its own choosing. */
	AUTO_FREE char *text = values ? json_dumps(values, 0) : NULL;

	if (text && (strstr(text, "probe:") || strstr(text, "usdt:")))
		return 0;
	CHECK_OK(options_parse_args(&options, FOR_RUN,
				    (char *[]){ "--tracefs", "tests/fuzz/tracefs", NULL }, NULL));
	if (!err)
		err = request_parse(&request, values, &options, &warnings);
	CHECK(!err || *err->message);
	for (size_t i = 0; !err && i < request.events.count; i++)
		check_round_trip(&request, request.events.items[i]);
	return 0;
}
