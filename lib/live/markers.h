/*
 * The kernel does not say which events a new thread has inherited, so markers find that out. A
 * marker is an inherited dummy event that reports context switches. A thread gets a first marker
 * just before its events are opened, and a last marker just after. A thread that is made meanwhile
 * copies whatever its creator has at that moment, and reports each marker that it has as soon as it
 * runs. So a thread with a last marker has all the events, and a thread without a first marker has
 * none.
 */
#pragma once

#include "lib/base/idmap.h"
#include "lib/base/number.h"
#include "ring.h"

/* One marker on one thread. The kernel needs an fd for each CPU. */
struct marker {
	struct numbers fds;
	int tid;
	bool is_last, is_closed;
};

/* A zeroed one may be freed. */
struct markers {
	const struct numbers *cpus;
	struct ring *rings; /* one for each of ->cpus */
	size_t ring_count;
	struct marker **items;
	size_t count;
	struct idmap by_id;
	struct idmap firsts, lasts; /* by tid, a marker that the thread has reported */
};

/* Maps the rings. Returns false if it cannot. */
bool markers_init(struct markers *markers, const struct numbers *cpus);

/* Gives the thread @tid its first or its last marker. Returns 0 or the errno. */
int markers_add(struct markers *markers, int tid, bool is_last);

/* Closes the markers that were given to @tid, which takes them from its descendants too. */
void markers_remove(struct markers *markers, int tid);

/* Reads what the threads have reported. Returns false if a ring has overflowed. */
bool markers_read(struct markers *markers);

/* The thread from which @tid has inherited a first or a last marker, or 0 if it reported none. */
int markers_origin(const struct markers *markers, int tid, bool is_last);

void markers_free(struct markers *markers);
