#include "lib/probe/signature.h"

#include "lib/base/number.h"
#include "lib/probe/passing.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare. */
#define for_each_piece(each, location) \
	for (const struct piece *each = (location)->pieces; \
	     each < (location)->pieces + (location)->count; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether a caller could have put an argument at @origin. */
static bool can_be_passed(const struct signature *signature, const struct convention *convention,
			  struct origin origin)
{
	if (origin.kind == ORIGIN_CONSTANT)
		return signature->has_true_constants;
	if (origin.kind == ORIGIN_REGISTER && origin.base)
		return false;
	return origin.kind == ORIGIN_FLOAT || convention_rank(convention, origin.reg) >= 0 ||
	       (origin.reg == convention->sp && origin.kind != ORIGIN_REGISTER);
}

/* Returns whether every piece was kept. */
static bool drop_impossible(const struct signature *signature, const struct convention *convention,
			    struct location *location)
{
	size_t kept = 0, count = location->count;

	for_each_piece(piece, location) if (can_be_passed(signature, convention, piece->origin))
		location->pieces[kept++] = *piece;
	location->count = kept;
	return kept == count;
}

/* The bytes of a register or of the stack that the caller filled to pass @piece. */
static struct piece passed_in(const struct convention *convention, const struct piece *piece)
{
	struct origin origin = piece->origin;
	bool is_on_stack = origin.reg == convention->sp;

	if (origin.kind == ORIGIN_REGISTER || (origin.kind == ORIGIN_MEMORY && is_on_stack))
		return (struct piece){ origin.offset, piece->size };
	return (struct piece){ is_on_stack ? origin.base : 0, 8 };
}

static bool is_integer_argument(const struct piece *piece)
{
	return piece->origin.kind != ORIGIN_FLOAT && piece->origin.kind != ORIGIN_CONSTANT;
}

/* Whether @a, of one parameter, and @b, of the same or a later one, cannot both be arguments. */
static bool pieces_clash(const struct signature *signature, const struct convention *convention,
			 const struct piece *a, const struct piece *b, bool is_one_parameter)
{
	struct piece first = passed_in(convention, a), second = passed_in(convention, b);
	int rank = convention_rank(convention, b->origin.reg);
	bool overlap =
		first.start < second.start + second.size && second.start < first.start + first.size;

	if (!is_integer_argument(a) || !is_integer_argument(b))
		return false;
	if (is_one_parameter)
		return a->origin.kind == ORIGIN_REGISTER && b->origin.kind == ORIGIN_REGISTER &&
		       a->origin.reg == b->origin.reg &&
		       a->start - a->origin.offset != b->start - b->origin.offset;
	if (a->origin.reg == b->origin.reg)
		return overlap || rank >= 0;
	return signature->keeps_order && rank >= 0 &&
	       convention_rank(convention, a->origin.reg) > rank;
}

static bool locations_clash(const struct signature *signature, const struct convention *convention,
			    const struct location *a, const struct location *b)
{
	for_each_piece(first, a)
		for_each_piece(second, b) if (pieces_clash(signature, convention, first, second,
							   a == b)) return true;
	return false;
}

/*
 * If a function starts by assigning one parameter to another, DWARF may give both the same place,
 * or swap their places. Neither location can then be believed.
 */
static void drop_clashes(struct signature *signature, const struct convention *convention)
{
	size_t count = signature->prototype.count;
	struct location *locations = signature->parameters;
	AUTO_FREE bool *clashes = mem_array(count, sizeof(*clashes));

	for (size_t i = 0; i < count; i++)
		for (size_t j = i; j < count; j++)
			if (locations_clash(signature, convention, &locations[i], &locations[j]))
				clashes[i] = clashes[j] = true;
	for (size_t i = 0; i < count; i++)
		locations[i].count = clashes[i] ? 0 : locations[i].count;
}

static u64 size_of(const struct signature *signature, size_t index)
{
	const struct prototype *prototype = &signature->prototype;

	return prototype_shape(prototype, prototype->parameters[index].type).size;
}

/*
 * Drops the location of each parameter that may show the argument of @lost, on the side that @step
 * leads to. Arguments take registers in order, so that can only be the next parameter in registers,
 * if it is small enough; and the one after may then show that parameter's argument.
 */
static void drop_neighbours(struct signature *signature, size_t lost, int step)
{
	u64 size = size_of(signature, lost);
	bool is_next = true;

	for (size_t i = lost + step; i < signature->prototype.count; i += step) {
		struct location *location = &signature->parameters[i];
		bool is_in_register = false, is_suspect = false;

		for_each_piece(piece, location)
		{
			is_in_register |= piece->origin.kind == ORIGIN_REGISTER;
			is_suspect |= is_integer_argument(piece) && piece->size <= size;
		}
		if (is_suspect && (is_next || !is_in_register)) {
			location->count = 0;
			size = max_u64(size, size_of(signature, i));
		} else if (is_in_register) {
			is_next = false;
		}
	}
}

/*
 * After "a = b; b = 0", LLVM gives a the place of b's argument, and nothing clashes. It may have
 * removed a's own argument too, so that even the convention agrees. Any parameter that lacks a
 * place may be such a b, unless it is too large for registers. @is_whole is false for one that
 * lacks part.
 */
static void drop_successors(struct signature *signature, bool *is_whole)
{
	const struct prototype *prototype = &signature->prototype;

	for (size_t i = 0; i < prototype->count; i++)
		is_whole[i] &= signature->parameters[i].count > 0;
	for (size_t i = 0; i < prototype->count; i++) {
		struct type_shape shape = prototype_shape(prototype, prototype->parameters[i].type);

		if (is_whole[i] || shape.class == TYPE_FLOAT || shape.size > 16)
			continue;
		drop_neighbours(signature, i, -1);
		drop_neighbours(signature, i, 1);
	}
}

static bool is_passed_directly(const struct convention *convention, const struct location *location)
{
	struct origin first = location_find(location, 0, 1);

	return first.kind == ORIGIN_REGISTER || first.kind == ORIGIN_FLOAT ||
	       (first.kind == ORIGIN_MEMORY && first.reg == convention->sp);
}

static bool follows_convention(const struct signature *signature,
			       const struct convention *convention,
			       const struct location *predicted)
{
	if (signature->adherence != ADHERES_UNLESS_CONTRADICTED)
		return signature->adherence == ADHERES;
	for (size_t i = 0; i < signature->prototype.count; i++)
		if (location_contradicts(&signature->parameters[i], &predicted[i]) ||
		    (signature->parameters[i].is_behind_pointer &&
		     is_passed_directly(convention, &predicted[i])))
			return false;
	return true;
}

/* Every convention returns an integer or a pointer in the same register. */
static bool has_scalar_result(const struct signature *signature)
{
	const struct prototype *prototype = &signature->prototype;
	enum type_class class = prototype_shape(prototype, prototype->result).class;

	return signature->adherence != ADHERES_NOT && class != TYPE_ARRAY && class != TYPE_STRUCT;
}

/*
 * Go's DWARF names the registers of a structure's members in order, but has the padding between the
 * members wrong. It also leaves out parameters called "_", so that only the offsets of @predicted
 * can be believed, and not its registers.
 */
static void mend_go_offsets(struct location *location, const struct location *predicted, u64 size)
{
	bool is_whole = location->count == 1 && location->pieces->size == size;
	bool fits = predicted->count == location->count;

	for (size_t i = 0; fits && i < location->count; i++) {
		struct piece *piece = &location->pieces[i];

		fits = piece->size == predicted->pieces[i].size &&
		       piece->origin.kind == predicted->pieces[i].origin.kind;
		piece->start = predicted->pieces[i].start;
	}
	if (!fits && (predicted->count || !is_whole))
		location->count = 0;
}

void signature_settle(struct signature *signature, const struct convention *convention)
{
	size_t count = signature->prototype.count;
	AUTO_FREE struct location *predicted = mem_array(count, sizeof(*predicted));
	AUTO_FREE bool *is_whole = mem_array(count, sizeof(*is_whole));

	if (!signature->parameters)
		signature->parameters = mem_array(count, sizeof(*signature->parameters));
	if (signature->is_inlined)
		return;
	passing_predict(convention, &signature->prototype, predicted, &signature->result);
	for (size_t i = 0; i < count; i++) {
		struct location *location = &signature->parameters[i];

		is_whole[i] = drop_impossible(signature, convention, location);

		/* Callers skip an argument that is overwritten before it is read. */
		location->is_not_passed |=
			signature->may_skip_arguments &&
			(!location->count || location_contradicts(location, &predicted[i]));
	}
	drop_clashes(signature, convention);
	if (signature->hides_arguments)
		drop_successors(signature, is_whole);

	bool follows = follows_convention(signature, convention, predicted);

	if (!follows && !has_scalar_result(signature))
		signature->result.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct location *location = &signature->parameters[i];

		if (convention->is_go)
			mend_go_offsets(location, &predicted[i], size_of(signature, i));
		else if (follows && predicted[i].count)
			*location = location->is_not_passed ? (struct location){ 0 } : predicted[i];
	}
}

struct origin signature_argument(const struct signature *signature,
				 const struct convention *convention, u64 index)
{
	size_t count = signature->prototype.count;
	AUTO_FREE struct location *predicted = mem_array(count, sizeof(*predicted));
	struct origin wanted = convention_argument(convention, index);

	passing_predict(convention, &signature->prototype, predicted, &(struct location){ 0 });
	for (size_t i = 0; i < count; i++)
		for_each_piece(piece, &predicted[i]) if (
			origin_equal(piece->origin,
				     wanted)) return location_find(&signature->parameters[i],
								   piece->start,
								   min_u64(piece->size, 8));
	return (struct origin){ ORIGIN_UNKNOWN };
}

void signature_free(struct signature *signature)
{
	prototype_free(&signature->prototype);
	free(signature->parameters);
	*signature = (struct signature){ 0 };
}
