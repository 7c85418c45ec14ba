/* The --text view of records that a live run cannot be made to give on demand. */
#include "lib/output/text/value.h"
#include "lib/record/frame.h"
#include "tests/unit/sink_case.h"
#include "tests/unit/trace_case.h"

#define PAIR(low, high) ((u32)(low) | (u64)(high) << 32)

/* Expected text has ' for ". */
static void check_text(const char *text, const char *expected)
{
	AUTO_FREE char *wanted = case_json(expected);

	CHECK_TEXT(text, wanted);
}

static void decode(struct sink_case *c, const struct source *source, u32 type, u16 misc,
		   const u64 *words, size_t size)
{
	static u64 wire[16];

	memcpy(wire, &(struct record_header){ type, misc, 8 + size }, 8);
	memcpy(wire + 1, words, size);
	sink_case_decode(c, source, (const u8 *)wire);
}

#define DECODE(c, source, type, misc, ...) \
	decode(c, source, type, misc, (u64[]){ __VA_ARGS__ }, sizeof((u64[]){ __VA_ARGS__ }))

static void test_columns(void)
{
	AUTO_TRACE_FORMAT struct trace_format *format =
		case_format("syscalls:sys_exit_x",
			    FIELD("u16 common_pid", 0, 2, 0) FIELD("u16 fd", 2, 2, 0)
				    FIELD("long ret", 4, 8, 1),
			    "x86_64");
	AUTO_JSON json_t *events = json_pack("{s[{ss s{}}]}", "events", "name", "a:b", "attr");
	AUTO_SINK_CASE struct sink_case c = { .options = { .text = true, .names = true } };
	struct source *tracepoint = sink_case_tracepoint(&c, format);
	struct source *dummy = catalog_add(
		&c.catalog, "dummy",
		&(struct attr){ .sample_type = PERF_SAMPLE_TID, .flags = ATTR_SAMPLE_ID_ALL });
	struct source *bare = catalog_add(&c.catalog, "eighteen", &(struct attr){ 0 });
	AUTO_VALUES struct values start = { 0 };

	tracepoint->attr.sample_type |=
		PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
	tracepoint->asked = asked_attr_of(&tracepoint->attr);
	sink_case_begin(&c, NULL);
	DECODE(&c, tracepoint, PERF_RECORD_SAMPLE, 2, PAIR(7, 7), 1500000999, 1, 1,
	       PAIR(12, 0x30007), -2);
	check_text(sink_case_print(&c), "     1.500000 [001]       7  a:b       fd=3 ret=ENOENT");
	DECODE(&c, dummy, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, PAIR(7, 8), 0x622061,
	       PAIR(7, 8));
	check_text(sink_case_print(&c),
		   "                          8  COMM      comm='a b' tgid=7 COMM_EXEC");
	DECODE(&c, bare, PERF_RECORD_LOST, 0, 0, 5);
	check_text(sink_case_print(&c), "                             LOST      id=0 lost=5");
	values_json(&start, NULL, events);
	c.sink->ops->note(c.sink, &(struct note){ "START", .members = start.items });
	check_text(sink_case_text(&c), "# START events=[a:b]");
}

static void test_frames(void)
{
	const struct frame named = { .name = "f", .dso = "/x", .offset = 16 },
			   unnamed = { .address = 0x402000 };
	AUTO_JSON json_t *tags = json_pack("{ss}", "run", "1");
	AUTO_SINK_CASE struct sink_case c = { .options = { .text = true, .tags = tags } };
	struct source *source = catalog_add(
		&c.catalog, "a:b",
		&(struct attr){ .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN });

	sink_case_begin(&c, NULL);
	DECODE(&c, source, PERF_RECORD_SAMPLE, 2, 0x401010, 3, PERF_CONTEXT_USER, 0x401010,
	       0x402000);
	check_text(sink_case_print(&c),
		   "a:b    ip=0x401010 callchain=0x401010 < 0x402000 tags={run=1}");
	c.rec.symbol = &named;
	c.rec.frames = (const struct frame *[]){ &named, &unnamed };
	c.rec.frame_count = 2;
	c.rec.shown |= SAMPLE_SYMBOL | SAMPLE_FRAMES;
	check_text(sink_case_print(&c),
		   "a:b    ip=f+0x10 dso=/x callchain=f < 0x402000 tags={run=1}");
}

static void check_payload(const char *body, int raw, struct bytes payload, const char *expected)
{
	AUTO_TRACE_FORMAT struct trace_format *format =
		body ? case_format("a:b", body, "x86_64") : NULL;
	AUTO_SINK_CASE struct sink_case c = { .options = {
						      .text = true, .names = true, .raw = raw } };

	sink_case_tracepoint(&c, format);
	sink_case_begin(&c, NULL);
	check_text(sink_case_payload(&c, payload), expected);
}

static void test_values(void)
{
	AUTO_BUFFER struct buffer out = { 0 };
	struct textw colour = { &out, true };

	check_payload(
		FIELD("u32 n", 0, 4, 0), RAW_FIELDS, PAYLOAD("\1\xff"),
		"a:b    data=01ff error='field \\'n\\' ends at byte 4, but the payload has 2'");
	check_payload(FIELD("char s[8]", 0, 8, 0) FIELD("char e[1]", 8, 1, 0), RAW_FIELDS,
		      PAYLOAD("\033[2J\xc2\x9b\x7f\n\0"),
		      "a:b    s='\\x1b[2J\\xc2\\x9b\\x7f\\n' e=''");
	check_payload(FIELD("char s[2]", 0, 2, 0), RAW_FIELDS, PAYLOAD("a\xff"),
		      "a:b    s=a\xef\xbf\xbd s_hex=61ff");

	/* Only the pointer is an address, though the text reads like one. */
	check_payload(FIELD("void * p", 0, 8, 0) FIELD("char s[18]", 8, 18, 0), RAW_FIELDS,
		      PAYLOAD("\xff\0\0\0\0\0\0\0"
			      "0x00000000000000ff"),
		      "a:b    p=0xff s=0x00000000000000ff");
	text_write_member(&colour, &(struct value){ VALUE_UNSIGNED, .key = "n", .number = 1 }, 0);
	CHECK_TEXT(unit_text(&out), " \033[2mn=\033[0m1");
}

static void test_dump(void)
{
	check_payload(FIELD("u16 n", 0, 2, 0) FIELD("__data_loc char[] path", 4, 4, 0)
			      PRINT("\"%s\", __print_symbolic(REC->n, { 1, \"ONE\" })"),
		      RAW_BOTH, PAYLOAD("\1\0\0\0\x08\0\x0a\0/etc/motd\0\7"),
		      "a:b    n=ONE path=/etc/motd\n"
		      "       0  01 00                    n     1  ONE\n"
		      "       2  00 00                    (unused)\n"
		      "       4  08 00 0a 00              path  -> 10 bytes at 8\n"
		      "       8  2f 65 74 63 2f 6d 6f 74  path  /etc/motd\n"
		      "      16  64 00\n"
		      "      18  07                       (unused)\n");
	check_payload(NULL, RAW_BYTES, PAYLOAD("no\033format"),
		      "a:b\n"
		      "       0  6e 6f 1b 66 6f 72 6d 61  no.forma\n"
		      "       8  74                       t\n");
}

int main(void)
{
	test_columns();
	test_frames();
	test_values();
	test_dump();
	return 0;
}
