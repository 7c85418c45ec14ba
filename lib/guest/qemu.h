/* The QEMU process of one guest. It has no network and no disk, and dies when perf2json does. */
#pragma once

#include "lib/guest/errand.h"
#include "lib/guest/image.h"
#include "lib/process/child.h"

struct qemu {
	struct child child;
	int to_port[2], from_port; /* the channel; with to_port[0] open, no write raises SIGPIPE */
	int console;		   /* the kernel's console, and QEMU's own stderr */
};

struct error *qemu_start(struct qemu *qemu, const struct image *image, const struct errand *errand);

/* Kills QEMU, and closes the pipes. Does nothing if QEMU was not started. */
void qemu_stop(struct qemu *qemu);
