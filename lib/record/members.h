/*
 * Tables of the members of each record type's body, and of the bit fields within a sample's branch
 * flags, data_src and weight. The decoder, the schema and the reference all read them.
 */
#pragma once

#include "lib/abi/names.h"
#include "lib/abi/perf.h"

enum member_kind {
	MEMBER_U16,
	MEMBER_U32,
	MEMBER_PID, /* signed, as the kernel writes -1 for a task that has gone */
	MEMBER_U64,
	MEMBER_TIME,
	MEMBER_ADDRESS,
	MEMBER_TAG,  /* eight bytes, in hex */
	MEMBER_TEXT, /* the rest of the body */

	/* Arrays, whose length is the number just before them. */
	MEMBER_ADDRESSES,
	MEMBER_NAMESPACES,

	MEMBER_BUILD_ID_SIZE, /* one byte, padded to four */
	MEMBER_BUILD_ID,      /* build_id_size bytes, padded to twenty */
	MEMBER_POKED,	      /* TEXT_POKE's old_len + new_len bytes */
	MEMBER_COUNTS,	      /* by read_format; its keys go straight into the body */
};

/* MMAP2 holds either an inode or a build id, as PERF_RECORD_MISC_MMAP_BUILD_ID says. */
enum member_when {
	WHEN_ALWAYS,
	WHEN_INODE,
	WHEN_BUILD_ID
};

struct member {
	const char *name;
	enum member_kind kind;
	enum member_when when;
	const char *hex_name; /* the key for a text's bytes when they are not UTF-8 */
	const struct names *choices, *flags; /* for --names; at most one is set */
};

struct record_body {
	const char *doc;
	struct member members[15]; /* a null name ends the list */
};

/* By record type. */
extern const struct record_body record_bodies[PERF_RECORD_MAX];

/* The name of entry @index of a NAMESPACES record, or null if unknown. */
const char *namespace_name(u64 index);

/* A part is a bit field within a word of a sample. */
enum part_kind {
	PART_NUMBER,
	PART_BIT,
	PART_CHOICE, /* ->names by value */
	PART_NAME,   /* ->names by value, beside a PART_NUMBER; absent if the value has no name */
	PART_FLAGS,  /* ->names by bit */
};

struct part {
	const char *name; /* null ends a table */
	u8 shift, width;
	enum part_kind kind;
	const char *names[32];
	u64 only_with; /* the bits of the word without which a PART_NAME means nothing */
};

extern const struct part branch_parts[], data_src_parts[], weight_parts[];
