/* The writer against printf and jansson, and the hash table against an array. */
#include "lib/base/idmap.h"
#include "lib/json/json_value.h"
#include "tests/unit/unit.h"

static void check_number(struct buffer *w, u64 value)
{
	char expected[80];

	snprintf(expected, sizeof(expected), "%llu,%lld,\"0x%016llx\"", value, (s64)value, value);
	jsonw_u64(w, value);
	jsonw_s64(w, (s64)value);
	jsonw_address(w, value);
	CHECK_TEXT(unit_text(w), expected);
}

static void test_numbers(void)
{
	AUTO_BUFFER struct buffer w = { 0 };
	u64 seed = 1, power = 1;

	for (int i = 0; i < 20; i++, power *= 10)
		for (u64 value = power - 1; value <= power + 1; value++)
			check_number(&w, value);
	for (u64 four = 0; four < 10000; four++)
		check_number(&w, four * 10001);
	for (int i = 0; i < 200000; i++)
		check_number(&w, unit_random(&seed) >> i % 64);
	check_number(&w, BIT(63));
	for (enum value_kind kind = VALUE_UNSIGNED; kind <= VALUE_S64; kind++)
		json_write_value(&w, &(struct value){ kind, .number = kind % 2 ? -4 : 3 },
				 &(struct json_style){ .int64_string = true });
	CHECK_TEXT(unit_text(&w), "3,-4,\"3\",\"-4\"");
}

static void write_comm(struct buffer *w, struct bytes text)
{
	json_write_member(w,
			  &(struct value){ VALUE_TEXT, .key = "comm", "comm_hex", .bytes = text },
			  &(struct json_style){ 0 });
}

static void check_recoverable(struct buffer *w, struct bytes text)
{
	jsonw_open(w, '{');
	write_comm(w, text);
	jsonw_end_line(w);

	AUTO_JSON json_t *line = json_loads(unit_text(w), JSON_ALLOW_NUL, NULL);
	json_t *comm = json_object_get(line, "comm");
	const char *hex = json_string_value(json_object_get(line, "comm_hex"));

	CHECK(json_is_string(comm));
	if (!hex) {
		CHECK_EQUAL(json_string_length(comm), text.size);
		CHECK(!memcmp(json_string_value(comm), text.data, text.size));
		return;
	}
	CHECK_EQUAL(strlen(hex), 2 * text.size);
	for (size_t i = 0; i < text.size; i++)
		CHECK_EQUAL(strtoul((char[]){ hex[2 * i], hex[2 * i + 1], 0 }, NULL, 16),
			    text.data[i]);
}

/* Property: any bytes give strict JSON from which they can be recovered. */
static void test_text(void)
{
	static const u8 edges[] = { 0,	  '\n', '"',  '\\', 'a',  0x7f, 0x80,
				    0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc2,
				    0xdf, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5 };
	AUTO_BUFFER struct buffer w = { 0 };
	u64 seed = 2;
	u8 text[16];

	for (int i = 0; i < 100000; i++) {
		size_t size = unit_random(&seed) % (i % 2 ? 5 : sizeof(text));

		for (size_t j = 0; j < size; j++) {
			u64 pick = unit_random(&seed);

			text[j] = i % 2 ? edges[pick % sizeof(edges)] : (u8)pick;
		}
		check_recoverable(&w, (struct bytes){ unit_guarded(text, size), size });
	}
	write_comm(&w, bytes_of("\xc3\xa9\x1b\xc2\x9b\xff"));
	CHECK_TEXT(unit_text(&w), "\"comm\":\"\xc3\xa9\\u001b\\u009b\xef\xbf\xbd\","
				  "\"comm_hex\":\"c3a91bc29bff\"");
}

static void test_idmap(void)
{
	struct idmap map = { 0 };
	void *model[300] = { 0 };
	u64 seed = 3;

	for (int i = 0; i < 100000; i++) {
		u64 key = unit_random(&seed) % ARRAY_SIZE(model);
		void *value = unit_random(&seed) % 2 ? &model[i % 7] : NULL;

		CHECK(idmap_get(&map, key) == model[key]);
		CHECK((value ? idmap_put(&map, key, value) : idmap_remove(&map, key)) ==
		      model[key]);
		model[key] = value;
	}
	idmap_clear(&map, NULL);
}

int main(void)
{
	test_numbers();
	test_text();
	test_idmap();
	return 0;
}
