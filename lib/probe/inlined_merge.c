#ifndef WITHOUT_LIBDW

#include "lib/probe/inlined_merge.h"

#include <dwarf.h>
#include <string.h>

#include "lib/base/idmap.h"

#define DOUBT_OF_MERGING "may stand for several calls, which the optimiser has merged"

/* The line that declares @function, if that is at or above @row in the same file; or 0. */
static int declared_above(Dwarf_Die function, const struct statement *row)
{
	const char *file = dwarf_decl_file(&function);
	int line;

	if (!file || !row->file || strcmp(file, row->file) || dwarf_decl_line(&function, &line))
		return 0;
	return line <= row->line ? line : 0;
}

/*
 * Whether @row is a statement of a function that @copy is inlined into. The line table does not
 * name functions, so a row is taken to belong to the function declared nearest above it.
 */
static bool is_callers(const struct inlined_copy *copy, const struct statement *row)
{
	int own = declared_above(copy->origin, row);

	for (size_t i = 0; i < copy->caller_count; i++)
		if (declared_above(copy->callers[i], row) > own)
			return true;
	return false;
}

/*
 * Whether @copy has a vector instruction between @at and the next jump or call. A copy that goes
 * straight on to a call is not vectorised.
 */
static bool is_vectorised(const struct inlined_copy *copy, const struct instructions *list,
			  const struct instruction *at)
{
	bool has_vector = false;

	for (; at < list->items + list->count; at++) {
		if (at->flow != FLOW_NEXT && at->flow != FLOW_NOP)
			return has_vector &&
			       (at->flow != FLOW_CALL || !inlined_copy_covers(copy, at->address));
		has_vector |= at->is_vector && inlined_copy_covers(copy, at->address);
	}
	return has_vector;
}

const char *inlined_merge_doubt_marked(const struct inlined_copy *copy,
				       const struct instructions *list,
				       const struct statement *marker, const struct statement *end)
{
	/* What is left of a loop that was deleted or folded is its rows, all at one address. */
	for (const struct statement *row = marker + 1; row < end && row->address == marker->address;
	     row++)
		if (is_callers(copy, row))
			return DOUBT_OF_MERGING;
	return is_vectorised(copy, list, instructions_find(list, marker->address))
		       ? "has vector instructions, which may serve several calls at once"
		       : NULL;
}

/*
 * Whether @at is a call or an atomic access, which an optimiser may not merge with others. Calls of
 * memset, memcpy and memmove do not count, since a compiler makes them out of whole loops.
 */
static bool is_kept_one_for_one(struct code *code, const struct instructions *list,
				const struct instruction *at)
{
	bool leaves = at->flow == FLOW_CALL ||
		      (instruction_is_jump(at) && !instructions_find(list, at->target));
	const char *callee = leaves ? code_function_name(code, at->target) : NULL;

	return at->is_locked || (callee && strncmp(callee + strspn(callee, "_"), "mem", 3));
}

struct way_back {
	const struct instruction *to, *avoiding;
	bool is_found;
};

static bool look_for_way_back(const struct instruction *at, void *context)
{
	struct way_back *way = context;

	way->is_found |= at == way->to;
	return at != way->avoiding && !way->is_found;
}

/* Whether some way from @at leads back to it without passing @start. */
static bool loops_without(const struct instructions *list, const struct instruction *at,
			  const struct instruction *start)
{
	struct way_back way = { at, start };

	if (at != start && instruction_goes_on(at))
		instructions_walk(list, at + 1, look_for_way_back, &way);
	return way.is_found;
}

/* Adds the source position of @at to the set @positions. Returns false if it was there already. */
static bool add_position(Dwarf_Die *unit, const struct instruction *at, struct idmap *positions)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, at->address);
	int line = 0, column = 0;

	dwarf_lineno(row, &line);
	dwarf_linecol(row, &column);

	u64 key = idmap_mix((uintptr_t)dwarf_linesrc(row, NULL, NULL), (u64)line << 32 | column);

	return !idmap_put(positions, idmap_mix(key, at->flow == FLOW_BRANCH), positions);
}

/* Without optimisation, a compiler keeps each parameter in one place in the frame. */
static bool is_unoptimised(const struct inlined_copy *copy)
{
	Dwarf_Die scopes[] = { copy->entry, copy->callers[0] }, child;
	Dwarf_Attribute attribute;
	bool has_parameter = false;
	Dwarf_Op *ops;
	size_t count;

	for (Dwarf_Die *scope = scopes; scope < scopes + ARRAY_SIZE(scopes); scope++) {
		for (int end = dwarf_child(scope, &child); !end;
		     end = dwarf_siblingof(&child, &child)) {
			if (dwarf_tag(&child) != DW_TAG_formal_parameter)
				continue;
			if (dwarf_getlocation(dwarf_attr(&child, DW_AT_location, &attribute), &ops,
					      &count) ||
			    !count || ops->atom != DW_OP_fbreg)
				return false;
			has_parameter = true;
		}
	}
	return has_parameter;
}

const char *inlined_merge_doubt_unmarked(struct code *code, Dwarf_Die *unit,
					 const struct inlined_copy *copy,
					 const struct instructions *list,
					 const struct instruction *start)
{
	const struct instruction *kept = NULL;
	struct idmap positions = { 0 };
	bool repeats = false;

	/* Go neither unrolls nor vectorises. */
	if (dwarf_srclang(unit) == DW_LANG_Go || is_unoptimised(copy))
		return NULL;
	for (const struct instruction *at = list->items; at < list->items + list->count; at++) {
		if ((at->flow == FLOW_NEXT && !at->is_locked) || at->flow == FLOW_NOP ||
		    !inlined_copy_covers(copy, at->address))
			continue;

		bool is_kept = is_kept_one_for_one(code, list, at);

		if (is_kept || at->flow == FLOW_BRANCH)
			repeats |= !add_position(unit, at, &positions);
		if (is_kept && !kept)
			kept = at;
	}
	idmap_clear(&positions, NULL);
	if (repeats)
		return DOUBT_OF_REPEATS;
	return !kept || loops_without(list, kept, start) ? DOUBT_OF_MERGING : NULL;
}

#endif
