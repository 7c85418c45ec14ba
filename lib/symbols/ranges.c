/*
 * Nodes are reference counted. Unless a parameter is const, a function takes over the references
 * that it is given, and the caller owns the ones that it returns.
 */
#include "lib/symbols/ranges.h"

#include <assert.h>

#include "lib/base/mem.h"

enum side {
	BELOW,
	ABOVE,
};

struct range_node {
	struct range range;
	struct range_node *child[2]; /* by side */
	u32 references;		     /* from sets and from other nodes */
	u32 height;
	size_t count; /* of the ranges in this subtree */
};

static u32 height_of(const struct range_node *node)
{
	return node ? node->height : 0;
}

static size_t count_of(const struct range_node *node)
{
	return node ? node->count : 0;
}

static struct range_node *share(struct range_node *node)
{
	if (node)
		node->references++;
	return node;
}

static void release(struct range_node *node)
{
	if (!node || --node->references)
		return;
	release(node->child[BELOW]);
	release(node->child[ABOVE]);
	assert(node->range.owner->users);
	node->range.owner->users--;
	free(node);
}

static struct range_node *node_new(struct range range)
{
	range.owner->users++;
	return mem_dup(&(struct range_node){ range, .references = 1 }, sizeof(struct range_node));
}

/* A node that may be changed: @node itself, or a copy if another tree has it too. */
static struct range_node *unshare_node(struct range_node *node)
{
	if (node->references == 1)
		return node;

	struct range_node *copy = node_new(node->range);

	copy->child[BELOW] = share(node->child[BELOW]);
	copy->child[ABOVE] = share(node->child[ABOVE]);
	node->references--;
	return copy;
}

static struct range_node *measure(struct range_node *node)
{
	node->height = 1 + max_u64(height_of(node->child[BELOW]), height_of(node->child[ABOVE]));
	node->count = 1 + count_of(node->child[BELOW]) + count_of(node->child[ABOVE]);
	return node;
}

/* Rotates the child on @side into the place of @node. */
static struct range_node *lift(struct range_node *node, enum side side)
{
	node = unshare_node(node);

	struct range_node *child = unshare_node(node->child[side]);

	node->child[side] = child->child[!side];
	child->child[!side] = measure(node);
	return measure(child);
}

/* Restores the balance of an unshared @node whose child on @side has grown by one level at most. */
static struct range_node *balance(struct range_node *node, enum side side)
{
	struct range_node *tall = node->child[side];

	if (tall->height <= height_of(node->child[!side]) + 1)
		return measure(node);
	if (height_of(tall->child[!side]) > height_of(tall->child[side]))
		node->child[side] = lift(tall, !side);
	return lift(node, side);
}

/* One tree of @below, the unshared node @middle and @above, which are in that order. */
static struct range_node *join(struct range_node *below, struct range_node *middle,
			       struct range_node *above)
{
	if (below && below->height > height_of(above) + 1) {
		below = unshare_node(below);
		below->child[ABOVE] = join(below->child[ABOVE], middle, above);
		return balance(below, ABOVE);
	}
	if (above && above->height > height_of(below) + 1) {
		above = unshare_node(above);
		above->child[BELOW] = join(below, middle, above->child[BELOW]);
		return balance(above, BELOW);
	}
	assert(middle->references == 1);
	middle->child[BELOW] = below;
	middle->child[ABOVE] = above;
	return measure(middle);
}

/* Divides @tree at @address. A range that spans it is cut in two. */
static void split(struct range_node *tree, u64 address, struct range_node **below,
		  struct range_node **above)
{
	if (!tree) {
		*below = *above = NULL;
		return;
	}

	struct range_node *node = unshare_node(tree), *inner;
	struct range_node *lower = node->child[BELOW], *upper = node->child[ABOVE];
	struct range *range = &node->range;

	if (address <= range->start) {
		split(lower, address, below, &inner);
		*above = join(inner, node, upper);
	} else if (address >= range->end) {
		split(upper, address, &inner, above);
		*below = join(lower, node, inner);
	} else {
		struct range rest = { address, range->end, range_offset(range, address),
				      range->owner };

		range->end = address;
		*below = join(lower, node, NULL);
		*above = join(NULL, node_new(rest), upper);
	}
}

/* Like join(), with the lowest range of @above for the middle. */
static struct range_node *concatenate(struct range_node *below, struct range_node *above)
{
	if (!above)
		return below;

	struct range_node *lowest = above;

	while (lowest->child[BELOW])
		lowest = lowest->child[BELOW];
	split(above, lowest->range.end, &lowest, &above);
	return join(below, lowest, above);
}

static bool overlaps(const struct range_node *node, u64 start, u64 end)
{
	while (node && (end <= node->range.start || start >= node->range.end))
		node = node->child[start >= node->range.end];
	return node;
}

void ranges_put(struct ranges *set, struct range range)
{
	struct range_node *below, *covered, *above;

	if (range.end <= range.start ||
	    (!range.owner && !overlaps(set->root, range.start, range.end)))
		return;
	split(set->root, range.start, &below, &above);
	split(above, range.end, &covered, &above);
	set->root = range.owner ? join(below, node_new(range), above) : concatenate(below, above);
	set->count = count_of(set->root);
	release(covered);
}

const struct range *ranges_find(const struct ranges *set, u64 address)
{
	const struct range_node *node = set->root;

	while (node && address - node->range.start >= node->range.end - node->range.start)
		node = node->child[address > node->range.start];
	return node ? &node->range : NULL;
}

u64 ranges_highest(const struct ranges *set)
{
	const struct range_node *node = set->root;

	while (node && node->child[ABOVE])
		node = node->child[ABOVE];
	return node ? node->range.end - 1 : 0;
}

void ranges_copy(struct ranges *to, const struct ranges *from)
{
	assert(!to->root);
	*to = (struct ranges){ share(from->root), from->count };
}

void ranges_clear(struct ranges *set)
{
	release(set->root);
	*set = (struct ranges){ 0 };
}
