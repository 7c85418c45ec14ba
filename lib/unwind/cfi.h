/* Unwind rules from a file's tables. All addresses are link-time addresses. */
#pragma once

#include "lib/elf/binary.h"
#include "lib/unwind/frame_rules.h"

/* A file's call frame information: its .eh_frame and its .debug_frame. */
struct cfi;
struct debug_info;

/*
 * Reads the tables, so that the file may be closed. @debug may be null. @binary and @debug must
 * outlast the result.
 */
struct cfi *cfi_open(const struct binary *binary, struct debug_info *debug);
void cfi_close(struct cfi *cfi);

/* Null if no table covers @address, or the one that does is damaged. The caller frees it. */
struct frame_rules *cfi_rules(struct cfi *cfi, u64 address);
