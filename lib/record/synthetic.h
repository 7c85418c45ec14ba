/*
 * Records that perf2json makes itself, in the kernel's binary shapes, so that
 * they are ordered and decoded like any other. Their layout does not follow
 * their event's attr, but the one that synthetic_attr() gives for their type.
 */
#pragma once

#include "lib/record/record.h"

/* Records back to back. The owner frees ->data. */
struct synthetic {
	u8 *data;
	size_t size, capacity;
	u64 time; /* the timestamp of those added next */
};

const struct attr *synthetic_attr(u32 type);

void synthetic_lost(struct synthetic *out, u64 id, u64 lost);
void synthetic_comm(struct synthetic *out, s32 pid, s32 tid, const char *comm);

/* @type is MMAP or MMAP2. */
void synthetic_mapping(struct synthetic *out, u32 type, const struct mapping *mapping);

/* A total belongs to no one task, so this READ lacks the kernel's pid and tid. */
void synthetic_read(struct synthetic *out, const struct count *total, u64 time_enabled,
		    u64 time_running);
