/*
 * The options of a run. One table describes each as a flag and as a request
 * key, and drives parsing, --help, the schema and the reference.
 */
#pragma once

#include <jansson.h>

#include "lib/event/call_graph.h"
#include "lib/event/target.h"
#include "lib/json/keys.h"
#include "lib/request/formats.h"

enum raw_mode {
	RAW_FIELDS,
	RAW_BYTES,
	RAW_BOTH
};
enum int64_mode {
	INT64_NUMBER,
	INT64_STRING
};
enum time_mode {
	TIME_CLOCK,
	TIME_RELATIVE
};

/* The subcommand of a run. */
enum run_mode {
	MODE_REQUEST,
	MODE_RECORD,
	MODE_STAT
};

#define DEFAULT_LATENCY (60 * NS_PER_MS)

struct options {
	struct numbers given; /* the rows of option_keys that the command line has set */

	char *file;
	json_t *document; /* the request's top-level values, once request_load() has read them */
	json_t *variant;  /* the values that a matrix has set for this run, or null */
	struct variant_warnings *variant_warnings; /* of that matrix; borrowed */
	json_t *steps;				   /* the request's script, or null */
	enum run_mode mode;
	bool explain;
	struct strings events;	/* the arguments of -e */
	struct strings filters; /* for each of them, up to the last that has one; "" for none */
	struct strings command;
	struct target target;

	u64 frequency, period; /* for named events; 0 for their defaults */
	struct call_graph call_graph;
	bool callchain;

	u64 count;		       /* 0 for no limit */
	u64 duration, delay, interval; /* in nanoseconds; 0 for none */
	u64 pages;		       /* 0 to choose */
	u64 buffer;
	u64 latency; /* in nanoseconds; 0 for the default */
	bool no_priority;
	int per; /* an enum per_mode */

	char *output;
	json_t *tags; /* an object, or null */
	char *tracefs;
	int raw, int64, time; /* the enums above */
	bool inherit;
	bool append, meta, names, symbols, unordered, exact, strict, include_self, text, quiet;
	bool unwind, lines;
	int format; /* an enum output_format */
	struct strings fields, by;
	char *weight;
	json_t *pair; /* an array of true, names and objects; null if there are none */
	u64 min_duration;

	/* What formats_settle() works out from those. */
	bool pairs_calls, pairs_runq, pairs_offcpu;
	bool follows_tasks; /* the output needs to hear of forks, exits and mappings */
	u64 needed_fields;  /* PERF_SAMPLE_* bits that the output needs, though it does not print
			       them */

	bool help, version;
};

/* The subcommands, as bits, to say where an option applies. */
enum {
	FOR_RUN = 1 << 0, /* and explain */
	FOR_LIST = 1 << 1,
	FOR_DESCRIBE = 1 << 2,
	FOR_DECODE = 1 << 3,
	FOR_CHECK = 1 << 4,
	FOR_DOCTOR = 1 << 5,
	FOR_SCHEMA = 1 << 6,
	FOR_ALL = (1 << 7) - 1,
};

extern const struct key option_keys[];

/* The title, in --help, of the part of the table that has @key. */
const char *options_heading(const struct key *key);

static inline bool options_pair(const struct options *options)
{
	return options->pair || options->pairs_calls;
}

/* Whether the output is rows of totals, in place of samples. */
static inline bool options_add_up(const struct options *options)
{
	return options->by.count || options->weight;
}

void options_init(struct options *options);
void options_copy(struct options *to, const struct options *from);
void options_free(struct options *options);

/* Refuses an output that is the file @input ("-" for stdin), which the message calls @what. */
struct error *options_spare_input(struct options *options, const char *input, const char *what);

/* Whether the command line says where the events come from, so that stdin is not the default. */
bool options_name_events(const struct options *options);

/* Turns on what the options that are set imply, and refuses those that do not go together. */
struct error *options_settle(struct options *options);

/* Null if no option is a request key of that name. */
const struct key *options_find_key(const char *name);

/* Takes a flag's @argument, which is null if it has none. */
struct error *options_set_flag(struct options *options, const struct key *key,
			       const char *argument);

/* Takes a top-level request key. It is checked, but the command line wins. */
struct error *options_set_key(struct options *options, const struct key *key, const json_t *value);

/* Keeps a request's key from replacing what the command line has said. */
void options_note_given(struct options *options, const struct key *key);
