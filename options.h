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
	MODE_STAT,
	MODE_TRACE
};

#define DEFAULT_LATENCY (60 * NS_PER_MS)

/* --kernel, and the options that shape its guests. Each list has its flag's arguments. */
struct guest_options {
	struct strings kernels, copies, modules, boot, qemu;
	char *root;
	u64 timeout; /* in nanoseconds; 0 for the default */
};

struct options {
	/* Both hold indexes into option_keys. */
	struct numbers typed; /* the flags of the command line */
	struct numbers given; /* the keys that the command line overrides */

	char *file;
	json_t *document; /* the request's top-level values, while they are being read */
	json_t *variant;  /* the values that a matrix has set for this run, or null */
	struct variant_warnings *variant_warnings; /* shared by the matrix's runs; borrowed */
	json_t *steps;				   /* the request's script, or null */
	enum run_mode mode;
	bool explain;
	struct strings events;	/* the arguments of -e */
	struct strings filters; /* the --filter of each -e, or ""; may be shorter than ->events */
	struct strings command;
	struct target target;

	u64 frequency, period; /* for named events; 0 for their defaults */
	struct call_graph call_graph;
	bool callchain;

	u64 count;		       /* 0 for no limit */
	u64 duration, delay, interval; /* in nanoseconds; 0 for none */
	u64 pages, aux_pages;	       /* 0 to choose */
	u64 buffer;
	u64 latency; /* in nanoseconds; 0 for the default */
	bool no_priority;
	int per; /* an enum per_mode */

	char *output;
	json_t *tags; /* an object, or null */
	char *tracefs;
	int raw, int64, time; /* an enum raw_mode, int64_mode and time_mode */
	bool inherit;
	bool append, meta, names, symbols, unordered, exact, strict, include_self, text, quiet;
	bool unwind, lines;
	int format;	   /* an enum output_format */
	bool names_format; /* a flag or a key has set ->format */
	struct strings fields, by;
	char *weight;
	u64 top;	     /* 0 for every row */
	json_t *percentiles; /* for percentiles_parse() */
	bool histogram;
	json_t *pair; /* an array of true, names and objects; null if there are none */
	u64 min_duration;
	char *where;
	u64 before, after; /* in nanoseconds; 0 for none */

	/* Derived from the options above by formats_settle(). */
	bool pairs_calls, pairs_runq, pairs_offcpu;
	bool follows_tasks; /* the output needs FORK, EXIT and MMAP records */
	u64 named_fields; /* PERF_SAMPLE_* bits that named events get, for the fields that are named
			   */
	u64 needed_fields; /* PERF_SAMPLE_* bits that the output needs but does not print */

	struct guest_options guest;
	bool bisect, ktap; /* of check */
	bool brief;	   /* of describe */
	char *input;	   /* of decode and trace */
	bool help, version;
};

/* The subcommands, as bits, to say where an option applies. */
enum {
	FOR_REQUEST = 1 << 0, /* no subcommand is named */
	FOR_RECORD = 1 << 1,
	FOR_STAT = 1 << 2,
	FOR_TRACE = 1 << 3,
	FOR_LIST = 1 << 4,
	FOR_DESCRIBE = 1 << 5,
	FOR_DECODE = 1 << 6,
	FOR_CHECK = 1 << 7,
	FOR_DOCTOR = 1 << 8,
	FOR_SCHEMA = 1 << 9,
	FOR_DIFF = 1 << 10,
	FOR_ALL = (1 << 11) - 1,
	FOR_RUN = FOR_REQUEST | FOR_RECORD | FOR_STAT | FOR_TRACE, /* with or without explain */
};

extern const struct key option_keys[];

/* The heading under which --help lists @key. */
const char *options_heading(const struct key *key);

/* Whether @key sets a member of struct guest_options. */
bool options_is_for_guests(const struct key *key);

static inline bool options_pair(const struct options *options)
{
	return options->pair || options->pairs_calls;
}

/* Whether samples around those of --where are printed too. */
static inline bool options_have_context(const struct options *options)
{
	return options->before || options->after;
}

/* Whether the output is rows of totals, in place of samples. */
static inline bool options_add_up(const struct options *options)
{
	return options->by.count || options->weight;
}

void options_init(struct options *options);
void options_copy(struct options *to, const struct options *from);
void options_free(struct options *options);

/* Refuses to overwrite the file @input ("-" for stdin). The message calls that file @what. */
struct error *options_spare_input(struct options *options, const char *input, const char *what);

/* Whether the command line says where the events come from, so that stdin is not the default. */
bool options_name_events(const struct options *options);

/* Turns on the options that others imply, and refuses options that conflict. */
struct error *options_settle(struct options *options);

/* The option that the request key @name sets, or null. */
const struct key *options_find_key(const char *name);

/* The option whose flag is @typed, as in "--pid" or "-p", in any subcommand; or null. */
const struct key *options_find_flag(const char *typed);

/* Whether the command line has the flag of the option @name, such as "min_duration". */
bool options_has_flag(const struct options *options, const char *name);

/* Sets an option from its flag. @argument is null if the flag has none. */
struct error *options_set_flag(struct options *options, const struct key *key,
			       const char *argument);

/* Sets an option from a request's key. If a flag has set the option, @value is only checked. */
struct error *options_set_key(struct options *options, const struct key *key, const json_t *value);

/* Records that a flag has set the option, so that a request's key does not replace its value. */
void options_note_given(struct options *options, const struct key *key);
