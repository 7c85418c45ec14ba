/* A PERF_RECORD_AUX says which bytes of the AUX area a PMU has just written. */
#pragma once

#include "lib/record/record.h"

/* What follows the header. The offset never wraps, and is taken modulo the area's size. */
struct aux_body {
	u64 offset, size, flags;
};

/* Returns false unless the record at @data is a whole PERF_RECORD_AUX. */
static inline bool aux_body_at(const u8 *data, struct aux_body *body)
{
	struct record_header header = record_header_at(data);

	if (header.type != PERF_RECORD_AUX || header.size < sizeof(header) + sizeof(*body))
		return false;
	memcpy(body, data + sizeof(header), sizeof(*body));
	return true;
}

/*
 * Whether the offset and the size in an AUX record locate bytes of the AUX area. In overwrite mode
 * they do not, since each driver gives them its own meaning.
 */
static inline bool aux_body_names_bytes(const struct aux_body *body)
{
	return !(body->flags & PERF_AUX_FLAG_OVERWRITE);
}
