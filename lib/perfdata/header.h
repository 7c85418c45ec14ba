/*
 * What a recording says about itself: its events, their names and formats, and
 * the machine. A file has this in sections around its records, and a pipe in
 * records of its own, in an order that varies with perf's version. So the parts
 * are kept as they come, and joined only when someone asks about an event.
 *
 * The parsers return false for bytes that are damaged, and keep what came before.
 */
#pragma once

#include "lib/abi/perf.h"
#include "lib/base/idmap.h"
#include "lib/perfdata/container.h"
#include "lib/trace/format.h"

#define HEADER_MAX_EVENTS 16384
#define HEADER_MAX_SECTION (64 << 20)

struct header_event {
	struct attr attr;
	u64 *ids;
	size_t id_count;
};

/* One of the names in a list that runs parallel to the events. */
struct header_label {
	char *name;
	u64 key; /* the id or config of the event that the name belongs to */
};

struct header_labels {
	struct header_label *items;
	size_t count;
};

struct header_build_id {
	char *path;
	u16 cpumode; /* PERF_RECORD_MISC_KERNEL or PERF_RECORD_MISC_USER */
	u8 id[BUILD_ID_MAX];
	size_t size;
};

struct header {
	char *hostname, *kernel;     /* null if unknown */
	char *version;		     /* of the program that recorded; likewise */
	char *cpu_name, *cpu_id;     /* likewise */
	struct strings command_line; /* of the program that recorded; empty if unknown */
	const struct arch *arch;
	u32 cpus_possible, cpus_online; /* 0 if unknown */
	u64 clock_time, wall_time;	/* one moment on both clocks; 0 if unknown */
	u64 written_at;			/* the file's mtime in nanoseconds; 0 for a pipe */
	u64 end_time; /* when the events were disabled, on their clock; 0 if unknown */

	struct header_event *events;
	size_t event_count;
	struct header_build_id *build_ids;
	size_t build_id_count;

	bool is_ended; /* a second FEATURE_VERSION has come; see writer_end_pipe() */

	/* Private. */
	u64 features_seen;
	struct arch adjusted_arch;
	struct idmap first_ids;		/* of the events so far, as a set */
	struct idmap names;		/* an event's first id to its name */
	struct header_labels described; /* keyed by the first id, or 0 */
	struct header_labels typed;	/* keyed by config */
	struct idmap formats;		/* by tracepoint id */
	size_t *leaders;		/* by event, as far as the last group reaches */
	size_t leader_count;
};

void header_init(struct header *header);
void header_free(struct header *header);

/* Whether perf2json made the recording, so that advice about perf record would be wrong. */
bool header_is_own(const struct header *header);

/* The errors for a recording that exceeds HEADER_MAX_EVENTS or HEADER_MAX_SECTION. */
struct error *header_too_many_events(void);
struct error *header_too_large(const char *section, u64 offset);

/* @attr may have any size. An event that is there already is not added again. */
bool header_add_event(struct header *header, struct bytes attr, struct bytes ids);

/* Names the event whose first id is @id. */
void header_add_name(struct header *header, u64 id, struct bytes name);

/* One entry of the list that named events before perf 3.12: a config, then a name. */
bool header_add_event_type(struct header *header, struct bytes entry);

/* Any number of build id records. */
bool header_add_build_ids(struct header *header, struct bytes records);

/* The name of a feature that header_add_feature() has a use for, or null. */
const char *header_feature_name(u64 feature);

/* Formats depend on the architecture, so give FEATURE_ARCH before FEATURE_TRACING_DATA. */
bool header_add_feature(struct header *header, u64 feature, struct bytes data);
bool header_add_tracing_data(struct header *header, struct bytes data);

/* What perf called the event, or else a name made from its attr. The caller frees it. */
char *header_event_name(const struct header *header, size_t index);

/* Null unless the event is a tracepoint whose format the recording has. */
const struct trace_format *header_event_format(const struct header *header, size_t index);

/* The index of the event's group leader, which is never above its own. */
size_t header_event_leader(const struct header *header, size_t index);
