/* A tracepoint's payload as JSON, by steps compiled once from its format. */
#pragma once

#include "lib/json/jsonw.h"
#include "lib/trace/format.h"

struct payload_plan;

/* The plan refers to @format, which must outlive it. */
struct payload_plan *payload_plan_new(const struct trace_format *format);
void payload_plan_free(struct payload_plan *plan);

/*
 * Writes the object under "raw", with every field that fits. Returns null, or a
 * sentence, valid until the next call, that says which field did not.
 */
const char *payload_emit(struct payload_plan *plan, struct bytes payload, struct buffer *w);
