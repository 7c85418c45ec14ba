/*
 * A tracepoint's id differs from kernel to kernel, and can differ from boot to boot. With the ids
 * of a saved tracefs that is not the running kernel's, a run would print some other event's
 * samples under the wrong name.
 */
#pragma once

#include "lib/event/event.h"
#include "lib/host/tracefs.h"

/* Refuses the tracepoints among @events if the ids that they took from @saved are wrong. */
struct error *saved_ids_check(struct tracefs *saved, const struct events *events);
