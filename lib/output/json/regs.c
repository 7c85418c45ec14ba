#include "lib/output/json/regs.h"

#include "lib/record/source.h"

static NOINLINE void make_text(struct json_regs *regs, const struct sample_field *field,
			       const struct record *rec)
{
	AUTO_VALUES struct values values = { 0 };
	u64 mask = rec->attr->sample_regs_user;

	*regs = (struct json_regs){ rec->sample.regs_user.abi, mask, regs->text };
	buffer_clear(&regs->text);
	sample_field_describe(field, rec, &values);
	json_write_members(&regs->text, &values, &(struct json_style){ 0 });

	const char *value = regs->text.start;

	for (size_t word = 0; word < rec->sample.regs_user.values.size / 8;
	     word++, mask &= mask - 1) {
		if (!(rec->source->asked.sample_regs_user & mask & -mask))
			continue;
		value = memmem(value + 1, regs->text.pos - (value + 1), "\"0x", 3);
		regs->slots[regs->count].word = word;
		regs->slots[regs->count++].place = value - regs->text.start;
	}
}

void json_regs_write(struct json_regs *regs, const struct sample_field *field,
		     const struct record *rec, struct buffer *w)
{
	const struct sample_regs *sampled = &rec->sample.regs_user;

	if (!regs->text.start || regs->abi != sampled->abi ||
	    regs->mask != rec->attr->sample_regs_user)
		make_text(regs, field, rec);
	buffer_add(w, regs->text.start, buffer_size(&regs->text));

	char *text = w->pos - buffer_size(&regs->text);

	/* put_address() ends with a comma, where the last value has a brace. */
	for (size_t i = 0; i < regs->count; i++) {
		char *end = put_address(text + regs->slots[i].place,
					load_u64(sampled->values.data + 8 * regs->slots[i].word));

		end[-1] = i + 1 < regs->count ? ',' : '}';
	}
}
