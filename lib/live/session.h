/* From a request to open events and mapped rings: what a run and explain have in common. */
#pragma once

#include <sys/resource.h>

#include "lib/live/command.h"
#include "lib/live/rings.h"
#include "lib/plan/copies.h"
#include "request.h"

struct session {
	const struct options *options;
	const struct request *request;
	struct copies copies;
	struct command command;
	struct numbers online;
	struct limits limits;
	struct plan plan;
	struct rings rings;
	char *self_filter;
	s64 clock_offset; /* from the clock that we can read to that of the records */
	struct warnings warnings;
	struct rlimit old_fd_limit;
};

/* Both must outlive the session. @warnings, which may be null, are moved into it. */
void session_init(struct session *s, const struct options *options, const struct request *request,
		  struct warnings *warnings);

/* Forks the command, if there is one, and holds it. Call this before any thread is made. */
struct error *session_fork(struct session *s);

/* Opens all that can be opened before the command's exec. @other_tid is a second thread, or 0. */
struct error *session_open(struct session *s, int other_tid);

bool session_opens_after_exec(const struct session *s);

/* Opens the rest. Unless the command is @loaded, that is only a trial. */
struct error *session_open_after_exec(struct session *s, bool loaded);

/* The present, on the clock of the records. */
u64 session_now(const struct session *s);

/* The requested events, or perf2json's @own, as explain and START show them. */
json_t *session_events_json(const struct session *s, bool own);

void session_free(struct session *s);
