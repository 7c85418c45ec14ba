/*
 * A sample's line, up to the last member of "sample". The members are what sample_describe() gives,
 * but printed by a compiled row, and with the JSON of recent stacks, frames and thread names
 * cached.
 */
#pragma once

#include "lib/output/json/row.h"

/* Opens the line of any record, with the members from "type" to "event". */
void json_write_header(struct buffer *w, const struct record *rec);

/* Rows for rows_write(). @style must outlive them. */
struct rows *json_sample_rows_new(const struct json_style *style);
void json_sample_rows_free(struct rows *rows);

/*
 * If @field is the callchain, the symbol or the frames, makes @row print @key and then
 * the field's value through the caches of @rows. Otherwise returns false.
 */
bool json_sample_add_stack(struct rows *rows, struct row *row, struct bytes key,
			   const struct sample_field *field);
