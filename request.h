/* The request document: its forms, its events and their targets. */
#pragma once

#include "lib/event/event_name.h"
#include "lib/request/entry.h"
#include "lib/request/steps.h"
#include "options.h"

struct request {
	struct events events;
	struct targets targets;
	struct name_sources sources;
	struct script script;
};

/*
 * Builds @request from @values, the array of a document's top-level values, and
 * from the -e options. The document's run keys go into @options.
 */
struct error *request_parse(struct request *request, const json_t *values, struct options *options,
			    struct warnings *warnings);

/*
 * Reads the request's JSON into @options->document, unless that is set already. The JSON comes from
 * the file of -f, or from stdin if the command line names no events.
 */
struct error *request_load(struct options *options);

/* request_load(), then request_parse(). Also refuses an output that is the request's file. */
struct error *request_read(struct request *request, struct options *options,
			   struct warnings *warnings);

/*
 * Whether @nearest->typed is a valid top-level key of @document. If it is not, every valid key has
 * been offered to @nearest.
 */
bool request_knows_key(const json_t *document, struct suggestion *nearest);

void request_free(struct request *request);
