/* The loss that no LOST record tells of: a ring that is full at the end never gets to write one. */
#pragma once

#include "lib/live/session.h"
#include "lib/pipeline/pipeline.h"

/*
 * Once @pipeline has had every ring's last record: reads each event's figures,
 * and adds a LOST, stamped @time, for what the kernel had no room left to report.
 */
void loss_settle(const struct session *s, struct pipeline *pipeline, u64 time);
