/* The decoder on records built by hand, in the order that the kernel's source writes them. */
#include "lib/record/sample_fields.h"
#include "tests/unit/sink_case.h"

#define PAIR(low, high) ((u32)(low) | (u64)(high) << 32)
#define A(hex) "\"0x00000000000000" hex "\""

struct example {
	u64 kind; /* a sample bit, or a record type */
	u64 words[12];
	size_t count;
	const char *json;
};

/* clang-format off */
#define WORDS(...) { __VA_ARGS__ }, sizeof((u64[]){ __VA_ARGS__ }) / 8

static const struct example fields[] = {
	{ PERF_SAMPLE_IDENTIFIER, WORDS(1), "\"identifier\":1" },
	{ PERF_SAMPLE_IP, WORDS(~0ULL), "\"ip\":\"0xffffffffffffffff\"" },
	{ PERF_SAMPLE_TID, WORDS(PAIR(2, -1)), "\"pid\":2,\"tid\":-1" },
	{ PERF_SAMPLE_TIME, WORDS(~0ULL), "\"time\":18446744073709551615" },
	{ PERF_SAMPLE_ADDR, WORDS(5), "\"addr\":" A("05") },
	{ PERF_SAMPLE_ID, WORDS(6), "\"id\":6" },
	{ PERF_SAMPLE_STREAM_ID, WORDS(7), "\"stream_id\":7" },
	{ PERF_SAMPLE_CPU, WORDS(PAIR(8, 99)), "\"cpu\":8" },
	{ PERF_SAMPLE_PERIOD, WORDS(9), "\"period\":9" },
	{ PERF_SAMPLE_READ, WORDS(10, 11, 12), "\"read\":{\"value\":10,\"time_running\":11,\"lost\":12}" },
	{ PERF_SAMPLE_CALLCHAIN, WORDS(3, PERF_CONTEXT_USER, 0x13, 0x14),
	  "\"callchain\":[\"PERF_CONTEXT_USER\"," A("13") "," A("14") "]" },
	{ PERF_SAMPLE_RAW, WORDS(PAIR(4, 0xff030201)), "\"data\":[1,2,3,255]" },
	{ PERF_SAMPLE_BRANCH_STACK, WORDS(1, ~0ULL, 0x15, 0x16, 0x84400071, 17),
	  "\"branch_stack\":[{\"from\":" A("15") ",\"to\":" A("16") ",\"mispred\":true,"
	  "\"predicted\":false,\"in_tx\":false,\"abort\":false,\"cycles\":7,\"type\":\"CALL\","
	  "\"spec\":\"SPEC_NA\",\"new_type\":1,\"priv\":\"KERNEL\",\"counters\":17}],"
	  "\"branch_hw_idx\":-1" },
	{ PERF_SAMPLE_REGS_USER, WORDS(2, 0x18, 0x19, 0x1a),
	  "\"regs_user\":{\"abi\":\"PERF_SAMPLE_REGS_ABI_64\",\"regs\":{\"ax\":" A("18")
	  ",\"di\":" A("19") ",\"reg40\":" A("1a") "}}" },
	{ PERF_SAMPLE_STACK_USER, WORDS(8, 0x5a5a5a5a5aefcdab, 3),
	  "\"stack_user\":{\"size\":8,\"dyn_size\":3,\"hex\":\"abcdef\"}" },
	{ PERF_SAMPLE_WEIGHT, WORDS(20), "\"weight\":20" },
	{ PERF_SAMPLE_WEIGHT_STRUCT, WORDS(0x0003000200000001),
	  "\"weight_struct\":{\"var1_dw\":1,\"var2_w\":2,\"var3_w\":3}" },
	{ PERF_SAMPLE_DATA_SRC, WORDS(0x1a10000142 | BIT(46)),
	  "\"data_src\":{\"val\":70480681763138,\"mem_op\":[\"LOAD\"],\"mem_lvl\":[\"HIT\",\"L1\"],"
	  "\"mem_snoop\":[],\"mem_lock\":[],\"mem_dtlb\":[\"MISS\"],\"mem_lvl_num\":\"RAM\","
	  "\"mem_remote\":false,\"mem_snoopx\":[],\"mem_blk\":[],\"mem_hops\":0,\"mem_region\":1,"
	  "\"mem_region_name\":\"RSVD\"}" },
	{ PERF_SAMPLE_TRANSACTION, WORDS(21), "\"transaction\":21,\"transaction_flags\":[\"PERF_TXN_ELISION\",\"PERF_TXN_SYNC\",\"PERF_TXN_RETRY\"]" },
	{ PERF_SAMPLE_REGS_INTR, WORDS(0),
	  "\"regs_intr\":{\"abi\":\"PERF_SAMPLE_REGS_ABI_NONE\",\"regs\":{}}" },
	{ PERF_SAMPLE_PHYS_ADDR, WORDS(0x22), "\"phys_addr\":" A("22") },
	{ PERF_SAMPLE_CGROUP, WORDS(23), "\"cgroup\":23" },
	{ PERF_SAMPLE_DATA_PAGE_SIZE, WORDS(24), "\"data_page_size\":24" },
	{ PERF_SAMPLE_CODE_PAGE_SIZE, WORDS(25), "\"code_page_size\":25" },
	{ PERF_SAMPLE_AUX, WORDS(8, 0x26), "\"aux\":{\"size\":8,\"hex\":\"2600000000000000\"}" },
};

#define TASK "\"pid\":1,\"tid\":2"
#define RANGE TASK ",\"addr\":" A("03") ",\"len\":4,\"pgoff\":5"
#define LINEAGE "\"pid\":1,\"ppid\":2,\"tid\":3,\"ptid\":4,\"time\":5"

static const struct example bodies[] = {
	{ 1, WORDS(PAIR(1, 2), 3, 4, 5, 'f'), RANGE ",\"filename\":\"f\"" },
	{ 2, WORDS(1, 2), "\"id\":1,\"lost\":2" },
	{ 3, WORDS(PAIR(1, 2), 0xff), TASK ",\"comm\":\"\xef\xbf\xbd\",\"comm_hex\":\"ff\"" },
	{ 4, WORDS(PAIR(1, 2), PAIR(3, 4), 5), LINEAGE },
	{ 5, WORDS(1, 2, 3), "\"time\":1,\"id\":2,\"stream_id\":3" },
	{ 6, WORDS(1, 2, 3), "\"time\":1,\"id\":2,\"stream_id\":3" },
	{ 7, WORDS(PAIR(1, 2), PAIR(3, 4), 5), LINEAGE },
	{ 8, WORDS(PAIR(1, 2), 3, 4, 5), TASK ",\"value\":3,\"time_running\":4,\"lost\":5" },
	{ 10, WORDS(PAIR(1, 2), 3, 4, 5, PAIR(6, 7), 8, 9, PAIR(10, 11), 'f'),
	  RANGE ",\"maj\":6,\"min\":7,\"ino\":8,\"ino_generation\":9,\"prot\":10,\"flags\":11,"
	  "\"filename\":\"f\"" },
	{ 11, WORDS(1, 2, 3), "\"aux_offset\":1,\"aux_size\":2,\"flags\":3" },
	{ 12, WORDS(PAIR(1, 2)), TASK },
	{ 13, WORDS(1), "\"lost\":1" },
	{ 14, { 0 }, 0, "" },
	{ 15, WORDS(PAIR(1, 2)), "\"next_prev_pid\":1,\"next_prev_tid\":2" },
	{ 16, WORDS(PAIR(1, 2), 1, 3, 4),
	  TASK ",\"nr_namespaces\":1,\"namespaces\":[{\"name\":\"net\",\"dev\":3,\"inode\":4}]" },
	{ 17, WORDS(1, PAIR(2, 0x40003), 'k'),
	  "\"addr\":" A("01") ",\"len\":2,\"ksym_type\":3,\"flags\":4,\"name\":\"k\"" },
	{ 18, WORDS(PAIR(0x20001, 3), 0xab),
	  "\"type\":1,\"flags\":2,\"id\":3,\"tag\":\"ab00000000000000\"" },
	{ 19, WORDS(1, '/'), "\"id\":1,\"path\":\"/\"" },
	{ 20, WORDS(1, PAIR(0x20001, 0xccbbaa)),
	  "\"addr\":" A("01") ",\"old_len\":1,\"new_len\":2,\"bytes\":\"aabbcc\"" },
	{ 21, WORDS(1), "\"hw_id\":1" },
	{ 22, WORDS(1, 1, 2), "\"cookie\":" A("01") ",\"nr\":1,\"ips\":[" A("02") "]" },
	{ 63, WORDS(0x0201), "\"data\":[1,2,0,0,0,0,0,0]" },
};
/* clang-format on */

static const struct attr base_attr = {
	.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_LOST,
	.branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX | PERF_SAMPLE_BRANCH_COUNTERS,
	.sample_regs_user = BIT(0) | BIT(5) | BIT(40),
	.sample_regs_intr = 0xff,
	.flags = ATTR_SAMPLE_ID_ALL,
};

/* The line for the first @size bytes of @words, placed against a guard page. */
static char *decode(u32 type, u16 misc, u64 sample_type, u64 *words, size_t size, bool *clean)
{
	AUTO_SINK_CASE struct sink_case c = { 0 };
	struct source *source = catalog_add(&c.catalog, "e", &base_attr);

	source->attr.sample_type = source->asked.sample_type = sample_type;
	memcpy(words, &(struct record_header){ type, misc, size }, 8);
	sink_case_begin(&c, NULL);
	sink_case_decode(&c, source, unit_guarded(words, size));
	*clean = !c.rec.error;
	return mem_strdup(sink_case_print(&c));
}

/* Every truncation gives one line of strict JSON; a sample's must also say so. */
static void check_truncations(u32 type, u64 sample_type, u64 *words, size_t size)
{
	for (size_t cut = 8; cut < size; cut++) {
		bool clean;
		AUTO_FREE char *line = decode(type, 0, sample_type, words, cut, &clean);
		AUTO_JSON json_t *json =
			json_loads(line, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, NULL);

		CHECK(json_is_object(json_object_get(json, "sample")));
		CHECK(clean == !json_object_get(json, "error"));
		CHECK(!clean || type != PERF_RECORD_SAMPLE);
	}
}

static void check_sample(u64 sample_type)
{
	AUTO_FREE char *expected =
		mem_strdup("{\"type\":\"PERF_RECORD_SAMPLE\",\"misc\":"
			   "\"PERF_RECORD_MISC_KERNEL\",\"event\":\"e\",\"sample\":{");
	u64 words[64];
	size_t count = 1;
	bool clean;

	for (const struct example *field = fields; field < fields + ARRAY_SIZE(fields); field++) {
		if (!(sample_type & field->kind))
			continue;
		mem_append(&expected, "%s%s", count > 1 ? "," : "", field->json);
		memcpy(words + count, field->words, 8 * field->count);
		count += field->count;
	}
	mem_append(&expected, "}}");

	AUTO_FREE char *line = decode(PERF_RECORD_SAMPLE, 1, sample_type, words, 8 * count, &clean);

	CHECK_TEXT(line, expected);
	CHECK(clean);
	check_truncations(PERF_RECORD_SAMPLE, sample_type, words, 8 * count);

	words[count] = 0;

	AUTO_FREE char *longer =
		decode(PERF_RECORD_SAMPLE, 1, sample_type, words, 8 * count + 8, &clean);

	CHECK(!clean && strstr(longer, "\"error\":\"the sample is longer than"));
}

static void check_body(const struct example *body)
{
	static const u64 trailer[] = { PAIR(31, 32), 33, 34, 35, 36, 37 };
	AUTO_FREE char *expected = mem_printf(
		"\"record\":{%s},\"sample\":{\"identifier\":37,\"pid\":31,\"tid\":32,\"time\":33,"
		"\"id\":34,\"stream_id\":35,\"cpu\":36}}",
		body->json);
	size_t size = 8 * (1 + body->count) + sizeof(trailer);
	u64 words[32];
	bool clean;

	memcpy(mempcpy(words + 1, body->words, 8 * body->count), trailer, sizeof(trailer));

	AUTO_FREE char *line = decode(body->kind, 0, PERF_SAMPLE_KNOWN, words, size, &clean);

	CHECK_TEXT(strstr(line, "\"record\""), expected);
	CHECK(clean);
	check_truncations(body->kind, PERF_SAMPLE_KNOWN, words, size);
	check_truncations(body->kind, 0, words, size - sizeof(trailer));
}

static void test_misc_and_unknown(void)
{
	u64 words[] = { 0, PAIR(1, 2), 3, 4, 5, PAIR(2, 0xbbaa), 0, 0, PAIR(5, 2), 'f' };
	bool clean;
	AUTO_FREE char *mmap2 = decode(PERF_RECORD_MMAP2, 0x6102, 0, words, sizeof(words), &clean);
	AUTO_FREE char *unknown = decode(200, 7, 0, words, 8, &clean);

	CHECK(strstr(mmap2, "\"misc_flags\":[\"0x100\",\"PERF_RECORD_MISC_MMAP_DATA\","
			    "\"PERF_RECORD_MISC_MMAP_BUILD_ID\"]"));
	CHECK(strstr(mmap2, "\"pgoff\":5,\"build_id_size\":2,\"build_id\":\"aabb\",\"prot\":5"));
	CHECK_TEXT(unknown, "{\"type\":\"PERF_RECORD_200\",\"misc\":\"PERF_RECORD_MISC_7\","
			    "\"event\":\"e\",\"record\":{\"data\":[]},\"sample\":{}}");
}

static void check_error(u32 type, u64 sample_type, size_t size, const char *message)
{
	u64 words[4] = { 0 };
	bool clean;
	AUTO_FREE char *line = decode(type, 0, sample_type, words, size, &clean);
	AUTO_FREE char *ending = mem_printf("\"error\":\"%s\"}", message);

	CHECK_TEXT(strstr(line, "\"error\"") ?: line, ending);
}

static void test_each_error_names_its_cause(void)
{
	AUTO_SINK_CASE struct sink_case c = { 0 };

	check_error(PERF_RECORD_SAMPLE, PERF_SAMPLE_IP, 8,
		    "the sample is shorter than its sample_type needs");
	check_error(PERF_RECORD_SAMPLE, PERF_SAMPLE_IP | BIT(40), 16,
		    "sample_type has bits whose layout is unknown");
	check_error(PERF_RECORD_SWITCH, PERF_SAMPLE_TIME, 8,
		    "the record is shorter than its sample_id trailer");
	check_error(PERF_RECORD_EXIT, 0, 16, "the record is shorter than its type needs");

	sink_case_begin(&c, NULL);
	sink_case_decode(&c, NULL, (const u8 *)&(struct record_header){ PERF_RECORD_SAMPLE, 0, 8 });
	CHECK(strstr(sink_case_print(&c), "the record's id belongs to no known event"));
}

/* A count so large that its size in bytes wraps around. */
static void test_huge_counts(void)
{
	static const u64 bits[] = { PERF_SAMPLE_CALLCHAIN, PERF_SAMPLE_BRANCH_STACK,
				    PERF_SAMPLE_STACK_USER, PERF_SAMPLE_AUX };
	u64 words[] = { 0, BIT(61), 0, 0 };
	bool clean;

	for (size_t i = 0; i < ARRAY_SIZE(bits); i++) {
		free(decode(PERF_RECORD_SAMPLE, 0, bits[i], words, sizeof(words), &clean));
		CHECK(!clean);
	}
}

/* A leader's sample has branch counters if only a member asks for them. */
static void test_counters_of_a_member(void)
{
	const struct attr leader = { .sample_type = PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT };
	const struct attr member = { .branch_sample_type = PERF_SAMPLE_BRANCH_COUNTERS };
	const u64 words[] = { PAIR(PERF_RECORD_SAMPLE, 56 << 16), 1, 0x15, 0x16, 0, 17, 20 };
	AUTO_SINK_CASE struct sink_case c = { 0 };
	struct source *source = catalog_add(&c.catalog, "leader", &leader);

	source_join(source, catalog_add(&c.catalog, "member", &member));
	sink_case_begin(&c, NULL);
	sink_case_decode(&c, source, (const u8 *)words);
	CHECK(strstr(sink_case_print(&c), "\"counters\":17}],\"weight\":20}}"));
}

/* The JSON sink keeps the text of numbers that repeat, and must notice when they change. */
static void test_ops_agree_with_the_table(u64 origin, bool quoted)
{
	const struct attr attr = { .sample_type = PERF_SAMPLE_TRAILER | PERF_SAMPLE_IP };
	AUTO_SINK_CASE struct sink_case c = { .options.int64 =
						      quoted ? INT64_STRING : INT64_NUMBER };
	struct source *source = catalog_add(&c.catalog, "e", &attr);
	u64 words[8] = { PAIR(PERF_RECORD_SAMPLE, sizeof(words) << 16) }, seed = 1;

	sink_case_begin(&c, NULL);
	c.sink->style.origin = origin;
	for (int i = 0; i < 20000; i++) {
		AUTO_VALUES struct values values = { 0 };
		AUTO_BUFFER struct buffer expected = { 0 };
		u64 *word = &words[1 + unit_random(&seed) % 7];

		*word = (i % 3 ? *word : 0) + (unit_random(&seed) >> unit_random(&seed) % 64);
		sink_case_decode(&c, source, (const u8 *)words);
		sample_describe(&c.rec, "sample", ~0ULL, &values);
		json_write_members(&expected, &values, &c.sink->style);
		jsonw_end_line(&expected);
		CHECK_TEXT(strstr(sink_case_print(&c), "\"sample\""), unit_text(&expected));
	}
}

int main(void)
{
	test_counters_of_a_member();
	test_ops_agree_with_the_table(0, false);
	test_ops_agree_with_the_table(BIT(40), false);
	test_ops_agree_with_the_table(BIT(40), true);
	for (u64 bit = 1; bit & PERF_SAMPLE_KNOWN; bit <<= 1)
		check_sample(bit);
	check_sample(PERF_SAMPLE_KNOWN & ~PERF_SAMPLE_WEIGHT);
	check_sample(PERF_SAMPLE_KNOWN & ~PERF_SAMPLE_WEIGHT_STRUCT);
	for (size_t i = 0; i < ARRAY_SIZE(bodies); i++)
		check_body(&bodies[i]);
	test_misc_and_unknown();
	test_each_error_names_its_cause();
	test_huge_counts();
	return 0;
}
