#include "lib/output/json/regs.h"

#include <assert.h>

#include "lib/record/source.h"

/* Writes the member as json_write_member() would, and notes where each register's value lies. */
static NOINLINE void make_text(struct json_regs *regs, const struct sample_field *field,
			       const struct record *rec)
{
	AUTO_VALUES struct values values = { 0 };
	const u64 sampled = rec->attr->sample_regs_user;
	u64 shown = sampled & rec->source->asked.sample_regs_user;
	struct buffer *text = &regs->text;

	*regs = (struct json_regs){ rec->sample.regs_user.abi, sampled, *text };
	sample_field_describe(field, rec, &values);
	buffer_clear(text);
	jsonw_name(text, field->key);
	jsonw_open(text, '{');
	json_write_member(text, value_member(values.items, "abi"), &(struct json_style){ 0 });
	buffer_literal(text, "\"regs\":{");

	const struct value *registers = value_member(values.items, "regs");

	value_for_each(reg, registers) {
		assert(shown);
		jsonw_name(text, reg->key);
		regs->slots[regs->count].word =
			__builtin_popcountll(sampled & ((shown & -shown) - 1));
		regs->slots[regs->count++].place = buffer_size(text) + strlen("\"0x");
		jsonw_address(text, 0);
		shown &= shown - 1;
	}
	jsonw_close(text, '}');
	jsonw_close(text, '}');
}

/* SIMD registers vary in number from sample to sample, so no text is kept for them. */
static NOINLINE void write_afresh(const struct sample_field *field, const struct record *rec,
				  struct buffer *w)
{
	AUTO_VALUES struct values values = { 0 };

	sample_field_describe(field, rec, &values);
	json_write_member(w, values.items, &(struct json_style){ 0 });
}

void json_regs_write(struct json_regs *regs, const struct sample_field *field,
		     const struct record *rec, struct buffer *w)
{
	const struct sample_regs *sampled = &rec->sample.regs_user;

	if (unlikely(sampled->simd.size)) {
		write_afresh(field, rec, w);
		return;
	}
	if (!regs->text.start || regs->abi != sampled->abi ||
	    regs->mask != rec->attr->sample_regs_user)
		make_text(regs, field, rec);
	buffer_add(w, regs->text.start, buffer_size(&regs->text));

	char *text = w->pos - buffer_size(&regs->text);
	const u8 *values = sampled->values.data;

	for (size_t i = 0, count = regs->count; i < count; i++)
		put_sixteen_hex(text + regs->slots[i].place,
				load_u64(values + 8 * regs->slots[i].word));
}
