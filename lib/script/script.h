/*
 * The run of a request that has steps. A child process, the runner (runner.h), opens the events
 * and makes the calls. This side starts it, reads its log, looks after the command, and stops it.
 * A thread (printer.h) turns the log into lines.
 */
#pragma once

#include "lib/live/session.h"
#include "lib/pipeline/pipeline.h"
#include "lib/request/steps.h"

struct script_run;

/* @session has forked its command, if it has one, and both must outlive the result. */
MEM_RESULT struct script_run *script_new(struct session *session, const struct script *script);

/*
 * Once there is a plan, returns when the runner has opened the events that no step opens. Unless
 * this is only a @trial, it goes straight on to its steps. Call it before any thread is made.
 * If an event's fallback should be tried, *@replace is its index, and otherwise NO_EVENT.
 */
struct error *script_open(struct script_run *run, bool trial, size_t *replace);

/* Whether any record can have a timestamp. */
bool script_has_times(const struct script_run *run);

/*
 * Prints from START to the last record, and stops the runner and the command. The caller has
 * added the plan's events to the catalog, and closes @pipeline with the result.
 */
struct error *script_capture(struct script_run *run, struct pipeline *pipeline,
			     const struct pipeline_start *start, int output_fd);

/* 1 if an `expect` was missed; else the command's status if the run ended because it did. */
int script_status(const struct script_run *run);

/* Waits for the events to close, which is slow. @run may be null. */
void script_free(struct script_run *run);
