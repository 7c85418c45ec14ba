/*
 * What is known about an address in one address space: its frames, and how to unwind from it.
 * Samples return to the same few addresses, so recent answers are cached. Each struct address_info
 * has its own copy of its strings and rules, since the dso that they came from may be freed.
 */
#pragma once

#include "lib/record/frame.h"
#include "lib/symbols/kernel.h"
#include "lib/symbols/tasks.h"
#include "lib/unwind/frame_rules.h"

#define ADDRESS_CACHE_BITS 13

struct address_info {
	struct address_info *next_retired;
	bool mapped;	 /* the address is in a known mapping */
	bool can_call;	 /* the code there may be a function's caller */
	bool in_loader;	 /* the address is in the dynamic loader */
	bool interrupts; /* an interrupt entry: the next address is no return address */

	/* For --unwind: how to find the caller, or else the reason to give for ending the walk. */
	struct frame_shortcut shortcut;
	struct frame_rules *rules;
	bool is_generated; /* by a JIT compiler, so there is only the frame pointer to follow */
	const char *cut;

	const struct frame *symbol; /* the outermost function, with the innermost line */
	size_t count;
	struct frame frames[]; /* inlined functions first, the outermost last */
};

struct address_key {
	u64 address;
	u64 space; /* the mappings' version << 2 | is kernel << 1 | is return address */
};

struct address_slot {
	struct address_key key;
	struct address_info *info; /* null while it is empty */
};

struct address_cache {
	struct dsos *dsos;
	struct kernel *kernel;
	const struct frame_abi *abi;  /* null unless frame rules are wanted */
	time_t started;		      /* of a live run */
	u64 serial;		      /* of the last frame */
	struct address_info *retired; /* not cached, but the current record may use them */

	/* An address may be in either slot of its pair. The first was used more recently. */
	struct address_slot pairs[1 << ADDRESS_CACHE_BITS][2];
};

static inline bool address_slot_has(const struct address_slot *slot, struct address_key key)
{
	return slot->key.address == key.address && slot->key.space == key.space && slot->info;
}

/*
 * The slow path of address_cache_find(), for a @key that is not in @pair[0]. @process is null for a
 * kernel address. @pair is null for an address in no known address space, such as a guest's.
 */
const struct address_info *address_cache_make(struct address_cache *cache, struct process *process,
					      struct address_key key, struct address_slot *pair);

/*
 * Looks up @address in the PERF_RECORD_MISC_* CPU @mode. @process is null if it is unknown. An
 * address that is @returned_to stands for the call before it.
 */
static inline const struct address_info *address_cache_find(struct address_cache *cache,
							    struct process *process,
							    unsigned int mode, u64 address,
							    bool returned_to)
{
	if (mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN)
		mode = address & BIT(63) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	if (mode == PERF_RECORD_MISC_KERNEL)
		process = NULL;
	else if (mode != PERF_RECORD_MISC_USER || !process)
		return address_cache_make(cache, NULL, (struct address_key){ address }, NULL);

	u64 version = process ? process->version : cache->kernel->version;
	struct address_key key = { address, version << 2 | !process << 1 | returned_to };
	struct address_slot *pair = cache->pairs[(address + key.space) * 0x9e3779b97f4a7c15 >>
						 (64 - ADDRESS_CACHE_BITS)];

	return address_slot_has(pair, key) ? pair->info
					   : address_cache_make(cache, process, key, pair);
}

/* Call between records. Whatever address_cache_find() has returned so far becomes invalid. */
void address_cache_next_record(struct address_cache *cache);
void address_cache_free(struct address_cache *cache);
