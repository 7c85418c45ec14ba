/*
 * Whether a recording's kernel addresses are those of the running kernel. An equal
 * release is not enough, since the kernel is at another address after each boot.
 */
#pragma once

#include "lib/perfdata/translate.h"

/*
 * @records are the recording's first, among which perf puts the kernel's own mapping.
 * If the caller @can_relocate by that mapping, the same build id will do at any address.
 */
bool kernel_is_running(const struct header *header, struct bytes records, bool can_relocate);

/* Fills in the running kernel's build id, whose path is not to be freed. False if it has none. */
bool kernel_running_build(struct header_build_id *entry);

/* Adds the mappings of the running kernel and its modules, unless their addresses are hidden. */
void kernel_add_mappings(struct buffer *out, const struct writer_event *event);
