/* A payload's hex dump, with each field and its value beside its bytes. */
#pragma once

#include "cmd/text/pen.h"
#include "lib/trace/format.h"

/* The values come from "raw" and "names" in @sample. @format may be null. */
void dump_payload(struct pen *pen, struct bytes payload, const struct trace_format *format,
		  const json_t *sample);
