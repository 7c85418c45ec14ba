/*
 * The table of functions that Go's runtime keeps in every Go program, stripped or not. It gives
 * each function's name, and the size of its frame at each instruction. Only the tables of Go 1.16
 * and later, for 64-bit machines, are read. All addresses are link-time addresses.
 */
#pragma once

#include "lib/elf/binary.h"

/* Views into the binary's data, which must outlast the table. */
struct go_table {
	struct bytes names, frame_sizes;
	struct bytes functions; /* an index by address, and then each function's details */
	u64 count;		/* 0 if the binary has no table */
	u64 text_start;		/* what the functions' addresses count from */
	u8 address_size;	/* of an address in ->functions */
	u8 instruction_size;	/* the unit of addresses in ->frame_sizes */
	u8 flags_at;		/* the place of the flags within a function's details */
};

struct go_function {
	const char *name;
	u64 start, end;	     /* ->end includes the padding before the next function */
	bool is_top_frame;   /* the runtime does not look for its caller */
	bool switches_stack; /* it sets the stack pointer, so the size of its frame means nothing */
	u32 frame_sizes_at;
};

struct go_table go_table_of(const struct binary *binary);

/* Both return false if there is no such function, or its entry is damaged. */
bool go_function_by_index(const struct go_table *table, u64 index, struct go_function *function);
bool go_function_at(const struct go_table *table, u64 address, struct go_function *function);

/* How far @function has moved the stack pointer when it reaches @address. Negative if unknown. */
s32 go_frame_size(const struct go_table *table, const struct go_function *function, u64 address);
