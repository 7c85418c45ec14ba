/* A payload's hex dump, with each field and its value beside its bytes. */
#pragma once

#include "lib/output/text/textw.h"
#include "lib/trace/format.h"

/* @format may be null, and so may @names, which has the readable form of each of its fields. */
void dump_payload(struct textw *tw, struct bytes payload, const struct trace_format *format,
		  bool with_values, const struct bytes *names);
