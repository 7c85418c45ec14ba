/*
 * Reads a guest's console for two things: the kernel's reports, such as a WARNING or an Oops, and
 * the lines in which perf2json announces what it runs (lib/host/in_guest.h). A report before the
 * first announcement comes from the boot, and is ignored.
 */
#pragma once

#include "lib/base/buffer.h"

#define KERNEL_LOG_QUOTED_LINES 60

struct kernel_log {
	char *running; /* the latest announcement, or null */
	char *blamed;  /* what was running at the first report, or null if there was no report */
	bool is_stuck; /* the kernel has reported a task that does not wake up */
	bool is_over;  /* INIT_LAST_ANNOUNCEMENT has come */

	/* Private. */
	struct buffer line;
	struct strings quoted; /* the lines from the first report on, or else the latest lines */
};

void kernel_log_add(struct kernel_log *log, struct bytes bytes);

/* The lines to show for a failure, each indented and after a newline. The caller frees them. */
char *kernel_log_quote(struct kernel_log *log);

void kernel_log_free(struct kernel_log *log);
