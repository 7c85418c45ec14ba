/*
 * Where each call of an inlined function starts. DWARF gives a copy one address, but a compiler may
 * repeat the copy's code, as when it unrolls a loop, and the copy may start with a loop of its own.
 *
 * gcc marks each start in the line table, by a row at the function's declaration. For other
 * compilers, the start is the one instruction of the copy that the code around it leads to.
 */
#pragma once

#include <elfutils/libdw.h>

#include "lib/probe/site.h"

/* A row of the line table that starts a statement. */
struct statement {
	u64 address, view; /* see struct call_mark */
	const char *file;
	int line, column;
};

struct inlined_copy {
	Dwarf_Die entry;  /* the DW_TAG_inlined_subroutine */
	Dwarf_Die origin; /* the function's abstract entry */
	u64 start;	  /* as DWARF gives it */
	u64 host;	  /* the start of the function that the copy is in */
	bool is_call;	  /* and not the second part of a function that gcc has split */

	/* The entries of the host, and of the inlined copies between the host and this one. */
	Dwarf_Die *callers;
	size_t caller_count;
	bool is_in_second_part; /* one of those copies is the second part of a split function */

	/* The rows of the line table that are at ->start and at the function's declaration. */
	size_t marker_count;
	const struct statement *marker;
};

static inline bool inlined_copy_covers(const struct inlined_copy *copy, u64 address)
{
	Dwarf_Die entry = copy->entry;

	return dwarf_haspc(&entry, address) > 0;
}

struct inlined_copies {
	struct inlined_copy *items;
	size_t count;
};

/* @doubt is null, or says why a probe at @address would miscount; see struct probe_site. */
typedef void inlined_start_fn(const struct inlined_copy *copy, u64 address, struct call_mark mark,
			      const char *doubt, void *context);

/* Calls @found for each start of the @copies, which are all in @unit. */
void inlined_starts_find(struct code *code, Dwarf_Die *unit, struct inlined_copies *copies,
			 inlined_start_fn *found, void *context);
