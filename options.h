/*
 * The options of a run. One table describes each as a flag and as a request
 * key, and drives parsing, --help, the schema and the reference.
 */
#pragma once

#include <jansson.h>

#include "lib/event/target.h"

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

struct options {
	u64 given; /* one bit per table row that the command line has set */

	char *file;
	struct strings events;
	struct strings command;
	struct target target;

	u64 count;		       /* 0 for no limit */
	u64 duration, delay, interval; /* in nanoseconds; 0 for none */
	u64 pages;		       /* 0 to choose */
	u64 buffer;

	char *output;
	json_t *tags; /* an object, or null */
	char *tracefs;
	int raw, int64, time; /* the enums above */
	bool append, meta, names, symbols, unordered, exact, strict, include_self, text, quiet;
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

enum option_kind {
	OPTION_FLAG,
	OPTION_PATH,
	OPTION_COUNT,
	OPTION_PAGES,
	OPTION_TIME,
	OPTION_DELAY, /* a time that may be 0 */
	OPTION_SIZE,
	OPTION_CHOICE,
	OPTION_IDS,
	OPTION_PATHS,
	OPTION_TAGS,
	OPTION_EVENTS,
	OPTION_COMMAND,
};

struct option_row {
	const char *flag; /* without the dashes; null if it is only a request key */
	char letter;
	const char *key;      /* null if it is only a flag */
	const char *argument; /* for help; of a choice, its words between bars */
	enum option_kind kind;
	size_t offset; /* in struct options */
	unsigned int subcommands;
	const char *doc;
};

extern const struct option_row option_rows[];
extern const size_t option_row_count;

void options_init(struct options *options);
void options_free(struct options *options);

/* Refuses an output that is the file @input ("-" for stdin), which the message calls @what. */
struct error *options_spare_input(struct options *options, const char *input, const char *what);

/* Reads the words after the name of @subcommand, a FOR_* bit. The rest goes to @operands. */
struct error *options_parse_args(struct options *options, unsigned int subcommand, char **argv,
				 struct strings *operands);

const struct option_row *options_find_key(const char *key);

/* Takes a top-level request key. It is checked, but the command line wins. */
struct error *options_set_key(struct options *options, const struct option_row *row,
			      const json_t *value);
