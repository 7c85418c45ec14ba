/* The object under a line's "sample", by steps compiled from the table of sample fields. */
#pragma once

#include "lib/json/json_value.h"
#include "lib/record/source.h"

struct json_samples;

/* @style must outlive the result. Only its origin may change. */
struct json_samples *json_samples_new(const struct json_style *style);
void json_samples_free(struct json_samples *samples);

/* Writes the members that sample_describe() gives for @rec, which has a source, but faster. */
void json_samples_write(struct json_samples *samples, const struct record *rec, struct buffer *w);
