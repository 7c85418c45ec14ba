/*
 * A CPU-wide event cannot be opened on an offline CPU, and dies when its CPU goes offline. So when
 * the monitor sees a CPU come online, the print thread opens those events on it, into the ring that
 * the CPU has had from the start. A task's events need no such help.
 */
#pragma once

#include "lib/capture/capture.h"

/* The ->reopen of struct monitor. @capture is the struct capture. */
bool hotplug_reopen(void *capture, int cpu);
