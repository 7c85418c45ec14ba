/* A payload that fits its format as JSON, by steps that are compiled once from the format. */
#pragma once

#include "lib/json/json_value.h"
#include "lib/trace/format.h"

struct json_payload;

/* @format must outlive the result, which is freed by json_payload_free(). */
struct json_payload *json_payload_new(const struct trace_format *format,
				      const struct json_style *style);
void json_payload_free(struct json_payload *plan);

/* Writes the same object as payload_describe_field() gives for each field, but faster. */
void json_payload_write(struct json_payload *plan, struct bytes payload, struct buffer *w);
