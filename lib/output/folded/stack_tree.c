#include "lib/output/folded/stack_tree.h"

#include <search.h>
#include <string.h>

static int compare_names(const void *left, const void *right)
{
	const struct stack_name *a = left, *b = right;

	return strcmp(a->text, b->text);
}

const struct stack_name *stack_tree_name(struct stack_tree *stacks, const char *text)
{
	struct stack_name **found =
		tfind(&(struct stack_name){ text }, &stacks->names, compare_names);

	if (found)
		return *found;

	struct stack_name *name = mem_alloc(sizeof(*name) + strlen(text) + 1);

	*name = (struct stack_name){ strcpy((char *)(name + 1), text), ++stacks->name_count };
	if (!tsearch(name, &stacks->names, compare_names))
		mem_exhausted();
	return name;
}

struct stack *stack_tree_call(struct stack_tree *stacks, const struct stack *caller,
			      const struct stack_name *name)
{
	u64 key = (u64)(caller ? caller->number : 0) << 32 | name->number;
	struct stack *stack = idmap_get(&stacks->nodes, key);

	if (stack)
		return stack;
	stack = mem_alloc(sizeof(*stack));
	*stack = (struct stack){ caller, name, stacks->nodes.count + 1 };
	idmap_put(&stacks->nodes, key, stack);
	return stack;
}

static char *join_names(const struct stack *innermost)
{
	size_t size = 0;

	for (const struct stack *stack = innermost; stack; stack = stack->caller)
		size += strlen(stack->name->text) + 1;

	char *text = mem_alloc(size);

	for (const struct stack *stack = innermost; stack; stack = stack->caller) {
		size_t length = strlen(stack->name->text);

		text[--size] = stack == innermost ? '\0' : ';';
		size -= length;
		memcpy(text + size, stack->name->text, length);
	}
	return text;
}

static int compare_lines(const void *left, const void *right)
{
	const struct stack_line *a = left, *b = right;

	return strcmp(a->names, b->names);
}

struct stack_line *stack_tree_list(const struct stack_tree *stacks, size_t *count)
{
	struct stack_line *lines = mem_array(stacks->nodes.count, sizeof(*lines));

	*count = 0;
	for (size_t i = 0; i < stacks->nodes.capacity; i++) {
		const struct stack *stack = stacks->nodes.slots[i].value;

		if (stack && stack->is_sampled)
			lines[(*count)++] = (struct stack_line){ join_names(stack), stack->total };
	}
	qsort(lines, *count, sizeof(*lines), compare_lines);
	return lines;
}

void stack_tree_free(struct stack_tree *stacks)
{
	tdestroy(stacks->names, free);
	idmap_clear(&stacks->nodes, free);
}
