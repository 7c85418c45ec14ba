#include "request.h"

#include "lib/abi/fields.h"
#include "lib/filter/tasks.h"
#include "lib/host/pmu.h"
#include "lib/json/jsondoc.h"
#include "lib/json/jsonw.h"
#include "lib/request/call_filters.h"
#include "lib/request/check_file.h"
#include "lib/request/command_line.h"
#include "lib/request/idle.h"
#include "lib/request/pairs.h"
#include "lib/request/steps_parse.h"
#include "lib/request/units.h"

static const char short_usage[] =
	"usage: perf2json [OPTIONS] [-- COMMAND [ARG...]] < request.json\n"
	"for example: echo '{\"event\": \"page-faults\"}' | perf2json -- ls\n"
	"         or: perf2json -e syscalls:sys_enter_openat -- cat /etc/hostname\n"
	"`perf2json --help` lists the options and subcommands";

static struct error *add_list(struct builder *b, const json_t *list, const char *where)
{
	struct error *err = NULL;

	for (size_t i = 0; !err && i < json_array_size(list); i++) {
		AUTO_FREE char *inner = mem_printf("%s/%zu", where, i);
		const json_t *element = json_array_get(list, i);

		err = json_is_array(element) ? add_list(b, element, inner)
					     : builder_add(b, element, inner);
	}
	return err;
}

/* Whether @document has only run keys, and leaves the events to --pair=offcpu or --pair=runq. */
static bool has_only_run_keys(const json_t *document, const struct options *options)
{
	const json_t *value;
	const char *key;

	json_object_foreach((json_t *)document, key, value)
		if (!options_find_key(key))
			return false;
	return json_object_size(document) &&
	       (pairs_bring_events(options->pair) || json_object_get(document, "pair"));
}

/* Read on after an error, so that a later "meta" or "output" still says where to report it. */
static struct error *read_run_keys(struct options *options, const json_t *document)
{
	const json_t *events = json_object_get(document, "events"), *value;
	struct error *first = NULL;
	const char *key;

	if (!events && !entry_is_object(document) && !has_only_run_keys(document, options))
		return NULL;
	json_object_foreach((json_t *)document, key, value) {
		const struct key *row = options_find_key(key);
		AUTO_ERROR struct error *err = NULL;

		if (row)
			err = options_set_key(options, row, value);
		else if (events && value != events)
			err = entry_misplaced_key(key, false, true);
		if (!first)
			first = TAKE(err);
	}
	if (!first && events && !json_is_array(events))
		return error_in_key(json_expected(events, "an array of events"), "events");
	return first;
}

/* A call-graph term in an event's name turns on the same options as --call-graph does. */
static struct error *follow_terms(const struct events *events, struct options *options)
{
	for (size_t i = 0; i < events->count; i++) {
		enum call_graph_mode mode = events->items[i]->asked.call_graph.mode;

		if (!attr_samples(&events->items[i]->attr))
			continue;
		options->symbols |= mode >= CALL_GRAPH_FP;
		options->unwind |= mode == CALL_GRAPH_DWARF;
	}
	return options_settle(options);
}

/* With --all or "pid": -1, --pid is no target, and only gives $PID its value in a filter. */
static bool pid_is_only_for_filter(const struct options *options, const json_t *document)
{
	const char *filter = json_string_value(json_object_get(document, "filter"));
	bool has_pid = filter_has_pid(filter ?: "") || filter_has_pid(options->where ?: "");

	for (size_t i = 0; i < options->filters.count; i++)
		has_pid |= filter_has_pid(options->filters.items[i]);
	return has_pid && !options->command.count && !options->target.cgroups.count &&
	       (options->target.all || json_integer_value(json_object_get(document, "pid")) == -1);
}

struct error *request_parse(struct request *request, const json_t *values, struct options *options,
			    struct warnings *warnings)
{
	const json_t *document = json_array_size(values) == 1 ? json_array_get(values, 0) : values;
	const json_t *events = json_object_get(document, "events");
	AUTO_JSON json_t *groups = json_object();
	struct builder b = { request, options, warnings, targets_add(&request->targets), groups };
	struct error *err = read_run_keys(options, document);

	request->sources = (struct name_sources){ tracefs_new(options->tracefs), PMU_ROOT };
	b.target->all = pid_is_only_for_filter(options, document);
	target_complete(b.target, &options->target);
	if (!err)
		err = options_settle(options);
	if (!err)
		err = target_classify(b.target, options->command.count || options->steps);
	if (!err && (events || json_is_array(document)))
		err = add_list(&b, events ? events : document, events ? "/events" : "");
	else if (!err && document && !has_only_run_keys(document, options))
		err = builder_add(&b, document, "");
	if (!err)
		err = command_line_add_events(&b) ?: pairs_add_events(&b);
	if (!err && !request->events.count && options->file && !json_array_size(values))
		err = error_new(ERROR_REQUEST, "%s is empty", options->file);
	if (!err && !request->events.count)
		err = error_hint(error_new(ERROR_REQUEST, "the request has no events"),
				 "the smallest is {\"event\": \"page-faults\"}");
	if (!err)
		err = builder_finish(&b) ?: follow_terms(&request->events, options);
	if (!err && options->follows_tasks)
		call_filters_settle(&request->events, options);
	if (!err && options->steps)
		err = steps_parse(&request->script, options->steps, &request->events,
				  &request->sources, options->command.count);
	if (!err)
		units_warn_of_keys(document, options, warnings);
	return err ?: idle_check_events(options, &request->events, warnings);
}

/*
 * --pair=offcpu and --pair=runq need no request. But with nothing to watch on the command line, one
 * on stdin may name the target, and without it the whole machine would be traced.
 */
static bool may_have_request(const struct options *options)
{
	return pairs_bring_events(options->pair) && !options->events.count && !options->mode &&
	       !options->command.count && !target_names_tasks(&options->target);
}

/* The file that holds the request, "-" for stdin, or null if the command line has it all. */
static const char *source_of(const struct options *options)
{
	return options->file
		       ?: options_name_events(options) && !may_have_request(options) ? NULL
										     : "-";
}

struct error *request_load(struct options *options)
{
	const char *source = source_of(options);
	bool from_stdin = source && !strcmp(source, "-");
	AUTO_JSON json_t *values = NULL;
	struct error *err = NULL;

	if (options->document)
		return NULL;
	if (options->file || (from_stdin && !isatty(STDIN_FILENO)))
		err = jsondoc_read(from_stdin ? NULL : source, &values);
	if (!err && from_stdin && !json_array_size(values) && !may_have_request(options))
		err = error_hint(error_new(ERROR_REQUEST, "no request on stdin"), "%s",
				 short_usage);
	if (!err)
		options->document = values ? TAKE(values) : json_array();
	return err;
}

struct error *request_read(struct request *request, struct options *options,
			   struct warnings *warnings)
{
	const char *source = source_of(options);
	struct error *err = request_load(options);

	if (!err)
		err = check_file_to_request(options->document, options->file, !options->explain,
					    warnings);
	if (!err)
		err = request_parse(request, options->document, options, warnings);

	/*
	 * Only now is the output known, since the request may name it. This error outranks others.
	 */
	struct error *clash = source ? options_spare_input(options, source, "request") : NULL;

	if (clash)
		error_free(err);
	return clash ? clash : err;
}

bool request_knows_key(const json_t *document, struct suggestion *nearest)
{
	bool is_bare_attr = !entry_is_object(document) && !json_object_get(document, "events");
	const char *name = nearest->typed;

	if (!strcmp(name, "events") || options_find_key(name) || keys_find(event_keys, name) ||
	    attr_field_find(name))
		return true;
	keys_offer(event_keys, nearest);
	suggest_offer(nearest, "events");
	keys_offer(option_keys, nearest);
	for (size_t i = 0; is_bare_attr && i < attr_field_count; i++)
		suggest_offer(nearest, attr_fields[i].name);
	return false;
}

void request_free(struct request *request)
{
	steps_free(&request->script);
	events_free(&request->events);
	targets_free(&request->targets);
	tracefs_free(request->sources.tracefs);
}
