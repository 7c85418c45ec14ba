/*
 * The part of --where that the kernel can test with the same outcome, so that a hit which fails it
 * costs no record. The stage of where.h still makes every test.
 *
 * The kernel gets no part if dropping a hit could change another line: the hit might be half of a
 * pair, be context for --before or --after, or add to a period or a count.
 */
#pragma once

#include "lib/event/event.h"
#include "options.h"

/* A filter for @event, ready for the kernel, or null. The caller frees the text. */
char *kernel_part_find(const struct event *event, const struct options *options, int command_pid);
