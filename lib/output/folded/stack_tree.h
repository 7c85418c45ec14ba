/*
 * Totals by stack. The stacks form a tree, in which a node is a name under its caller's node, so
 * a sample costs one table lookup for each frame, and memory follows the distinct stacks.
 */
#pragma once

#include "lib/base/idmap.h"
#include "lib/output/summing.h"

struct stack_name {
	const char *text; /* has no ';' */
	u32 number;
};

struct stack {
	const struct stack *caller; /* null for the tree's root */
	const struct stack_name *name;
	u32 number, depth;
	bool is_sampled; /* some sample ended here, so the stack gets a line */
	__int128 total;
};

/* Set ->room in a zeroed one. */
struct stack_tree {
	struct room *room;
	struct stack root; /* has no name */
	void *names;	   /* for tsearch() */
	u32 name_count;
	struct idmap nodes; /* by the numbers of the caller and the name */
};

/* Interns @text: equal texts give the same stack_name. Null if there is no room for a new one. */
const struct stack_name *stack_tree_name(struct stack_tree *stacks, const char *text);

/* The stack in which @caller has called @name. Null if either is null, or if there is no room. */
struct stack *stack_tree_call(struct stack_tree *stacks, const struct stack *caller,
			      const struct stack_name *name);

/* The sampled stacks, in the order of the texts of stack_write(). The caller frees the array. */
const struct stack **stack_tree_list(const struct stack_tree *stacks, size_t *count);

/* Adds a stack's names with ';' between, the outermost first, but for @skipped outer names. */
void stack_write(const struct stack *innermost, u32 skipped, struct buffer *out);

/* Frees every stack and name, and leaves the tree empty. */
void stack_tree_clear(struct stack_tree *stacks);
