/*
 * Finds the entry that an exit belongs to, for calls and custom pairs, and follows what happens to
 * a thread in between.
 *
 * A task has one open entry for each system call or custom pair. A uprobe's calls nest, and each is
 * known by its stack pointer, so recursion, longjmp() and coroutines cannot mix them up. Probes
 * without a stack pointer go by order alone.
 */
#pragma once

#include "lib/pair/open_pairs.h"
#include "lib/pair/rules.h"

/* Holds a copy of @rec. Returns the open pair, for open_pairs_admit(). */
struct open_pair *entries_add(struct open_pairs *open, struct pair_role *role, struct record *rec);

/* The open pair that @rec ends, or null. Gives up the entries that @rec shows to be over. */
struct open_pair *entries_find(struct open_pairs *open, const struct pair_role *role,
			       const struct record *rec);

/* Counts @pair among the entries of its role that never found their exit. */
void entries_count_missed(struct open_pair *pair);

/* Gives up the entries of a thread that has ended, or has run where it was not watched. */
void entries_lose_thread(struct open_pairs *open, const struct pair_rules *rules, s32 tid);

/* Call the first for the COMM record of an exec, and the second for any other change of name. */
void entries_follow_exec(struct open_pairs *open, s32 pid);
void entries_follow_rename(struct open_pairs *open, const struct pair_rules *rules, s32 tid);

/* Whether @pair is a system call that has no exit event, although its thread goes on. */
bool entries_is_sigreturn(const struct open_pair *pair, const struct strings *syscall_names);
