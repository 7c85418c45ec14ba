#ifndef WITHOUT_LIBDW

#include "lib/probe/inlined_start.h"

#include <dwarf.h>
#include <string.h>

#include "lib/elf/debug_units.h"
#include "lib/probe/inlined_merge.h"

struct start_search {
	struct code *code;
	Dwarf_Die *unit;
	struct inlined_copies *copies;
	inlined_start_fn *found;
	void *context;
	struct statement *rows; /* sorted by address */
	size_t row_count;
};

static bool has_entry_pc(const struct inlined_copy *copy)
{
	Dwarf_Die entry = copy->entry;

	return dwarf_hasattr(&entry, DW_AT_entry_pc);
}

struct ways_in {
	const struct inlined_copy *copy;
	const struct instruction *last;
	size_t count;
};

static bool stop_at_copy(const struct instruction *at, void *context)
{
	struct ways_in *ways = context;

	if (at->flow == FLOW_NOP || !inlined_copy_covers(ways->copy, at->address))
		return true;
	ways->last = at;
	ways->count++;
	return false;
}

/*
 * Follows the direct jumps of @list from its first instruction, up to the instructions of @copy.
 * Sets *@first to the one that is reached, if any is. Returns false if more than one is.
 */
static bool find_way_in(const struct instructions *list, const struct inlined_copy *copy,
			const struct instruction **first)
{
	struct ways_in ways = { copy, *first };

	instructions_walk(list, list->items, stop_at_copy, &ways);
	*first = ways.last;
	return ways.count <= 1;
}

/* Whether the location list of @parameter has more than one constant. */
static bool has_several_constants(Dwarf_Die *parameter)
{
	Dwarf_Attribute attribute, *list = dwarf_attr(parameter, DW_AT_location, &attribute);
	const Dwarf_Op *first = NULL;
	Dwarf_Addr base, start, end;
	Dwarf_Op *ops;
	size_t count;

	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(list, at, &base, &start, &end, &ops, &count)) > 0;) {
		if (count != 2 || ops[1].atom != DW_OP_stack_value ||
		    (ops->atom != DW_OP_consts && ops->atom != DW_OP_constu &&
		     (ops->atom < DW_OP_lit0 || ops->atom > DW_OP_lit31)))
			continue;
		if (first && (first->atom != ops->atom || first->number != ops->number))
			return true;
		first = ops;
	}
	return false;
}

/* In a loop that is wholly unrolled, an argument made from the counter is a new constant each time.
 */
static bool has_counter(const struct inlined_copy *copy)
{
	Dwarf_Die entry = copy->entry, child;

	for (int end = dwarf_child(&entry, &child); !end; end = dwarf_siblingof(&child, &child))
		if (dwarf_tag(&child) == DW_TAG_formal_parameter && has_several_constants(&child))
			return true;
	return false;
}

/* How many jumps go to @address: from within @copy if @from_copy, and else from its host. */
static size_t count_jumps(const struct instructions *list, const struct inlined_copy *copy,
			  u64 address, bool from_copy)
{
	size_t count = 0;

	for (const struct instruction *at = list->items; at < list->items + list->count; at++)
		count += instruction_is_jump(at) && at->target == address &&
			 inlined_copy_covers(copy, at->address) == from_copy;
	return count;
}

/*
 * Moves *@address to an instruction that runs once for each call. @marker is gcc's row for that
 * start, or null. Returns a doubt, or null.
 */
static const char *settle(const struct start_search *search, const struct inlined_copy *copy,
			  const struct statement *marker, u64 *address)
{
	struct code *code = search->code;
	const struct routine *routine = code_routine_at(code, *address);

	if (!routine || !routine->is_sound)
		return instructions_can_decode(code_binary(code)->header.e_machine)
			       ? "is in code that cannot be decoded"
			       : "is in code that this build has no decoder for";

	const struct instructions *list = &routine->instructions;
	const struct instruction *at = instructions_find(list, *address);

	if (at->address != *address)
		return "does not start at an instruction";
	if (!marker && (!find_way_in(list, copy, &at) || has_counter(copy)))
		return DOUBT_OF_REPEATS;

	const char *doubt =
		marker ? inlined_merge_doubt_marked(copy, list, marker,
						    search->rows + search->row_count)
		       : inlined_merge_doubt_unmarked(code, search->unit, copy, list, at);

	if (doubt)
		return doubt;

	/*
	 * The head of a loop runs on every turn. Probe a nop before it, if no jump skips that nop.
	 */
	if (count_jumps(list, copy, at->address, true)) {
		if (at == list->items || at[-1].flow != FLOW_NOP ||
		    count_jumps(list, copy, at->address, false))
			return "starts with a loop, whose turns cannot be told from calls";
		while (at[-1].is_awkward && at - 1 > list->items && at[-2].flow == FLOW_NOP &&
		       !instructions_jump_to(list, at[-1].address))
			at--;
		at--;
	}
	for (; at->is_awkward; at++)
		if ((at->flow != FLOW_NEXT && at->flow != FLOW_NOP) ||
		    at + 1 == list->items + list->count ||
		    instructions_jump_to(list, at[1].address))
			return "starts with an instruction that the kernel cannot probe";
	*address = at->address;
	return NULL;
}

static struct call_mark mark_of(struct code *code, const struct statement *marker)
{
	const struct instructions *list = &code_routine_at(code, marker->address)->instructions;
	const struct instruction *at = instructions_find(list, marker->address);

	while (at > list->items && at[-1].flow == FLOW_NOP)
		at--;
	return (struct call_mark){ marker->address, at->address, marker->view };
}

static void add_start(const struct start_search *search, const struct inlined_copy *copy,
		      const struct statement *marker)
{
	if (!copy->is_call)
		return;

	u64 address = marker ? marker->address : copy->start;
	const char *doubt = settle(search, copy, marker, &address);

	search->found(copy, address,
		      marker && !doubt ? mark_of(search->code, marker) : (struct call_mark){ 0 },
		      doubt, search->context);
}

static u64 place_key(u64 line, u64 column)
{
	return idmap_mix(line << 32, column);
}

/* The place_key() of where the function of @copy is declared, or 0. */
static u64 declaration_of(const struct inlined_copy *copy)
{
	Dwarf_Die origin = copy->origin;
	Dwarf_Word line, column;

	if (!has_entry_pc(copy) || !debug_number(&origin, DW_AT_decl_line, &line) ||
	    !debug_number(&origin, DW_AT_decl_column, &column))
		return 0;
	return place_key(line, column);
}

static void read_statements(struct start_search *search)
{
	struct statement row = { 0 };
	Dwarf_Lines *lines;
	size_t count;

	if (dwarf_getsrclines(search->unit, &lines, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *line = dwarf_onesrcline(lines, i);
		bool is_statement, is_end;
		Dwarf_Addr address;

		if (dwarf_lineendsequence(line, &is_end) || is_end ||
		    dwarf_lineaddr(line, &address))
			continue;
		row = (struct statement){ address, address == row.address ? row.view + 1 : 0,
					  dwarf_linesrc(line, NULL, NULL) };
		if (!dwarf_linebeginstatement(line, &is_statement) && is_statement &&
		    !dwarf_lineno(line, &row.line) && !dwarf_linecol(line, &row.column))
			*MEM_PUSH(search->rows, search->row_count) = row;
	}
}

/* @row marks a start that no copy has as its own. Finds the copy whose code it repeats. */
static void add_repeat(const struct start_search *search, const struct statement *row)
{
	const struct routine *routine = code_routine_at(search->code, row->address);
	const struct inlined_copy *owner = NULL, *namesake = NULL;
	size_t candidates = 0;

	for (size_t i = 0; routine && i < search->copies->count; i++) {
		const struct inlined_copy *copy = &search->copies->items[i];

		if (copy->marker_count != 1 || copy->marker->file != row->file ||
		    row->address == copy->host ||
		    declaration_of(copy) != place_key(row->line, row->column))
			continue;
		if (inlined_copy_covers(copy, row->address)) {
			add_start(search, copy, row);
			return;
		}
		namesake = copy;
		if (copy->host == routine->start) {
			owner = copy;
			candidates++;
		}
	}
	if (candidates == 1)
		add_start(search, owner, row);
	else if (candidates || (namesake && row->address != routine->start))
		search->found(owner ?: namesake, row->address, (struct call_mark){ 0 },
			      candidates ? DOUBT_OF_REPEATS : "has no code of its own",
			      search->context);
}

/* gcc may split a function within an inlined call. The rest of the call has no marker. */
static bool is_rest_of_call(struct code *code, const struct inlined_copy *copy)
{
	const char *host = code_function_name(code, copy->host);

	return !copy->marker_count && (copy->is_in_second_part || (host && strstr(host, ".part.")));
}

void inlined_starts_find(struct code *code, Dwarf_Die *unit, struct inlined_copies *copies,
			 inlined_start_fn *found, void *context)
{
	struct start_search search = { code, unit, copies, found, context };
	struct inlined_copy *end = copies->items + copies->count;
	struct idmap places = { 0 }, starts = { 0 };
	bool has_markers = false;

	for (struct inlined_copy *copy = copies->items; copy < end; copy++) {
		u64 place = declaration_of(copy);

		if (place) {
			idmap_put(&places, place, copy);
			idmap_put(&starts, idmap_mix(place, copy->start), copy);
		}
	}
	if (places.count)
		read_statements(&search);
	for (size_t i = 0; i < search.row_count; i++) {
		const struct statement *row = &search.rows[i];
		struct inlined_copy *copy = idmap_get(
			&starts, idmap_mix(place_key(row->line, row->column), row->address));

		if (copy) {
			copy->marker_count++;
			copy->marker = row;
			has_markers = true;
		}
	}

	/* In a function that a macro defines, every statement has the same place. */
	for (struct inlined_copy *copy = copies->items; copy < end; copy++)
		if (!has_markers || !is_rest_of_call(code, copy))
			add_start(&search, copy, copy->marker_count == 1 ? copy->marker : NULL);
	for (size_t i = 0; i < search.row_count; i++) {
		const struct statement *row = &search.rows[i];
		u64 place = place_key(row->line, row->column);

		if (idmap_get(&places, place) &&
		    !idmap_get(&starts, idmap_mix(place, row->address)))
			add_repeat(&search, row);
	}
	idmap_clear(&places, NULL);
	idmap_clear(&starts, NULL);
	free(search.rows);
}

#endif
