/*
 * A signature is a function's prototype, with the location that each parameter has at the probed
 * instruction, and that the result has after the return.
 *
 * Two sources give locations, and either can be wrong. DWARF may describe a parameter after the
 * function has assigned to it. The calling convention does not hold for a function that the
 * compiler has rewritten, or that asks for another convention. A location that the sources leave in
 * doubt stays empty.
 */
#pragma once

#include "lib/probe/convention.h"

/* How far a function is known to follow the calling convention. */
enum adherence {
	ADHERES_UNLESS_CONTRADICTED, /* nothing marks an exception, but its DWARF would show one */
	ADHERES,		     /* the compiler marks every exception */
	ADHERES_PERHAPS, /* the language has no fixed rules, or the compiler may bend them */
	ADHERES_NOT,	 /* it was rewritten or inlined, and may have no result either */
};

struct signature {
	struct prototype prototype;
	struct location *parameters; /* one for each of the prototype's */
	struct location result;

	enum adherence adherence;
	bool is_inlined;
	bool has_true_constants; /* a constant in its DWARF is an argument, and no later value */
	bool hides_arguments;	 /* its DWARF may give a parameter only its new value */
	bool may_skip_arguments; /* callers need not pass what the function never reads */
	bool keeps_order;	 /* its parameters take their registers in the convention's order */
};

/*
 * Takes ->parameters as DWARF gives them, or null for none. Drops what cannot be true, and fills in
 * the rest and ->result from @convention where that is certain.
 */
void signature_settle(struct signature *signature, const struct convention *convention);

/*
 * The origin, in a rewritten or inlined copy of a function, of what the function itself would get
 * as its integer argument with @index.
 */
struct origin signature_argument(const struct signature *signature,
				 const struct convention *convention, u64 index);

void signature_free(struct signature *signature);
