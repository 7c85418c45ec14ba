/*
 * The bodies of the records that are not samples, and the words of a sample
 * that are split into parts. The decoder, the schema and the reference all read
 * these tables.
 */
#pragma once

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

	/* These have as many elements as the last number said. */
	MEMBER_ADDRESSES,
	MEMBER_NAMESPACES,

	MEMBER_BUILD_ID_SIZE, /* one byte of four */
	MEMBER_BUILD_ID,      /* that many bytes of twenty */
	MEMBER_POKED,	      /* as many bytes as the last two numbers together */
	MEMBER_COUNTS,	      /* by read_format; its keys go straight into the body */
};

/* MMAP2 has a union, which its misc selects. */
enum member_when {
	WHEN_ALWAYS,
	WHEN_INODE,
	WHEN_BUILD_ID
};

struct member {
	const char *name;
	enum member_kind kind;
	enum member_when when;
	const char *hex_name; /* of a text: the key for its bytes */
};

struct record_body {
	const char *doc;
	struct member members[15]; /* up to one without a name */
};

/* By record type. */
extern const struct record_body record_bodies[PERF_RECORD_MAX];

/* The names of a NAMESPACES record's entries; null past the last. */
const char *namespace_name(u64 index);

enum part_kind {
	PART_NUMBER,
	PART_BIT,
	PART_CHOICE, /* ->names by value */
	PART_FLAGS,  /* ->names by bit */
};

struct part {
	const char *name; /* null ends a table */
	u8 shift, width;
	enum part_kind kind;
	const char *names[16];
};

extern const struct part branch_parts[], data_src_parts[], weight_parts[];
