/*
 * A site is one address in one address space, with the frames that stand for
 * it. Profiles return to the same few addresses, so recent sites are kept. Each
 * has its own copies of its strings and rules, since the tables that they came
 * from may go.
 */
#pragma once

#include "lib/record/frame.h"
#include "lib/symbols/kernel.h"
#include "lib/symbols/tasks.h"
#include "lib/unwind/frame_rules.h"

#define SITES_BITS 14

struct site {
	struct site *next_spent;
	bool mapped;	 /* something is known to be at the address */
	bool can_call;	 /* that is code which may be the caller of a function */
	bool in_loader;	 /* it is the dynamic loader */
	bool interrupts; /* it is the kernel's entry, so the next address is no return address */

	/* For --unwind: how to find the caller, or else the reason to give for ending the walk. */
	struct frame_shortcut shortcut;
	struct frame_rules *rules;
	bool is_generated; /* by a JIT compiler, so there is only the frame pointer to follow */
	const char *cut;

	const struct frame *symbol; /* the host's name with the innermost line */
	size_t count;
	struct frame frames[]; /* the inlined functions, and last their host */
};

struct site_key {
	u64 address;
	u64 space; /* the mappings' version, a bit for the kernel, and one for a return address */
};

struct site_slot {
	struct site_key key;
	struct site *site; /* null while it is empty */
};

struct sites {
	struct dsos *dsos;
	struct kernel *kernel;
	const struct frame_abi *abi; /* null unless stacks are unwound */
	time_t started;		     /* of a live run */
	u64 serial;		     /* of the last frame */
	struct site *spent;	     /* in no slot, but the last record may point to them */
	struct site_slot slots[1 << SITES_BITS];
};

/* For sites_find(). A null @process stands for the kernel, and a null @slot for nowhere. */
const struct site *sites_make(struct sites *sites, struct process *process, struct site_key key,
			      struct site_slot *slot);

/*
 * The site of @address in the PERF_RECORD_MISC_* CPU @mode; @process is null if
 * it is unknown. An address that is @returned_to stands for the call before it.
 */
static inline const struct site *sites_find(struct sites *sites, struct process *process,
					    unsigned int mode, u64 address, bool returned_to)
{
	if (mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN)
		mode = address & BIT(63) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	if (mode == PERF_RECORD_MISC_KERNEL)
		process = NULL;
	else if (mode != PERF_RECORD_MISC_USER || !process)
		return sites_make(sites, NULL, (struct site_key){ address }, NULL);

	u64 version = process ? process->version : sites->kernel->version;
	struct site_key key = { address, version << 2 | !process << 1 | returned_to };
	struct site_slot *slot =
		&sites->slots[(address + key.space) * 0x9e3779b97f4a7c15 >> (64 - SITES_BITS)];

	if (slot->key.address == address && slot->key.space == key.space && slot->site)
		return slot->site;
	return sites_make(sites, process, key, slot);
}

/* Ends the life of the sites that have been returned so far. */
void sites_next_record(struct sites *sites);
void sites_free(struct sites *sites);
