/* The names kprobe: and kretprobe:, which are resolved to functions in the kernel. */
#pragma once

#include "lib/event/probe_parts.h"

/* Adds the events for @rest, the name after its @prefix. Cuts @rest into its parts. */
struct error *kprobe_name_resolve(const struct prefix *prefix, char *rest,
				  const struct name_sources *sources, struct events *events);
