/*
 * The members of a line's "sample". They are what sample_describe() gives, but printed by a
 * compiled row, and with the JSON of recent stacks, frames and thread names cached.
 */
#pragma once

#include "lib/output/json/row.h"

/* Rows for rows_write(). @style must outlive them. */
struct rows *json_sample_rows_new(const struct json_style *style);
void json_sample_rows_free(struct rows *rows);
