/*
 * The probes that one run has defined in tracefs.
 *
 * Definitions belong to the whole machine, and outlive the process that made
 * them. So each run puts its own in a group named after a random number, and
 * locks the byte with that number in kprobe_events or uprobe_events. Every mount
 * of tracefs in every container shows that lock, and the kernel drops it when
 * the run dies: a group whose byte is not locked has no owner, and may go.
 */
#pragma once

#include "lib/event/event_probe.h"

/* kprobe_events or uprobe_events. */
struct probe_list {
	bool is_open;
	int root, fd;	      /* tracefs, and the file */
	struct strings names; /* each "GROUP/EVENT" that is to be removed */
};

/* A zeroed probe_table is empty. */
struct probe_table {
	u64 number;
	struct probe_list lists[2];
};

/* Opens and locks the list for probes of this @kind. Fails where tracefs cannot be written. */
struct error *probe_table_open(struct probe_table *table, enum probe_kind kind);

/*
 * Defines @event, after probe_table_open() for its kind. Sets *@definition to the line written and
 * *@format to the kernel's format. If *@format is already set, the probe is added to that
 * tracepoint instead.
 */
struct error *probe_table_define(struct probe_table *table, const struct event *event,
				 char **definition, struct trace_format **format);

/* How many hits of the kprobe with @format the kernel has missed, in any task. */
u64 probe_table_missed(const struct probe_table *table, const struct trace_format *format);

/* Removes the definitions. Every event that was opened on them must be closed and unmapped. */
void probe_table_close(struct probe_table *table);

/* Adds the "GROUP/EVENT" of each definition that has no owner, and removes them if asked to. */
void probe_table_find_orphans(bool remove, struct strings *names);
