#include "lib/replay/sources.h"

#include "lib/elf/debug_info.h"
#include "lib/perfdata/kernel.h"
#include "lib/perfdata/narrowing.h"
#include "lib/request/attr_json.h"
#include "lib/request/call_filters.h"
#include "lib/where/uses.h"

/* Whether the options name frames, which some event has left for --unwind to find. */
static bool needs_unwinding(const struct header *header, const struct options *options)
{
	if (!options->symbols || !(options->named_fields & PERF_SAMPLE_CALLCHAIN))
		return false;
	for (size_t i = 0; i < header->event_count; i++) {
		const struct attr *attr = &header->events[i].attr;

		if (HAS_SAMPLED(attr, STACK_USER) &&
		    (!HAS_SAMPLED(attr, CALLCHAIN) || attr->flags & ATTR_EXCLUDE_CALLCHAIN_USER))
			return true;
	}
	return false;
}

/* Without libdw, says why the user's frames are missing. */
static void turn_on_unwinding(struct options *options, struct warnings *warnings)
{
	struct error *err = libdw_require("unwinding this recording's stacks");

	options->unwind = !err;
	if (err)
		warnings_put(warnings, err);
}

static void add_source(struct catalog *catalog, const struct header *header, size_t index,
		       const struct options *options)
{
	const struct header_event *event = &header->events[index];
	AUTO_FREE char *name = header_event_name(header, index);
	struct source *source = catalog_add(catalog, name, &event->attr);
	size_t leader = header_event_leader(header, index);

	for (size_t i = 0; i < event->id_count; i++)
		catalog_add_id(catalog, source, event->ids[i]);
	if (leader != index)
		source_join(catalog->sources[leader], source);
	source->format = header_event_format(header, index);

	/* The frames take the place of the copy of the stack, unless --fields names that. */
	if (options->unwind && !options->fields.count)
		source->asked.sample_type &= ~PERF_SAMPLE_STACK_USER;
}

/* Notes which hits the recording lacks, since pairs must allow for them. */
static void note_narrowing(struct source *source, const struct header *header)
{
	source->is_on_some_cpus = narrowing_misses_cpus(header);
	source->filter = narrowing_filter(header, source->name);
	if (source->filter)
		source->half = call_filters_of_recorded(source->filter, source->format);
}

static void warn_about_events(const struct catalog *catalog, struct warnings *warnings)
{
	const struct source *unformatted = NULL;
	size_t unformatted_count = 0;

	for (size_t i = catalog->count; i--;) {
		const struct source *source = catalog->sources[i];

		if (source->attr.type == PERF_TYPE_TRACEPOINT && !source->format &&
		    source->attr.sample_type & PERF_SAMPLE_RAW) {
			unformatted = source;
			unformatted_count++;
		}
	}
	if (unformatted)
		warnings_add(
			warnings,
			"the recording has no format for %s%s, so payloads are printed as bytes",
			unformatted->name, unformatted_count > 1 ? " and other tracepoints" : "");
	if (catalog->count > 1 &&
	    !(catalog->sources[0]->attr.sample_type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)))
		warnings_add(warnings, "the records carry no event id, so all are put down to %s",
			     catalog->sources[0]->name);
}

static void start(const struct header *header, const struct batch *first,
		  const struct options *options, struct pipeline *pipeline)
{
	const struct catalog *catalog = &pipeline->catalog;
	AUTO_JSON json_t *events = json_array();
	struct pipeline_start start = {
		.kernel = header->kernel,
		.hostname = header->hostname,
		.arch = header->arch,
		.recording = header,
		.events = events,
		.clock_time = header->clock_time,
		.wall_time = header->wall_time,
		.origin = header->clock_time, /* perf reads the clocks as it starts */
	};

	for (size_t i = 0; i < catalog->count; i++) {
		const struct source *source = catalog->sources[i];

		json_array_append_new(events,
				      json_pack("{so so}", "name", json_text(source->name), "attr",
						attr_to_json(&source->attr, header->arch)));
	}

	/* Only --symbols follows the mapping records, which tell how far the kernel has moved. */
	if (first && (options->symbols || options->names))
		start.symbols.same_kernel = kernel_is_running(
			header, (struct bytes){ first->data, first->size }, options->symbols);
	start.symbols.written_at = header->written_at;
	start.symbols.clock_time = header->clock_time;
	start.symbols.wall_time = header->wall_time;
	warn_about_events(catalog, &pipeline->warnings);
	pipeline_start(pipeline, &start);
}

void sources_follow(struct sources *sources, const struct header *header, const struct batch *batch,
		    struct options *options, struct pipeline *pipeline)
{
	struct catalog *catalog = &pipeline->catalog;
	const size_t known = catalog->count;

	if (!sources->started && needs_unwinding(header, options))
		turn_on_unwinding(options, &pipeline->warnings);
	for (size_t i = known; i < header->event_count; i++)
		add_source(catalog, header, i, options);
	if (!sources->started) {
		catalog->arch = header->arch;
		if (uses_need_pairs(options, catalog)) {
			options->pairs_calls = true;
			pipeline_remake_stages(pipeline);
		}
	}
	for (size_t i = known; options_pair(options) && i < catalog->count; i++)
		note_narrowing(catalog->sources[i], header);
	if (!sources->started)
		start(header, batch, options, pipeline);
	sources->started = true;
	for (; pipeline->symbolizer && sources->build_ids < header->build_id_count;
	     sources->build_ids++) {
		const struct header_build_id *entry = &header->build_ids[sources->build_ids];

		symbolizer_expect(pipeline->symbolizer, entry->path,
				  (struct bytes){ entry->id, entry->size });
	}
}
