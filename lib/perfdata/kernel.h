/*
 * Whether a recording's kernel addresses mean anything here. An equal release is
 * not enough, since the kernel is at another address after each boot.
 */
#pragma once

#include "lib/perfdata/header.h"

/*
 * @records are the recording's first, among which perf puts the kernel's own mapping.
 * If the caller @can_relocate by that mapping, the same build id will do at any address.
 */
bool kernel_is_running(const struct header *header, struct bytes records, bool can_relocate);
