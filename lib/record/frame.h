/* What is known about one address of a sample: its ip, or an entry of its callchain. */
#pragma once

#include "lib/base/value.h"

struct frame {
	u64 address;
	const char *name; /* demangled; null if unknown */
	const char *dso;  /* "[unknown]" if unknown */
	u64 offset;	  /* from the start of the symbol, or else within the dso */
	/* No two different frames of a run share this, so an output may remember a frame by it. */
	u64 serial;
};

/* Adds the object that stands for @frame in the output. */
void frame_describe(const struct frame *frame, const char *key, struct values *out);

/* The JSON Schema of that object, with ' for ". */
extern const char frame_schema[];
