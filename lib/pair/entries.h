/*
 * Finds the entry that an exit belongs to, for calls and custom pairs. Also handles a thread that
 * ends, execs or is renamed between the two.
 *
 * A task has one open entry for each system call or custom pair. A uprobe's calls nest, and each is
 * known by its stack pointer, so recursion, longjmp() and coroutines cannot mix them up. Without a
 * stack pointer, a probe's exit is paired with the innermost open entry.
 */
#pragma once

#include "lib/pair/open_pairs.h"
#include "lib/pair/rules.h"

/* Holds a copy of @rec. Returns the open pair, for open_pairs_admit(). */
struct open_pair *entries_add(struct open_pairs *open, struct pair_role *role, struct record *rec);

/*
 * The open pair that the exit @rec ends, or null. Gives up entries that @rec shows can have no
 * exit.
 */
struct open_pair *entries_find(struct open_pairs *open, const struct pair_role *role,
			       const struct record *rec);

/* Counts @pair among the entries of its role that never found their exit. */
void entries_count_missed(struct open_pair *pair);

/* Gives up the entries of a thread that has ended, or has run where it was not watched. */
void entries_lose_thread(struct open_pairs *open, const struct pair_rules *rules, s32 tid);

/*
 * Call entries_follow_exec() for an exec's COMM record, and entries_follow_rename() for any COMM.
 */
void entries_follow_exec(struct open_pairs *open, s32 pid);
void entries_follow_rename(struct open_pairs *open, const struct pair_rules *rules, s32 tid);

/* Whether @pair is a call of rt_sigreturn, which may show no exit though its thread goes on. */
bool entries_is_sigreturn(const struct open_pair *pair, const struct strings *syscall_names);
