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
