/* The source line of an instruction, and the calls that were inlined around it. */
#pragma once

#include "lib/elf/debug_info.h"

struct source_place {
	char *function; /* the inlined function; null in the outermost place */
	char *file;	/* null if unknown */
	u32 line;	/* 0 if unknown */
};

/*
 * An instruction's place in each function that was inlined around it, innermost first, and last in
 * the function that was compiled. There is always at least one place.
 */
struct source_places {
	struct source_place *items;
	size_t count;
};

struct source_places source_places_at(struct debug_info *info, u64 address);
void source_places_free(struct source_places *places);
