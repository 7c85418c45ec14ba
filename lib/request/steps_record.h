/* What the record of a step's line can hold. The output's schema and `expect` both follow it. */
#pragma once

#include "lib/base/value.h"
#include "lib/request/steps.h"

/* A field of the mmap page, or one bit of its capabilities. */
struct page_field {
	const char *name;
	u16 offset;
	enum value_kind kind;
	u8 size, bit;
};

/* A null name ends the table. */
extern const struct page_field page_fields[];

/* The names of poll()'s event bits, from bit 0. */
#define POLL_BITS 6
extern const char *const poll_bit_names[POLL_BITS];

/* The schema of a record: of the step of kind @id, or of any step for STEP_KIND_COUNT. */
json_t *step_record_schema(enum step_id id);
