/* The machine as it is seen from inside a guest of --kernel; lib/guest starts such a guest. */
#pragma once

#include "lib/base/error.h"

/* perf2json's own files in a guest. GUEST_INIT, a link to perf2json, is process 1. */
#define GUEST_HOME "/run/perf2json"
#define GUEST_INIT GUEST_HOME "/init"

/* Links to the libraries of process 1, which has neither the user's directory nor environment. */
#define GUEST_LIBRARIES GUEST_HOME "/lib"

/* Starts each line that in_guest_announce() puts in the kernel's log. */
#define GUEST_ANNOUNCEMENT "perf2json runs: "

/* Whether this kernel was booted by --kernel. The answer is the same for every user. */
bool in_guest(void);

/*
 * In a guest, writes to the kernel's log that @what, such as a check's file, runs from now on.
 * If the kernel then warns or hangs, the host's error names @what. Elsewhere, does nothing.
 */
void in_guest_announce(const char *what);

/* For process 1: mounts procfs, sysfs, devtmpfs and cgroup2, and brings loopback up. */
struct error *in_guest_mount(void);

/* Whether a file system that in_guest_mount() mounts would hide the absolute @path. */
bool in_guest_is_hidden(const char *path);
