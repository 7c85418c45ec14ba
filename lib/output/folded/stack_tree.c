#include "lib/output/folded/stack_tree.h"

#include <search.h>

/* A node's share of ->nodes just after that has grown, and of the sorted list. */
#define NODE_INDEX_BYTES (4 * sizeof(struct idmap_slot) + 2 * sizeof(void *))

/* A node of tsearch()'s own. */
#define NAME_INDEX_BYTES (4 * sizeof(void *))

static int compare_names(const void *left, const void *right)
{
	const struct stack_name *a = left, *b = right;

	return strcmp(a->text, b->text);
}

const struct stack_name *stack_tree_name(struct stack_tree *stacks, const char *text)
{
	const size_t size = sizeof(struct stack_name) + strlen(text) + 1;
	struct stack_name **found =
		tfind(&(struct stack_name){ text }, &stacks->names, compare_names);

	if (found)
		return *found;
	if (!room_take(stacks->room, size + NAME_INDEX_BYTES))
		return NULL;

	struct stack_name *name = mem_alloc(size);

	*name = (struct stack_name){ strcpy((char *)(name + 1), text), ++stacks->name_count };
	if (!tsearch(name, &stacks->names, compare_names))
		mem_exhausted();
	return name;
}

struct stack *stack_tree_call(struct stack_tree *stacks, const struct stack *caller,
			      const struct stack_name *name)
{
	if (!caller || !name)
		return NULL;

	u64 key = (u64)caller->number << 32 | name->number;
	struct stack *stack = idmap_get(&stacks->nodes, key);

	if (stack || !room_take(stacks->room, sizeof(*stack) + NODE_INDEX_BYTES))
		return stack;
	stack = mem_alloc(sizeof(*stack));
	*stack = (struct stack){ caller, name, stacks->nodes.count + 1, caller->depth + 1 };
	idmap_put(&stacks->nodes, key, stack);
	return stack;
}

/* As strcmp() of the stacks' texts, which would take too much memory to make. */
static int compare_stacks(const void *left, const void *right)
{
	const struct stack *whole_a = *(const struct stack *const *)left, *a = whole_a;
	const struct stack *whole_b = *(const struct stack *const *)right, *b = whole_b;

	while (a->depth > b->depth)
		a = a->caller;
	while (b->depth > a->depth)
		b = b->caller;
	if (a == b)
		return (int)whole_a->depth - (int)whole_b->depth;
	for (; a->caller != b->caller; b = b->caller)
		a = a->caller;

	const u8 *x = (const u8 *)a->name->text, *y = (const u8 *)b->name->text;

	for (; *x && *x == *y; y++)
		x++;
	return (*x || a == whole_a ? *x : ';') - (*y || b == whole_b ? *y : ';');
}

const struct stack **stack_tree_list(const struct stack_tree *stacks, size_t *count)
{
	const struct stack **list = mem_array(stacks->nodes.count, sizeof(*list));

	*count = 0;
	for (size_t i = 0; i < stacks->nodes.capacity; i++) {
		const struct stack *stack = stacks->nodes.slots[i].value;

		if (stack && stack->is_sampled)
			list[(*count)++] = stack;
	}
	qsort(list, *count, sizeof(*list), compare_stacks);
	return list;
}

void stack_write(const struct stack *innermost, u32 skipped, struct buffer *out)
{
	size_t size = 0;

	for (const struct stack *stack = innermost; stack->depth > skipped; stack = stack->caller)
		size += strlen(stack->name->text) + (stack != innermost);

	char *p = buffer_reserve(out, size) + size;

	out->pos = p;
	for (const struct stack *stack = innermost; stack->depth > skipped; stack = stack->caller) {
		size_t length = strlen(stack->name->text);

		if (stack != innermost)
			*--p = ';';
		p -= length;
		memcpy(p, stack->name->text, length);
	}
}

void stack_tree_clear(struct stack_tree *stacks)
{
	tdestroy(stacks->names, free);
	idmap_clear(&stacks->nodes, free);
	*stacks = (struct stack_tree){ .room = stacks->room };
}
