/* The contents of the header's parts, which are the same in a pipe and in a file. */
#pragma once

#include "lib/perfdata/writer.h"

/*
 * The size that every attr of @header is written with. An older perf refuses an attr that is
 * longer than its own, so the newest fields are left out unless one of them is in use.
 */
u32 sections_attr_size(const struct writer_header *header);
void sections_add_attr(struct buffer *out, const struct attr *attr, u32 size);

/* One record of the build id feature. Only in a pipe does it have a @type. */
void sections_add_build_id(struct buffer *out, const struct header_build_id *entry, u32 type);

/* Adds nothing if @feature is not one that is written, or @header has nothing to put in it. */
void sections_add_feature(struct buffer *out, const struct writer_header *header,
			  unsigned int feature);
