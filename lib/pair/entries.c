#include "lib/pair/entries.h"

#include "lib/pair/call_frame.h"
#include "lib/trace/field.h"

/* The kernel follows this many of a thread's calls to their return. A deeper call has no exit. */
#define RETURN_PROBE_DEPTH 64

/* The id of a system call's exit if the call has replaced the registers, as rt_sigreturn does. */
#define NO_SYSCALL (-1)

/* Where the entry of a pair is kept. */
struct place {
	u64 key;
	u64 task;	      /* 0 if the pair is matched by the fields of "by" */
	u64 stack, frame_key; /* 0 unless the pair is matched by the stack pointer */
	bool nests;
};

static inline struct place place_of(const struct pair_role *role, const struct record *rec)
{
	struct place place = { .key = role->kind };
	size_t kind = role->kind;

	for (size_t i = 0; i < role->by_count; i++)
		place.key = value_hash(place.key, selector_get(role->by[i], rec)) | BIT(63);
	if (role->by_count)
		return place;
	place.nests = pair_role_is_probe(role);
	place.task = place.nests ? call_frame_caller(rec) : call_frame_task(rec);
	if (place.nests && call_frame_is_user(rec)) {
		place.stack = role->has_stack ? call_frame_stack(rec, role->is_exit) : 0;
		place.frame_key = idmap_mix(idmap_mix(idmap_mix(0, kind), place.task), place.stack);
		kind = place.stack ? PAIR_UPROBE : PAIR_UPROBE_ORDERED;
	}
	place.key = open_pairs_task_key(kind, place.task);
	return place;
}

void entries_count_missed(struct open_pair *pair)
{
	if (pair->is_missed || pair->is_unselected || pair->role->misses_exits)
		return;
	pair->is_missed = true;
	pair->role->missed++;
}

/* Gives up an entry whose exit should have come by now. */
static void miss(struct open_pairs *open, struct open_pair *pair)
{
	entries_count_missed(pair);
	open_pairs_give_up(open, pair);
}

static void miss_with_outers(struct open_pairs *open, struct open_pair *pair)
{
	while (!pair->role->call && pair->outer)
		miss(open, pair->outer);
	miss(open, pair);
}

/*
 * Moves the open calls whose stack pointer is below @stack to PAIR_UPROBE_PASSED. longjmp() or an
 * exception has probably left them. They are kept since they may yet return: they may be waiting on
 * another stack, or have made a tail call.
 */
static void pass_deeper_calls(struct open_pairs *open, const struct place *place, u64 stack)
{
	for (struct open_pair *pair;
	     (pair = open_pairs_find(open, place->key)) && pair->stack < stack;) {
		pair->may_be_over = true;
		entries_count_missed(pair);
		open_pairs_move(open, pair, open_pairs_task_key(PAIR_UPROBE_PASSED, place->task));
	}
}

static bool is_same_thread(const struct open_pair *pair, const struct record *rec)
{
	return pair->entry.sample.fields & rec->sample.fields & PERF_SAMPLE_TID &&
	       pair->entry.sample.tid == rec->sample.tid;
}

/*
 * Whether the new entry @rec nests inside @outer, an open entry with the same key. Only a custom
 * pair nests, and only within one thread. @outer may instead have had no exit at all, so it counts
 * as missed until its exit comes.
 */
static bool nest_in_custom(struct open_pair *outer, const struct record *rec)
{
	if (outer->role->call || outer->role->misses_exits || !is_same_thread(outer, rec))
		return false;
	entries_count_missed(outer);
	outer->may_be_over = true;
	return true;
}

struct open_pair *entries_add(struct open_pairs *open, struct pair_role *role, struct record *rec)
{
	struct place place = place_of(role, rec);
	struct open_pair *pair = place.stack ? idmap_get(&open->by_frame, place.frame_key)
					     : open_pairs_find(open, place.key);

	if (pair && place.nests && !place.stack)
		pair->may_be_over |= pair->role->call == role->call;
	else if (pair && !nest_in_custom(pair, rec))
		miss_with_outers(open, pair);
	if (place.stack)
		pass_deeper_calls(open, &place, place.stack + 1);
	pair = open_pairs_add(open, place.key, rec);
	pair->role = role;
	pair->tid = place.task == (u64)rec->sample.tid ? rec->sample.tid : 0;
	pair->may_be_over = role->misses_exits || (place.task && !pair->tid);
	if ((pair->stack = place.stack))
		idmap_put(&open->by_frame, pair->frame_key = place.frame_key, pair);
	return pair;
}

static s64 syscall_id(const struct pair_role *role, const struct record *rec)
{
	const struct trace_field *field = role->syscall_id;

	return field && rec->payload_fits
		       ? (s32)field_load(field, rec->sample.raw.data + field->offset)
		       : NO_SYSCALL;
}

static bool is_syscall(const struct pair_role *role, const char *name)
{
	return role->kind == PAIR_SYSCALL &&
	       !strcmp(role->call->format->name + strlen("sys_enter"), name);
}

/*
 * Whether the exit @rec ends @pair. The same key is not enough, since all system calls of a thread
 * share a key, and hashes can collide.
 */
static bool ends_pair(const struct pair_role *role, const struct record *rec,
		      const struct open_pair *pair)
{
	s64 id = syscall_id(role, rec), entered = syscall_id(pair->role, &pair->entry);

	if (pair->role->kind != role->kind ||
	    (pair->tid && pair->entry.sample.pid != rec->sample.pid))
		return false;

	/* A successful execveat returns as execve. */
	if (pair->saw_exec && (role->syscall_id || is_syscall(role, "_execve")))
		return true;
	if (pair->role->call != role->call ||
	    (id != entered && id != NO_SYSCALL && entered != NO_SYSCALL))
		return false;
	for (size_t i = 0; i < role->by_count; i++)
		if (!value_equal(selector_get(pair->role->by[i], &pair->entry),
				 selector_get(role->by[i], rec)))
			return false;
	return true;
}

/* The innermost open call of @role that can have an exit. Gives up the calls nested inside it. */
static struct open_pair *find_by_order(struct open_pairs *open, const struct pair_role *role,
				       const struct record *rec, u64 key)
{
	struct open_pair *pair;

	while (call_frame_is_user(rec) && (pair = open_pairs_find(open, key)) &&
	       pair->depth > RETURN_PROBE_DEPTH)
		miss(open, pair);
	for (pair = open_pairs_find(open, key); pair && pair->role->call != role->call;)
		pair = pair->outer;
	while (pair && pair->inner)
		miss(open, pair->inner);
	return pair;
}

struct open_pair *entries_find(struct open_pairs *open, const struct pair_role *role,
			       const struct record *rec)
{
	struct place place = place_of(role, rec);
	struct open_pair *pair;

	if (place.stack) {
		pass_deeper_calls(open, &place, place.stack);
		pair = idmap_get(&open->by_frame, place.frame_key);
	} else {
		pair = place.nests ? find_by_order(open, role, rec, place.key)
				   : open_pairs_find(open, place.key);
	}

	/* An exit in another thread shows that the entries of this key do not nest. */
	bool is_handed_over = pair && role->by_count && !is_same_thread(pair, rec);

	while (is_handed_over && pair->outer)
		miss(open, pair->outer);
	if (!pair || (ends_pair(role, rec, pair) && !(is_handed_over && pair->is_missed)))
		return pair;
	miss(open, pair);
	return NULL;
}

void entries_lose_thread(struct open_pairs *open, const struct pair_rules *rules, s32 tid)
{
	for (size_t kind = PAIR_SYSCALL; open->count && kind < rules->kind_count; kind++)
		open_pairs_give_up_key(open, open_pairs_task_key(kind, (u32)tid));
}

/*
 * An exec ends every call in the old program. Whichever thread made the exec is the only one left,
 * and takes the process's id as its tid.
 */
void entries_follow_exec(struct open_pairs *open, s32 pid)
{
	for (struct open_pair *pair = open->oldest, *newer; pair; pair = newer) {
		const struct pair_role *role = pair->role;

		newer = pair->newer;
		if (!role || role->by_count || pair->entry.sample.pid != pid)
			continue;
		if (pair_role_is_probe(role) && call_frame_is_user(&pair->entry)) {
			open_pairs_give_up(open, pair);
			continue;
		}
		pair->saw_exec = role->kind == PAIR_RAW_SYSCALL || is_syscall(role, "_execveat");
		pair->may_be_over |= pair->saw_exec;
		if (pair->tid && pair->tid != pid)
			open_pairs_move(open, pair,
					open_pairs_task_key(role->kind, pair->tid = pid));
	}
}

/*
 * After a thread is renamed, a filter on comm may drop the exit of its open call. After a second
 * rename, the filter may let the exit of a later call through, so the entry is given up.
 */
void entries_follow_rename(struct open_pairs *open, const struct pair_rules *rules, s32 tid)
{
	for (size_t kind = PAIR_SYSCALL; open->count && kind < rules->kind_count; kind++) {
		struct open_pair *pair = open_pairs_find(open, open_pairs_task_key(kind, (u32)tid));

		for (struct open_pair *outer; pair; pair = outer) {
			outer = pair->outer;
			if (pair->saw_rename)
				open_pairs_give_up(open, pair);
			else if (pair->role->reads_comm)
				pair->saw_rename = pair->may_be_over = true;
		}
	}
}

bool entries_is_sigreturn(const struct open_pair *pair, const struct strings *syscall_names)
{
	u64 id = syscall_id(pair->role, &pair->entry);

	return is_syscall(pair->role, "_rt_sigreturn") ||
	       (id < syscall_names->count && !strcmp(syscall_names->items[id], "rt_sigreturn"));
}
