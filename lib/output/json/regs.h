/*
 * The member "regs_user" as JSON. Every register has sixteen hex digits, so the member's text is
 * made once for an event, and each sample only fills in the digits.
 */
#pragma once

#include "lib/json/json_value.h"
#include "lib/record/sample_fields.h"

/* Start with a zeroed one. */
struct json_regs {
	u64 abi, mask; /* what the text was made for */
	struct buffer text;
	size_t count;
	struct {
		u16 word;  /* among the sample's registers */
		u16 place; /* of its first digit in the text */
	} slots[64];
};

/* @field is the row of regs_user in sample_fields[]. */
void json_regs_write(struct json_regs *regs, const struct sample_field *field,
		     const struct record *rec, struct buffer *w);

static inline void json_regs_free(struct json_regs *regs)
{
	buffer_free(&regs->text);
}
