/*
 * The user's registers as JSON. Each value has sixteen digits, so the samples of
 * one event differ only in those: the text is made once, and then filled in.
 */
#pragma once

#include "lib/json/json_value.h"
#include "lib/record/sample_fields.h"

/* Zeroed, it is ready. */
struct json_regs {
	u64 abi, mask; /* what the text was made for */
	struct buffer text;
	size_t count;
	struct {
		u16 word;  /* among the sample's registers */
		u16 place; /* of its value in the text */
	} slots[64];
};

/* Writes the member that @field, which is regs_user, describes. */
void json_regs_write(struct json_regs *regs, const struct sample_field *field,
		     const struct record *rec, struct buffer *w);

static inline void json_regs_free(struct json_regs *regs)
{
	buffer_free(&regs->text);
}
