/* The source line of an instruction, and the calls that were inlined around it. */
#pragma once

#include "lib/elf/debug_info.h"

struct source_place {
	char *function; /* of an inlined one; null for the function that holds the others */
	char *file;	/* null if unknown */
	u32 line;	/* 0 if unknown */
};

/* The functions that an instruction belongs to, innermost first. There is always one. */
struct source_places {
	struct source_place *items;
	size_t count;
};

struct source_places source_places_at(struct debug_info *info, u64 address);
void source_places_free(struct source_places *places);
