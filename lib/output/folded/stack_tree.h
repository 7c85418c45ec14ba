/*
 * Totals by stack. The stacks form a tree, in which a node is a name under its caller's node, so
 * a sample costs one table lookup for each frame, and memory follows the distinct stacks.
 */
#pragma once

#include "lib/base/idmap.h"
#include "lib/base/mem.h"

struct stack_name {
	const char *text;
	u32 number;
};

struct stack {
	const struct stack *caller; /* null for the outermost frame */
	const struct stack_name *name;
	u32 number;
	bool is_sampled; /* some sample ended here, so the stack gets a line */
	__int128 total;
};

/* Start with a zeroed one. */
struct stack_tree {
	void *names; /* the root for tsearch() */
	u32 name_count;
	struct idmap nodes; /* by the numbers of the caller and the name */
};

/* Interns @text: equal texts give the same stack_name. */
const struct stack_name *stack_tree_name(struct stack_tree *stacks, const char *text);

/* The stack in which @caller, which may be null, has called @name. */
struct stack *stack_tree_call(struct stack_tree *stacks, const struct stack *caller,
			      const struct stack_name *name);

struct stack_line {
	char *names; /* the outermost first, with ';' between them */
	__int128 total;
};

/* The sampled stacks, sorted by ->names. The caller frees each ->names, and the array. */
struct stack_line *stack_tree_list(const struct stack_tree *stacks, size_t *count);

void stack_tree_free(struct stack_tree *stacks);
