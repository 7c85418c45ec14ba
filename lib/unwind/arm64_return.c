#include "lib/unwind/arm64_return.h"

#include <stdlib.h>

#define LR 30
#define SP 31
#define FIRST_PRESERVED 19

#define VISITS_MAX 256 /* instructions, on all paths */
#define FORKS_MAX 32

/*
 * The effect on the stack of one path through the code. Slots are offsets from the stack pointer at
 * the start of the path.
 */
struct path {
	u64 address;
	s32 raised;
	u32 stored, loaded; /* a bit for each register */
	s32 stored_at[SP], loaded_from[SP];
};

struct search {
	struct path forks[FORKS_MAX]; /* the branches that are still to be taken */
	size_t fork_count;
	u64 visited[VISITS_MAX];
	size_t visit_count;
};

enum outcome {
	GOES_ON,
	RETURNS,
	GIVES_UP,
};

static s32 signed_field(u32 word, unsigned int low, unsigned int width)
{
	return (s32)(word << (32 - low - width)) >> (32 - width);
}

/*
 * Notes a load or store of @reg. Loading a register from the slot where this path stored it
 * restores the value that it had at the start, so that needs no rule.
 */
static void transfer(struct path *path, bool loads, unsigned int reg, s32 slot)
{
	if (reg < FIRST_PRESERVED || reg == SP)
		return;
	if (!loads) {
		path->stored |= BIT(reg);
		path->stored_at[reg] = slot;
	} else if (!(path->stored & BIT(reg)) || path->stored_at[reg] != slot) {
		path->loaded |= BIT(reg);
		path->loaded_from[reg] = slot;
	}
}

/* A load or store whose base is the stack pointer: of one register or a pair, of any size. */
static enum outcome access_stack(struct path *path, u32 word)
{
	bool is_pair = (word & 0x3a000000) == 0x28000000, loads = word & BIT(22);
	bool is_whole = (word & 0xc4000000) == (is_pair ? 0x80000000 : 0xc0000000);
	bool is_scaled = !is_pair && word & BIT(24);
	unsigned int mode = is_pair			  ? word >> 23 & 3
			    : is_scaled || word & BIT(21) ? 0
							  : word >> 10 & 3;
	bool moves = mode & 1, moves_after = mode == 1;
	s32 offset = is_pair	 ? 8 * signed_field(word, 15, 7)
		     : is_scaled ? 8 * (s32)(word >> 10 & 0xfff)
				 : signed_field(word, 12, 9);
	s32 slot = path->raised + (moves_after ? 0 : offset);

	if ((word & 0x38000000) != (is_pair ? 0x28000000 : 0x38000000) || (moves && !is_whole))
		return GIVES_UP;
	if (moves)
		path->raised += offset;
	if (is_whole && (is_pair || is_scaled || !(word & BIT(21))))
		transfer(path, loads, word & 31, slot);
	if (is_whole && is_pair)
		transfer(path, loads, word >> 10 & 31, slot + 8);
	return GOES_ON;
}

/*
 * An instruction that writes the stack pointer. Only adding or subtracting a constant can be
 * followed.
 */
static enum outcome move_stack(struct path *path, u32 word)
{
	s32 amount = (s32)(word >> 10 & 0xfff) << (word & BIT(22) ? 12 : 0);

	if ((word & 0xbf8003ff) != 0x910003ff || abs(path->raised) > 1 << 24)
		return GIVES_UP;
	path->raised += word & BIT(30) ? -amount : amount;
	return GOES_ON;
}

static bool writes_sp(u32 word)
{
	bool adds = (word & 0x3f000000) == 0x11000000 || (word & 0x3fe00000) == 0x0b200000;
	bool masks = (word & 0x1f800000) == 0x12000000 && (word & 0x60000000) != 0x60000000;

	return (word & 31) == SP && (adds || masks);
}

static void fork_path(struct search *search, const struct path *path, u64 target)
{
	if (search->fork_count == FORKS_MAX)
		return;
	search->forks[search->fork_count] = *path;
	search->forks[search->fork_count++].address = target;
}

/*
 * Applies one instruction to @path. The path is abandoned at a call, since a call that never
 * returns is followed by another function's code.
 */
static enum outcome execute(struct search *search, struct path *path, u32 word)
{
	u64 here = path->address;

	path->address += 4;
	if (word == 0xd65f03c0 || (word & 0xfffffbff) == 0xd65f0bff) /* ret, retaa, retab */
		return RETURNS;
	if ((word & 0xfc000000) == 0x94000000 || (word & 0xfe000000) == 0xd6000000 ||
	    (word & 0xffe00000) == 0xd4200000 || word < 0x10000) /* bl; br, blr; brk; udf */
		return GIVES_UP;
	if ((word & 0xfc000000) == 0x14000000) /* b */
		path->address = here + 4LL * signed_field(word, 0, 26);
	else if ((word & 0xff000000) == 0x54000000 ||
		 (word & 0x7e000000) == 0x34000000) /* b.cond, cbz */
		fork_path(search, path, here + 4LL * signed_field(word, 5, 19));
	else if ((word & 0x7e000000) == 0x36000000) /* tbz */
		fork_path(search, path, here + 4LL * signed_field(word, 5, 14));
	else if ((word & 0x0a0003e0) == 0x080003e0 && (word & 0x3b000000) != 0x18000000)
		return access_stack(path, word);
	else if (writes_sp(word))
		return move_stack(path, word);
	return GOES_ON;
}

static bool visit(struct search *search, u64 address)
{
	for (size_t i = 0; i < search->visit_count; i++)
		if (search->visited[i] == address)
			return false;
	if (search->visit_count == VISITS_MAX)
		return false;
	search->visited[search->visit_count++] = address;
	return true;
}

static struct frame_rules *rules_of(const struct path *path)
{
	struct frame_rule items[SP];
	struct frame_rules rules = { .cfa = { .base = SP, .offset = path->raised },
				     .rules = items,
				     .return_reg = LR };

	for (u8 reg = FIRST_PRESERVED; reg < SP; reg++)
		if (path->loaded & BIT(reg))
			items[rules.count++] =
				(struct frame_rule){ reg, FRAME_CFA, true,
						     .offset = path->loaded_from[reg] -
							       path->raised };
	return frame_rules_copy(&rules);
}

struct frame_rules *arm64_rules_from_return(const struct binary *binary, u64 address)
{
	struct search search = { .forks[0].address = address, .fork_count = 1 };

	while (search.fork_count) {
		struct path path = search.forks[--search.fork_count];
		enum outcome outcome = GOES_ON;
		u64 offset;
		u32 word;

		while (outcome == GOES_ON && visit(&search, path.address) &&
		       binary_offset(binary, path.address, &offset) &&
		       pread(binary->fd, &word, sizeof(word), (off_t)offset) == sizeof(word))
			outcome = execute(&search, &path, word);
		if (outcome == RETURNS)
			return rules_of(&path);
	}
	return NULL;
}
