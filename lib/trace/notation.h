/*
 * Values in the notation that people know them by. Each function adds plain
 * text to @out, or nothing if the value has no such form.
 */
#pragma once

#include "lib/abi/arch.h"
#include "lib/base/buffer.h"

/* Whether @conversion, such as "pI4", is an IP or socket address, a MAC address or a UUID. */
bool notation_knows(const char *conversion);
void notation_bytes(const char *conversion, struct bytes value, struct buffer *out);

/* "ENOENT" for the result -2. */
void notation_errno(s64 result, struct buffer *out);

/* "O_WRONLY|O_CREAT". The bits differ between architectures, so @arch must be a known one. */
bool notation_knows_open_flags(const struct arch *arch);
void notation_open_flags(const struct arch *arch, u32 flags, struct buffer *out);

/* The name of open()'s flag number @index, with its bits in *@mask. Null past the last flag. */
const char *notation_open_flag(const struct arch *arch, size_t index, u32 *mask);

/* "0x1f". */
void notation_hex(u64 value, struct buffer *out);
