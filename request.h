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

/* Sets @options->document, unless it is set, from the file of -f, or from stdin without -e. */
struct error *request_load(struct options *options);

/* Does both. */
struct error *request_read(struct request *request, struct options *options,
			   struct warnings *warnings);

/* Whether the name in @nearest may be a key of @document. If not, all that may were offered. */
bool request_knows_key(const json_t *document, struct suggestion *nearest);

void request_free(struct request *request);
