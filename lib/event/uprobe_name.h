/* The names uprobe:, uretprobe: and usdt:, which are resolved to sites in a file. */
#pragma once

#include "lib/event/probe_parts.h"

/* Adds the events for @rest, the name after its @prefix. Cuts @rest into its parts. */
struct error *uprobe_name_resolve(const struct prefix *prefix, char *rest,
				  const struct name_sources *sources, struct events *events);
