/* From the bytes that the runner took out of a ring to batches of records, each with its event. */
#pragma once

#include "lib/script/transcript.h"

/* Notes who writes to which ring, from a LOG_MAPPED, LOG_ATTACHED, LOG_DETACHED or LOG_ID entry. */
void records_follow(struct transcript *t, const struct log_entry *entry);

/* Gives the pipeline the records in @data, the payload of a LOG_RECORDS entry. */
void records_add(struct transcript *t, const struct log_entry *entry, const u8 *data);

/* Gives the pipeline the AUX bytes in @data, the payload of a LOG_AUX entry. */
void records_add_aux(struct transcript *t, const struct log_entry *entry, const u8 *data);
