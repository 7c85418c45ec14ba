/*
 * Whether a recording's kernel addresses are those of the running kernel. An equal
 * release is not enough, since the kernel is at another address after each boot.
 */
#pragma once

#include "lib/perfdata/translate.h"

/*
 * @records are the recording's first records, among which perf puts the kernel's mapping. With
 * @can_relocate, a kernel with the same build id counts as running at any address, since the caller
 * adjusts addresses by that mapping.
 */
bool kernel_is_running(const struct header *header, struct bytes records, bool can_relocate);

/* Fills in the running kernel's build id, whose path is not to be freed. False if it has none. */
bool kernel_running_build(struct header_build_id *entry);

/* Adds the mappings of the running kernel and its modules, unless their addresses are hidden. */
void kernel_add_mappings(struct buffer *out, const struct writer_event *event);
