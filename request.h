/* The request document: its forms, its events and their targets. */
#pragma once

#include "lib/event/event_name.h"
#include "options.h"

struct request {
	struct events events;
	struct targets targets;
	struct name_sources sources;
};

/* The keys of an event object. */
struct event_key {
	const char *name, *doc;
};

extern const struct event_key event_keys[];
extern const size_t event_key_count;

/*
 * Builds @request from @values, the array of a document's top-level values, and
 * from the -e options. The document's run keys go into @options.
 */
struct error *request_parse(struct request *request, const json_t *values, struct options *options,
			    struct warnings *warnings);

/* The same for the file of -f, or for stdin unless -e is given. */
struct error *request_read(struct request *request, struct options *options,
			   struct warnings *warnings);

void request_free(struct request *request);
