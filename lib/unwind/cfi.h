/* Where the rules for a step of a stack walk come from. Addresses are those of the link. */
#pragma once

#include "lib/elf/binary.h"
#include "lib/unwind/frame_rules.h"

/* A file's call frame information: its .eh_frame and its .debug_frame. */
struct cfi;
struct debug_info;

/* Reads all that it needs now. @debug may be null. Both must outlast the result. */
struct cfi *cfi_open(const struct binary *binary, struct debug_info *debug);
void cfi_close(struct cfi *cfi);

/* Null if no table covers @address, or the one that does is damaged. The caller frees it. */
struct frame_rules *cfi_rules(struct cfi *cfi, u64 address);

/* A place in code that has no tables. */
struct code_place {
	u64 address;
	bool returned_to;     /* ->address is a return address */
	const char *function; /* the symbol that covers it, or null */
	u64 function_start, function_size;
};

/* The rules that the instructions themselves prove, or null. The caller frees them. */
struct frame_rules *code_rules(const struct binary *binary, const struct code_place *place);

/* For code_rules(): those that follow from a way from @address to its function's return. */
struct frame_rules *arm64_rules_from_return(const struct binary *binary, u64 address);
