#ifndef WITHOUT_LIBDW

#include "lib/probe/debug_location.h"

#include <dwarf.h>

#include "lib/base/number.h"
#include "lib/probe/inlined_location.h"
#include "lib/probe/prologue.h"
#include "lib/unwind/cfi.h"

/* How much of a value on the stack is followed through the prologue, byte by byte. */
#define FOLLOWED_MAX 256

/* One evaluation of a DWARF expression. */
struct evaluation {
	const struct debug_place *place;

	/* The function's state where the expression holds; null if that is the probed instruction.
	 */
	const struct prologue *prologue;
};

/* A number in an expression: a pointer or a register's content, plus ->offset. */
struct term {
	struct origin word;
	s64 offset;
};

static struct origin register_byte(const struct evaluation *e, u64 reg, u64 byte)
{
	if (e->prologue)
		return prologue_register(e->prologue, reg, byte);
	if (reg >= e->place->convention->register_count)
		return (struct origin){ ORIGIN_FLOAT, reg, 0, (s64)byte };
	return (struct origin){ byte < 8 ? ORIGIN_REGISTER : ORIGIN_UNKNOWN, reg, 0, (s64)byte };
}

static struct origin memory_byte(const struct evaluation *e, struct term address, u64 byte)
{
	const struct convention *convention = e->place->convention;
	s64 offset = (s64)((u64)address.offset + byte);

	if (e->prologue)
		return prologue_memory(e->prologue, address.word, offset);

	struct origin origin = origin_through(address.word, offset);
	bool is_in_new_frame = !e->place->is_inlined && origin.reg == convention->sp &&
			       (origin.kind == ORIGIN_INDIRECT ? origin.base : origin.offset) <
				       convention->return_address_size;

	return is_in_new_frame ? (struct origin){ ORIGIN_UNKNOWN } : origin;
}

static struct origin whole_word(const struct origin bytes[8])
{
	for (u64 i = 1; i < 8; i++)
		if (!origin_equal(bytes[i], origin_plus(bytes[0], i)))
			return (struct origin){ ORIGIN_UNKNOWN };
	return bytes[0];
}

static struct origin register_word(const struct evaluation *e, u64 reg)
{
	struct origin bytes[8];

	for (u64 i = 0; i < 8; i++)
		bytes[i] = register_byte(e, reg, i);
	return whole_word(bytes);
}

static struct origin memory_word(const struct evaluation *e, struct term address)
{
	struct origin bytes[8];

	for (u64 i = 0; i < 8; i++)
		bytes[i] = memory_byte(e, address, i);
	return whole_word(bytes);
}

static bool names_register(const Dwarf_Op *op, u64 *reg)
{
	*reg = op->atom == DW_OP_regx ? op->number : (u64)op->atom - DW_OP_reg0;
	return op->atom == DW_OP_regx || *reg < 32;
}

/* False if @attribute is missing, or is a list of expressions. */
static bool read_expression(const Dwarf_Attribute *attribute, Dwarf_Op **ops, size_t *count)
{
	if (!attribute)
		return false;

	/* Go writes the form of DWARF 3, which libdw refuses later. A short one has the same bytes.
	 */
	Dwarf_Attribute copy = *attribute;

	if (copy.form == DW_FORM_block1 && *copy.valp < 0x80)
		copy.form = DW_FORM_exprloc;
	return !dwarf_getlocation(&copy, ops, count);
}

static u64 prologue_end(const struct debug_place *place)
{
	Dwarf_Die function = place->function;
	Dwarf_Addr *ends = NULL;
	int count = dwarf_entry_breakpoints(&function, &ends);
	u64 end = count > 0 ? ends[0] : place->address;

	free(count > 0 ? ends : NULL);
	return end;
}

/* The canonical frame address, which is the stack pointer before the call. */
static struct term frame_address(const struct debug_place *place)
{
	const struct convention *convention = place->convention;
	struct term term = { { ORIGIN_REGISTER, convention->sp }, convention->return_address_size };

	if (!place->is_inlined)
		return term;

	struct cfi *cfi = cfi_open(place->info->binary, place->info);
	AUTO_FREE struct frame_rules *rules = cfi_rules(cfi, place->address);

	cfi_close(cfi);
	if (!rules || rules->cfa.op_count)
		return (struct term){ 0 };
	return (struct term){ { ORIGIN_REGISTER, rules->cfa.base }, rules->cfa.offset };
}

/* LLVM's frame base is a register, with the value that it has once the frame is set up. */
static struct term frame_base(const struct debug_place *place)
{
	Dwarf_Die function = place->function;
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;
	u64 reg;

	if (!read_expression(dwarf_attr(&function, DW_AT_frame_base, &attribute), &ops, &count) ||
	    count != 1)
		return (struct term){ 0 };
	if (ops->atom == DW_OP_call_frame_cfa)
		return frame_address(place);
	if (place->is_inlined || !names_register(ops, &reg))
		return (struct term){ 0 };

	AUTO_FREE struct prologue *prologue =
		prologue_follow(place->info->binary, place->address, prologue_end(place));

	if (!prologue)
		return (struct term){ 0 };

	struct origin word = register_word(&(struct evaluation){ place, prologue }, reg);

	/* An optimised function may set up its frame later, on the paths that need one. */
	if (word.reg == reg && !word.base && place->is_optimised &&
	    !prologue_is_whole_function(prologue))
		return (struct term){ 0 };
	return (struct term){ word };
}

/* Applies @op to @term, the top of the expression's stack. An unknown @op makes @term unknown. */
static struct term apply(const struct evaluation *e, const Dwarf_Op *op, struct term term,
			 bool is_first)
{
	if (!is_first && op->atom == DW_OP_deref)
		return (struct term){ memory_word(e, term) };
	if (!is_first && op->atom == DW_OP_plus_uconst)
		return (struct term){ term.word, (s64)((u64)term.offset + op->number) };
	if (!is_first)
		return (struct term){ 0 };
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return (struct term){ register_word(e, op->atom - DW_OP_breg0), (s64)op->number };
	if (op->atom == DW_OP_call_frame_cfa)
		return frame_address(e->place);
	if (op->atom == DW_OP_fbreg) {
		term = frame_base(e->place);
		return (struct term){ term.word, (s64)((u64)term.offset + op->number) };
	}
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		return (struct term){ { ORIGIN_CONSTANT, .base = op->atom - DW_OP_lit0 } };
	if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		return (struct term){ { ORIGIN_CONSTANT, .base = (s64)op->number } };
	return (struct term){ 0 };
}

/* Adds @piece, whose place the @count operations at @ops give. */
static void add_piece(const struct evaluation *e, const Dwarf_Op *ops, size_t count,
		      struct piece piece, struct location *location)
{
	bool is_value = ops[count - 1].atom == DW_OP_stack_value;
	struct term term = { 0 };
	u64 reg;

	if (count == 1 && names_register(ops, &reg)) {
		for (u64 i = 0; i < min_u64(piece.size, 16); i++)
			location_add(location, piece.start + i, 1, register_byte(e, reg, i));
		return;
	}
	for (size_t i = 0; i < count - is_value; i++)
		term = apply(e, &ops[i], term, !i);
	if (is_value) {
		if (!term.offset)
			location_add(location, piece.start, min_u64(piece.size, 8), term.word);
		return;
	}

	/* The bytes of a large value are taken to lie together if its first bytes are untouched. */
	struct origin first = memory_byte(e, term, 0);

	if (piece.size > FOLLOWED_MAX &&
	    origin_equal(first, origin_through(term.word, term.offset)))
		location_add(location, piece.start, piece.size, first);
	for (u64 i = 0; i < min_u64(piece.size, FOLLOWED_MAX); i++)
		location_add(location, piece.start + i, 1, memory_byte(e, term, i));
}

static void add_pieces(const struct evaluation *e, const Dwarf_Op *ops, size_t count, u64 size,
		       struct location *location)
{
	size_t first = 0;
	u64 start = 0;

	for (size_t i = 0; i < count; i++) {
		if (ops[i].atom == DW_OP_bit_piece)
			return;
		if (ops[i].atom != DW_OP_piece)
			continue;
		if (i > first)
			add_piece(e, ops + first, i - first, (struct piece){ start, ops[i].number },
				  location);
		start += ops[i].number;
		first = i + 1;
	}
	if (!first && count)
		add_piece(e, ops, count, (struct piece){ 0, size }, location);
}

/*
 * Finds the first entry of the location list @attribute that holds at @address; a later one at the
 * same address describes the value after an assignment. If none does, finds the entry that starts
 * soonest after @address. Sets *@moment to the address from which the entry holds.
 */
static bool find_entry(Dwarf_Attribute *attribute, u64 address, Dwarf_Op **ops, size_t *count,
		       u64 *moment)
{
	Dwarf_Addr base, start, end;
	Dwarf_Op *entry;
	size_t length;

	*moment = UINT64_MAX;
	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(attribute, at, &base, &start, &end, &entry, &length)) > 0;) {
		u64 from = max_u64(start, address);

		if (from < *moment && (start >= address || address < end)) {
			*moment = from;
			*ops = entry;
			*count = length;
		}
	}
	return *moment != UINT64_MAX;
}

static bool uses_frame(const Dwarf_Op *ops, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (ops[i].atom == DW_OP_fbreg ||
		    (ops[i].atom >= DW_OP_breg0 && ops[i].atom <= DW_OP_breg31))
			return true;
	return false;
}

/*
 * A parameter's home is the one place that DWARF gives for the whole function. Sets *@moment to the
 * address from which the parameter is in the home @ops. Returns false if that is not known.
 */
static bool find_moment_of_home(const struct debug_place *place, const Dwarf_Op *ops, size_t count,
				struct location *location, u64 *moment)
{
	bool is_in_memory = uses_frame(ops, count);

	*moment = place->address;
	if (!count)
		return false;

	/* gcc names one register for a whole function only if the parameter arrives in it. */
	if (place->convention->is_go || (!place->is_llvm && !is_in_memory))
		return true;

	/* gcc does not say from which instruction on a register holds the address of a home. */
	location->is_behind_pointer = !place->is_llvm && count == 1 && !ops->number &&
				      ops->atom != DW_OP_fbreg &&
				      ops->atom != DW_OP_breg0 + place->convention->sp;
	if (!location->is_behind_pointer) {
		*moment = prologue_end(place);
		return true;
	}

	AUTO_FREE struct prologue *prologue =
		prologue_follow(place->info->binary, place->address, place->address);

	return prologue && prologue_keeps(prologue, ops->atom - DW_OP_breg0);
}

/*
 * Whether the home @ops can be read without following the prologue. The prologue moves the stack
 * pointer, and under ms_abi it fills slots of the caller's frame.
 */
static bool holds_at_entry(const struct debug_place *place, const Dwarf_Op *ops)
{
	return ops->atom != DW_OP_breg0 + place->convention->sp &&
	       (place->is_optimised || place->convention->machine != EM_X86_64);
}

/*
 * If a caller puts the address of a structure on the stack, LLVM may give that slot as the place of
 * the structure itself. Nothing tells that from a structure that is passed on the stack.
 */
static bool may_be_address(const struct debug_place *place, struct type_shape shape,
			   const struct location *location)
{
	struct origin first = location_find(location, 0, 1);

	return place->is_llvm && !shape.is_string &&
	       (shape.class == TYPE_STRUCT || shape.class == TYPE_ARRAY) &&
	       first.kind == ORIGIN_MEMORY && first.reg == place->convention->sp;
}

void debug_location_read(const struct debug_place *place, Dwarf_Die *parameter,
			 struct type_shape shape, struct location *location)
{
	AUTO_FREE struct prologue *prologue = NULL;
	Dwarf_Attribute attribute;
	Dwarf_Op *ops = NULL;
	Dwarf_Word number;
	size_t count = 0;
	u64 moment;

	if (place->is_inlined) {
		if (inlined_location_find(place, parameter, &ops, &count))
			add_pieces(&(struct evaluation){ place }, ops, count, shape.size, location);
		return;
	}
	if (!dwarf_formudata(dwarf_attr(parameter, DW_AT_const_value, &attribute), &number))
		location_add(location, 0, min_u64(shape.size, 8),
			     (struct origin){ ORIGIN_CONSTANT, .base = (s64)number });

	/* LLVM's callers skip an argument that the function does not use, and its location goes
	 * too. */
	if (!dwarf_attr(parameter, DW_AT_location, &attribute)) {
		location->is_not_passed = place->is_llvm && place->is_optimised;
		return;
	}

	/* A location that is no list names a home, which the parameter may not have reached yet. */
	bool is_home = read_expression(&attribute, &ops, &count);

	if (is_home ? !find_moment_of_home(place, ops, count, location, &moment)
		    : !find_entry(&attribute, place->address, &ops, &count, &moment))
		return;
	if (!place->convention->is_go)
		prologue = prologue_follow(place->info->binary, place->address, moment);
	if (prologue || moment == place->address || (is_home && holds_at_entry(place, ops)))
		add_pieces(&(struct evaluation){ place, prologue }, ops, count, shape.size,
			   location);
	if (is_home && place->is_optimised && may_be_address(place, shape, location))
		location->count = 0;
}

#endif
