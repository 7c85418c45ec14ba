/*
 * Records that perf2json makes itself, in the kernel's binary form, so that they are ordered and
 * decoded like any other. They are decoded by synthetic_attr() of their type, not by the attr of
 * their event.
 */
#pragma once

#include "lib/record/record.h"

/* Records back to back. The owner frees ->data. */
struct synthetic {
	u8 *data;
	size_t size, capacity;
	u64 time; /* the timestamp that the next records get */
};

const struct attr *synthetic_attr(u32 type);

void synthetic_lost(struct synthetic *out, u64 id, u64 lost);
void synthetic_comm(struct synthetic *out, s32 pid, s32 tid, const char *comm);

/* @type is MMAP or MMAP2. */
void synthetic_mapping(struct synthetic *out, u32 type, const struct mapping *mapping);

/* A counting event's total, or the part of it that belongs to one CPU, thread or cgroup. */
struct synthetic_count {
	struct count count;
	u64 time_enabled, time_running;
	u64 delta;	    /* the rise since its last line */
	s32 cpu, thread;    /* -1 unless --per splits the count that way */
	const char *cgroup; /* null unless --per=cgroup */
};

/*
 * This READ lacks the kernel's pid and tid. After the counts it has ->delta, ->cpu, ->thread and
 * ->cgroup, which body.c reads back.
 */
void synthetic_read(struct synthetic *out, const struct synthetic_count *total);
