/*
 * What a probe's argument can fetch: a parameter, the result, a variable, or memory behind a
 * pointer. Each is a struct probe_value, which is spelled for the kernel in registers and offsets.
 */
#pragma once

#include "lib/probe/scope.h"

/* The kernel would cut a larger offset to 32 bits. */
#define FETCH_TOO_FAR "is more than 2 GiB from its pointer, further than the kernel reaches"

/* Reads the probed function's signature from DWARF or BTF into @scope, on the first call. */
struct error *fetch_load_signature(struct probe_scope *scope);

/* The parameter with @index, and the result. The scope's signature must have been loaded. */
struct probe_value fetch_parameter(const struct probe_scope *scope, size_t index);
struct probe_value fetch_result(const struct probe_scope *scope);

/* Why @value cannot be fetched, or null. */
const char *fetch_obstacle(const struct probe_value *value);

/* Fails unless the probe is on a function's first instruction, where its arguments can be found. */
struct error *fetch_needs_entry(const struct probe_scope *scope);

/* The memory @offset bytes into the probed file's variable @name. False if there is no such. */
bool fetch_variable(const struct probe_scope *scope, const char *name, s64 offset,
		    struct probe_value *value);

/*
 * @fetch, with "@+OFFSET" rewritten as an offset from the instruction pointer of a uprobe at the
 * file offset @probe_offset. Many kernels add an OFFSET twice. The caller frees the text.
 */
char *fetch_from_instruction(const char *fetch, u64 probe_offset);

/* The memory at @offset from where @pointer points. */
struct probe_value fetch_through(const struct probe_value *pointer, s64 offset);

/* @value in the kernel's notation, such as "+8(%di)". The caller frees the text. */
char *fetch_spell(const struct probe_value *value);
