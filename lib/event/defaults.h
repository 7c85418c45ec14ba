/* The defaults that naming an event puts in its attr: a period, sample fields, side-band flags. */
#pragma once

#include "lib/event/event.h"

#define EVENT_DEFAULT_FREQUENCY 999

/* A PMU with an AUX area takes no frequency. Most ignore the period, and SPE needs a long one. */
#define EVENT_DEFAULT_AUX_PERIOD 4096

/* Gives @event the defaults for its type and config. */
void defaults_set(struct event *event);

/* Makes @event sample every hit, with TID, TIME, CPU and the fields in @sample_type. */
void defaults_sample_each(struct event *event, u64 sample_type);

/* Makes @event count, and take no samples. */
void defaults_count_only(struct event *event);
