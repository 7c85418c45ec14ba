/* A stencil must print what the plain writer does, whatever came before. */
#include "lib/output/json/stencil.h"

#include "lib/base/utf8.h"
#include "lib/record/sample_fields.h"
#include "lib/trace/field.h"
#include "tests/unit/unit.h"

/* Enough samples for a stencil to be renewed with each of the numbers. */
#define SAMPLES 4000

static const u64 numbers[] = { 0,	   0,
			       0,	   7,
			       7,	   7,
			       0x80,	   0x80,
			       0x80,	   0xffff,
			       ~0ULL,	   ~0ULL,
			       ~0ULL,	   99999999,
			       100000000,  100000001,
			       100000001,  199999999,
			       200000000,  150000000,
			       0,	   1ULL << 31,
			       1ULL << 63, 1ULL << 63,
			       1ULL << 63, (1ULL << 63) + 1,
			       7 };

static u64 number_at(const struct integer_place *place, const struct sample *sample)
{
	const u8 *from = place->in_payload ? sample->raw.data : (const u8 *)sample;
	u64 number = 0;

	memcpy(&number, from + place->offset, place->width);
	return field_extend(number, place->width, place->kind == VALUE_SIGNED);
}

/* Prints an array of @place, of the payload's first byte, which may share its word, and of @place.
 */
static void test_place(struct integer_place place, const struct json_style *style)
{
	const size_t payload_size = place.in_payload ? place.limit : 8;
	const struct integer_place places[] = { place, { VALUE_UNSIGNED, true, 0, 1, 8 }, place };
	AUTO(stencil_free) struct stencil stencil = { 0 };
	AUTO_BUFFER struct buffer actual = { 0 };
	AUTO_BUFFER struct buffer expected = { 0 };

	CHECK_EQUAL(stencil_can_load(&place), place.limit >= 8);
	if (place.limit < 8)
		return;
	jsonw_open(&stencil.text, '[');
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		stencil_add_integer(&stencil, &places[i]);
	jsonw_close(&stencil.text, ']');

	/* No byte after the payload may be read. */
	u8 *payload = (u8 *)unit_guarded((u8[32]){ 0 }, payload_size);

	for (size_t i = 0; i < SAMPLES; i++) {
		struct sample sample;

		memset(&sample, (int)i, sizeof(sample));
		memset(payload, (int)(i / 7 % 2), payload_size);
		sample.raw.data = payload;
		memcpy((place.in_payload ? payload : (u8 *)&sample) + place.offset,
		       &numbers[i % 29 % ARRAY_SIZE(numbers)], place.width);
		stencil_write(&stencil, &sample, style, &actual);
		jsonw_open(&expected, '[');
		for (size_t k = 0; k < ARRAY_SIZE(places); k++)
			expected.pos =
				put_integer(buffer_reserve(&expected, PUT_NUMBER_MAX),
					    places[k].kind, number_at(&places[k], &sample), style);
		jsonw_close(&expected, ']');
	}
	CHECK_EQUAL(buffer_size(&actual), buffer_size(&expected));
	CHECK(!memcmp(actual.start, expected.start, buffer_size(&actual)));
}

static void test_plain_text(void)
{
	for (size_t size = 1; size < 20; size++) {
		for (size_t i = 0; i < 256 * size; i++) {
			u8 text[20], byte = i % 256;

			memset(text, '~', sizeof(text));
			text[i / 256] = byte;
			CHECK_EQUAL(utf8_is_plain((struct bytes){ unit_guarded(text, size), size }),
				    byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\');
		}
	}
}

int main(void)
{
	static const struct json_style styles[] = { { 0 }, { true }, { false, 50 } };

	for (size_t i = 0; i < ARRAY_SIZE(styles); i++) {
		for (u32 offset = 0; offset < 18; offset++)
			for (u8 width = 1; width <= 8; width *= 2)
				for (int has_sign = 0; has_sign < 2; has_sign++)
					test_place((struct integer_place){ has_sign ? VALUE_SIGNED
										    : VALUE_U64,
									   true, offset, width,
									   offset + width },
						   &styles[i]);
		for (const struct sample_field *field = sample_fields; field->key; field++)
			if (!field->describe)
				test_place((struct integer_place){ field->kind, false,
								   field->offset,
								   sample_field_width(field),
								   sizeof(struct sample) },
					   &styles[i]);
	}
	test_plain_text();
	return 0;
}
