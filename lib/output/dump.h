/* A payload's hex dump, with each field and its value beside its bytes. */
#pragma once

#include "lib/output/textw.h"
#include "lib/trace/format.h"

/* The values come from "raw" and "names" in @sample. @format may be null. */
void dump_payload(struct textw *tw, struct bytes payload, const struct trace_format *format,
		  const json_t *sample);
