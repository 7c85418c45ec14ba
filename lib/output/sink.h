/*
 * A sink is the last stage (lib/stream/stage.h), and writes records in one output format. It never
 * parses the kernel's bytes and cannot fail on input, so every format agrees on what was lost or
 * undecodable.
 *
 * A sink adds to ->output->w, and calls output_line_done() after each record, so that a reader
 * never gets part of one. lib/request/formats.h lists the formats.
 */
#pragma once

#include "lib/output/output.h"
#include "lib/stream/stage.h"

/* The stages that write the output: the format's sink, after a stage for rows if there are any. */
struct stage *sink_new(const struct options *options, struct output *output,
		       struct warnings *warnings, struct ledger *ledger);

/* Each format's constructor copies @base, and sets its ->ops. */
#define SINK_CONSTRUCTOR(constant, name, constructor, traits) \
	struct stage *constructor(const struct stage *base);
OUTPUT_FORMATS(SINK_CONSTRUCTOR)

/* Prints counts as `perf stat` does, and passes other records to a text sink. */
struct stage *stat_sink_new(const struct stage *base);

/* For --fields, and for --by or --weight. Each prints rows, and passes loss and errors to @next. */
struct stage *fields_sink_new(struct stage *next);
struct stage *rows_stage_new(struct stage *next);

/* For `trace`: prints the samples of lib/syscall, and passes loss and errors to @next. */
struct stage *call_lines_new(struct stage *next);

/* Adds the members that end every line: "tags" and "variant", if the run has them. */
void sink_describe_labels(const struct stage *sink, struct values *out);

/* For a format that has no place for tags: warns if the run has any. */
void sink_warn_of_tags(const struct stage *sink);
