/* What is known about one address of a sample: its ip, a caller, or an end of a branch. */
#pragma once

#include "lib/base/value.h"

struct frame {
	u64 address;
	const char *name; /* demangled; null if unknown */
	const char *dso;  /* "[unknown]" if unknown */
	u64 offset;	  /* from the start of the symbol, or else within the dso */

	bool has_source;  /* --lines is on, so ->file and ->line are printed */
	const char *file; /* null if unknown */
	u32 line;	  /* 0 if unknown */
	bool inlined;	  /* into the next frame, which has the same address, offset and dso */

	/* Unique to this frame within a run, so a sink may use it as the key of a cache. */
	u64 serial;
};

/* Adds the object that stands for @frame in the output. */
void frame_describe(const struct frame *frame, const char *key, struct values *out);

/* The JSON Schema of the object that frame_describe() adds, written with ' for ". */
extern const char frame_schema[];
