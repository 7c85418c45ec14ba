/* A session takes a request to open events and mapped rings. A run and explain each have one. */
#pragma once

#include <sys/resource.h>

#include "lib/live/monitor.h"
#include "lib/live/probe_set.h"
#include "lib/live/rings.h"
#include "lib/plan/copies.h"
#include "lib/process/command.h"
#include "request.h"

struct session {
	const struct options *options;
	const struct request *request;
	struct copies copies;
	struct probe_set probes;
	struct command command;
	struct numbers online;
	struct numbers cpus; /* that get fds and rings: ->online, and those that may come online */
	struct limits limits;
	struct plan plan;
	struct fds fds;
	struct rings rings;
	struct monitor monitor;
	struct numbers own_tids;
	char *self_filter;
	bool may_miss_threads; /* attach_open() gave up */
	s64 clock_offset;      /* add to the clock that we read, to get a record's time */
	struct warnings warnings;
	struct rlimit old_fd_limit;
};

/* @options and @request must outlive the session. @warnings, if not null, are moved into it. */
void session_init(struct session *s, const struct options *options, const struct request *request,
		  struct warnings *warnings);

/* Forks the command, if there is one; it waits before its exec. Call before starting any thread. */
struct error *session_fork(struct session *s);

/* Has the event filters leave out @tid, a thread of perf2json's. A @tid of 0 is ignored. */
void session_hide_thread(struct session *s, int tid);

/* Resolves the targets and makes the plan, but opens nothing. session_open() starts with this. */
struct error *session_plan(struct session *s);

/* Plans, with this process standing in for the command, and builds the filters. */
struct error *session_vet(struct session *s);

/* Plans again, with event @index dropped or replaced by its fallback. @reason becomes a warning. */
struct error *session_replace(struct session *s, size_t index, struct error *reason);

/* Opens the events that can be opened before the command's exec. */
struct error *session_open(struct session *s);

bool session_opens_after_exec(const struct session *s);

/* Opens the events that wait for the exec. If the command is not @loaded, this is only a trial. */
struct error *session_open_after_exec(struct session *s, bool loaded);

/* Finds ->clock_offset for session_now(). There must be a plan. */
void session_find_clock(struct session *s);

/* The current time, on the clock of the records. */
u64 session_now(const struct session *s);

void session_free(struct session *s);
