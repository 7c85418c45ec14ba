/* The layout of each tracepoint's payload, as JSON or as a drawing. */
#pragma once

#include "lib/host/tracefs.h"
#include "lib/output/output.h"

/* Adds the tracepoints that @operands stand for. Each is a name, a glob or an id. */
struct error *describe_resolve(struct tracefs *fs, const struct strings *operands,
			       struct strings *events);

/* A damaged format does not hide the others. The last error is returned, the rest reported. */
struct error *describe_write(struct tracefs *fs, const struct strings *events, bool as_text,
			     struct output *out);
