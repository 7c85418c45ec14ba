/* An op that caches text must print what the plain writer does, whatever came before. */
#include "lib/output/json/number_op.h"

#include "lib/base/utf8.h"
#include "lib/trace/payload.h"
#include "tests/unit/unit.h"

#define KEY "\"a_key_that_is_as_long_as_fits\":"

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

static void check_op(struct number_op *op, const void *from, enum value_kind kind, u64 number,
		     const struct json_style *style)
{
	char actual[NUMBER_OP_ROOM + 1], expected[NUMBER_OP_ROOM + 1];

	*put_number_op(actual, op, from, style) = '\0';
	*put_integer(put_literal(expected, KEY), kind, number, style) = '\0';
	CHECK_TEXT(actual, expected);
}

/* The field is the payload's last, and no byte after it may be read. */
static void test_payload(u32 offset, u8 width, bool has_sign, const struct json_style *style)
{
	struct trace_field field = { .offset = offset,
				     .size = width,
				     .width = width,
				     .has_sign = has_sign,
				     .place = FIELD_FIXED };
	struct trace_format format = { .fields = &field, .field_count = 1 };
	struct number_op op;

	CHECK_EQUAL(number_op_of_payload(&op, bytes_of(KEY), &format, &field), offset + width >= 8);
	for (size_t i = 0; offset + width >= 8 && i < ARRAY_SIZE(numbers); i++) {
		u8 bytes[32];

		memset(bytes, (int)i, sizeof(bytes));
		memcpy(bytes + offset, &numbers[i], width);
		check_op(&op, unit_guarded(bytes, offset + width), payload_number_kind(&field),
			 field_extend(numbers[i], width, has_sign), style);
	}
}

static void test_sample(const struct sample_field *field, const struct json_style *style)
{
	struct number_op op;
	struct sample sample;

	CHECK_EQUAL(number_op_of_sample(&op, bytes_of(KEY), field), !field->describe);
	for (size_t i = 0; !field->describe && i < ARRAY_SIZE(numbers); i++) {
		memset(&sample, (int)i, sizeof(sample));
		memcpy((u8 *)&sample + field->offset, &numbers[i], sample_field_width(field));
		check_op(&op, &sample, field->kind, sample_field_number(field, &sample), style);
	}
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
					test_payload(offset, width, has_sign, &styles[i]);
		for (const struct sample_field *field = sample_fields; field->key; field++)
			test_sample(field, &styles[i]);
	}
	test_plain_text();
	return 0;
}
