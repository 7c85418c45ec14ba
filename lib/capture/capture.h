/*
 * The loop of a run's main thread. It sleeps until a ring is filling, a signal
 * comes, or a time that the user set is up. It never waits for stdout or stderr.
 */
#pragma once

#include "lib/capture/pacer.h"
#include "lib/run/print_thread.h"

struct capture {
	struct session *session;
	struct print_thread *printing;
	bool command_ended_it;

	/* Private. */
	struct pacer pacer;
	int epoll_fd;
	bool stopping;
};

struct error *capture_init(struct capture *capture, struct session *session,
			   struct print_thread *printing);

/* Just before the command starts: watches the rings, and raises the thread's priority. */
void capture_prepare(struct capture *capture);

/* Drains until something ends the run, then stops the events and drains once more. */
struct error *capture_run(struct capture *capture);

/* Gives the priority back. It may be called again. */
void capture_free(struct capture *capture);
