/* Filters that keep or leave out particular tasks. The caller frees each text. */
#pragma once

#include "lib/base/number.h"
#include "lib/filter/filter.h"

/* The filter that leaves out @tids, among which are this process's threads. */
char *filter_hiding(const struct numbers *tids);

/* The filter that leaves out the tasks named @comm. */
char *filter_without_comm(const char *comm);

/* Whether a test in @text has the value $PID. Inside quotes, $PID is only text. */
bool filter_has_pid(const char *text);

/* Refuses a $PID in @filter that cannot stand for @pids. */
struct error *filter_check_pids(const struct filter *filter, const struct numbers *pids);

/* Whether @test is "common_pid == $PID", or the same with !=. */
bool filter_test_is_own_pid(const struct filter_test *test);

/* Whether the filter @text can be true only where "common_pid == $PID" is. */
bool filter_requires_own_pid(const char *text);

/*
 * The error that ends a run whose filter lists the threads of $PID, when that process starts a new
 * thread, @tid.
 */
struct error *filter_later_thread_error(int tid);
