/* The layout of a tracepoint's or a probe's payload, as JSON or as a drawing. */
#pragma once

#include "lib/event/event.h"
#include "lib/host/tracefs.h"
#include "lib/output/output.h"
#include "options.h"

/*
 * Adds the events that @operands stand for: each is a tracepoint's name or id, a glob, or a probe.
 * This sets ->format only for a probe; describe_write() reads a tracepoint's.
 */
struct error *describe_resolve(struct tracefs *fs, const struct strings *operands,
			       const struct options *options, struct events *events);

/*
 * Describes each of @events, even after a damaged format. Returns the last error, and prints any
 * earlier ones.
 */
struct error *describe_write(struct tracefs *fs, const struct events *events,
			     const struct options *options, struct output *out);
