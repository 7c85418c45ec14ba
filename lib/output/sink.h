/*
 * A sink writes a stream of decoded records in one output format. It never parses the kernel's
 * bytes and cannot fail on input, so every format agrees on what was lost or undecodable.
 *
 * A sink adds to ->output->w, and calls output_line_done() after each record, so that a reader
 * never gets part of one. lib/request/formats.h lists the formats.
 */
#pragma once

#include "lib/json/json_value.h"
#include "lib/output/output.h"
#include "lib/record/source.h"
#include "options.h"

/* A line of perf2json's own: a step, a warning, the summary. */
struct note {
	const char *type;	     /* such as "START", for PERF2JSON_START */
	const char *event;	     /* may be null */
	const struct value *members; /* an object */
	const json_t *step;	     /* as it was written, if the line is a step's */
};

struct sink;

/* All but ->record and ->free may be null. */
struct sink_ops {
	/* May refuse the run, before its command starts. A live run has no clocks in @run yet. */
	struct error *(*check)(struct sink *sink, const struct run_info *run);
	/* Comes before the first record. A run that fails to start has only notes. */
	void (*begin)(struct sink *sink, const struct run_info *run);
	void (*record)(struct sink *sink, const struct record *rec);
	/* A record that only perf2json asked for, such as the COMM that names a thread. */
	void (*own_record)(struct sink *sink, const struct record *rec);
	void (*note)(struct sink *sink, const struct note *note);
	/*
	 * Comes when the records that are ready have been given, before they are flushed. In a live
	 * run all up to @time have come; in a recording @time is 0.
	 */
	void (*pause)(struct sink *sink, u64 time);
	/* Comes after the last record, and before the closing notes, if there was a ->begin. */
	struct error *(*end)(struct sink *sink);
	void (*free)(struct sink *sink);
};

/* The first member of each format's own structure. */
struct sink {
	const struct sink_ops *ops;
	const struct options *options;
	struct output *output;
	struct warnings *warnings;
	u64 needs; /* the SAMPLE_* fields that it reads, so that no others need be worked out */
	struct json_style style; /* its origin may be set just before the first record */
};

/* The sink for the format that @options name. */
struct sink *sink_new(const struct options *options, struct output *output,
		      struct warnings *warnings);

/* Each format's constructor copies @base, and sets its ->ops. */
#define SINK_CONSTRUCTOR(constant, name, constructor, traits) \
	struct sink *constructor(const struct sink *base);
OUTPUT_FORMATS(SINK_CONSTRUCTOR)
struct sink *stat_sink_new(const struct sink *base);

/* These two print rows, and take over the sink that prints what stays @whole. */
struct sink *fields_sink_new(struct sink *whole);
struct sink *summary_sink_new(struct sink *whole);

static inline void sink_begin(struct sink *sink, const struct run_info *run)
{
	if (sink->ops->begin)
		sink->ops->begin(sink, run);
}

static inline void sink_note(struct sink *sink, const struct note *note)
{
	if (sink->ops->note)
		sink->ops->note(sink, note);
}

/* Hands a record on from @outer to a sink that it has taken over. */
static inline void sink_pass_record(const struct sink *outer, struct sink *inner,
				    const struct record *rec)
{
	inner->style = outer->style;
	inner->ops->record(inner, rec);
}

/* Adds the members that end every line: "tags" and "variant", if the run has them. */
void sink_describe_labels(const struct sink *sink, struct values *out);

/* For a format that has no place for tags: warns if the run has any. */
void sink_warn_of_tags(const struct sink *sink);
