#include "lib/output/json/stencil.h"

#include "lib/record/sample_fields.h"

/* Every so many samples, the stencil takes on the values of the latest. */
#define RENEWAL_PERIOD 128

#define EIGHT_DIGITS 100000000ULL

void stencil_add_integer(struct stencil *stencil, const struct integer_place *place)
{
	const size_t offset = place->offset, width = place->width;

	/* Loading an aligned word is quicker, if that word has just been stored. */
	size_t word =
		min_u64(offset % 8 + width <= 8 ? offset - offset % 8 : offset, place->limit - 8);
	bool has_sign = place->kind == VALUE_SIGNED;

	*MEM_PUSH(stencil->integers, stencil->count) = (struct stencil_integer){
		.offset = word,
		.in_payload = place->in_payload,
		.mask = ~0ULL >> (64 - 8 * width) << 8 * (offset - word),
		.start = buffer_size(&stencil->text),
		.end = buffer_size(&stencil->text),
		.kind = place->kind,
		.shift = 8 * (offset - word),
		.sign = has_sign ? BIT(8 * width - 1) : 0,
	};
	buffer_literal(&stencil->text, ",");
}

bool stencil_find_on_wire(struct stencil *stencil, const struct record *rec)
{
	for (size_t i = 0; i < stencil->count; i++) {
		struct stencil_integer *integer = &stencil->integers[i];

		if (integer->in_payload)
			integer->wire_offset = rec->sample.raw.data - rec->wire + integer->offset;
		else
			integer->wire_offset = sample_wire_offset(rec->attr, integer->offset);
		if (!integer->wire_offset)
			return false;
	}
	return true;
}

static void round_time(struct stencil_integer *time, const struct json_style *style)
{
	u64 shown = time->word - style->origin;
	bool ends_in_eight_digits = time->word && shown >= EIGHT_DIGITS &&
				    shown < EIGHT_DIGITS * EIGHT_DIGITS * 100 &&
				    !style->int64_string;

	time->round_time = time->word - shown % EIGHT_DIGITS;
	time->round_span = ends_in_eight_digits ? EIGHT_DIGITS : 0;
}

/* A run may have thousands of events, each with its stencils, so none keeps room to grow. */
static void finish(struct stencil *stencil)
{
	stencil->room =
		buffer_size(&stencil->text) + stencil->count * PUT_NUMBER_MAX + STENCIL_BLOCK;
	stencil->integers =
		mem_resize(stencil->integers, stencil->count * sizeof(*stencil->integers));
	stencil->end = stencil->integers + stencil->count;
}

/* Makes the text show the values at @bases. The free room of @w serves as scratch. */
void stencil_renew(struct stencil *stencil, const u8 *const bases[2],
		   const struct json_style *style, struct buffer *w)
{
	struct buffer *text = &stencil->text;

	if (!stencil->room)
		finish(stencil);

	char *const start = buffer_reserve(w, stencil->room), *p = start;
	size_t done = 0;

	for (size_t i = 0; i < stencil->count; i++) {
		struct stencil_integer *integer = &stencil->integers[i];

		p = put_raw(p, text->start + done, integer->start - done);
		done = integer->end;
		integer->word = stencil_load(integer, bases);
		integer->start = p - start;
		p = stencil_put_integer(p, integer, integer->word, style);
		integer->end = p - start;
		if (integer->kind == VALUE_TIME)
			round_time(integer, style);
	}
	p = put_raw(p, text->start + done, buffer_size(text) - done);
	text->start = mem_resize(text->start, p - start + STENCIL_BLOCK);
	text->pos = text->end = put_raw(text->start, start, p - start);
	stencil->uses_left = RENEWAL_PERIOD;
}

void stencil_free(struct stencil *stencil)
{
	buffer_free(&stencil->text);
	free(stencil->integers);
}
