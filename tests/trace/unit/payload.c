/* Every shape of field, from a format file to JSON. */
#include "tests/unit/sink_case.h"
#include "tests/unit/trace_case.h"

struct setting {
	const char *event, *machine, *problem;
	bool int64_string;
};

/* However short the payload is cut, the result is JSON and nothing beyond it is read. */
static void check_truncations(struct sink_case *c, struct bytes payload)
{
	for (size_t size = 0; size < payload.size; size++) {
		AUTO_JSON json_t *raw = sink_case_member(
			sink_case_payload(c, (struct bytes){ payload.data, size }), "raw");

		CHECK(json_is_object(raw));
	}
}

/* Whether a payload fits does not depend on how it is printed. */
static void check_as_bytes(const struct trace_format *format, struct bytes payload,
			   const char *problem)
{
	AUTO_SINK_CASE struct sink_case c = { .options.raw = RAW_BYTES };

	sink_case_tracepoint(&c, format);
	sink_case_begin(&c, NULL);
	CHECK(!strstr(sink_case_payload(&c, payload), "\"raw\""));
	CHECK_TEXT(c.rec.error ?: "", problem);
}

static void check(const char *body, struct bytes payload, const char *expected,
		  struct setting setting)
{
	AUTO_TRACE_FORMAT struct trace_format *format =
		case_format(setting.event ?: "test:event", body, setting.machine ?: "x86_64");
	AUTO_SINK_CASE struct sink_case c = { .options.int64 = setting.int64_string
								       ? INT64_STRING
								       : INT64_NUMBER };
	AUTO_FREE char *json = case_json(expected);
	AUTO_FREE u8 *copy = mem_dup(payload.data, payload.size);

	payload.data = copy;
	sink_case_tracepoint(&c, format);
	sink_case_begin(&c, NULL);

	AUTO_FREE char *raw = sink_case_object(sink_case_payload(&c, payload), "raw");

	CHECK_TEXT(raw, json);
	CHECK_TEXT(c.rec.error ?: "", setting.problem ?: "");
	check_as_bytes(format, payload, setting.problem ?: "");
	check_truncations(&c, payload);
}

#define EXPECT(body, payload, expected, ...) \
	check(body, PAYLOAD(payload), expected, (struct setting){ __VA_ARGS__ })

#define ONES "\xff\xff\xff\xff\xff\xff\xff\xff"

/* clang-format off */
static void test_integers(void)
{
	const char *all = FIELD("u8 a", 0, 1, 0) FIELD("s8 b", 0, 1, 1) FIELD("u16 c", 0, 2, 0)
			  FIELD("short d", 0, 2, 1) FIELD("dev_t e", 0, 4, 0)
			  FIELD("enum x f", 0, 4, 1) FIELD("u64 g", 0, 8, 0) FIELD("long h", 0, 8, 1);

	EXPECT(all, ONES, "{'a':255,'b':-1,'c':65535,'d':-1,'e':4294967295,'f':-1,"
			  "'g':18446744073709551615,'h':-1}");
	EXPECT(all, ONES, "{'a':255,'b':-1,'c':65535,'d':-1,'e':4294967295,'f':-1,"
			  "'g':'18446744073709551615','h':'-1'}", .int64_string = true);
	EXPECT(FIELD("bool a", 0, 1, 0) FIELD("bool b", 1, 1, 1) FIELD("char c", 2, 1, 0)
	       FIELD("char d", 2, 1, 1), "\0\2\xfe", "{'a':false,'b':true,'c':254,'d':-2}");
	EXPECT(FIELD("int a_name_that_is_longer_than_the_room_for_keys", 0, 4, 1), ONES,
	       "{'a_name_that_is_longer_than_the_room_for_keys':-1}");
	EXPECT("", "", "{}");
}

static void test_syscall_arguments(void)
{
	const char *all = FIELD("int dfd", 0, 8, 0) FIELD("const clockid_t c", 8, 8, 0)
			  FIELD("unsigned int u", 8, 8, 0) FIELD("umode_t m", 8, 8, 0)
			  FIELD("off_t o", 8, 8, 0) FIELD("loff_t l", 8, 8, 0)
			  FIELD("size_t s", 0, 8, 0) FIELD("cap_user_data_t p", 0, 8, 0);

	EXPECT(all, "\x9c\xff\xff\xff\0\0\0\0\x9c\xff\xff\xff\xff\xff\xff\xff",
	       "{'dfd':-100,'c':-100,'u':4294967196,'m':65436,'o':'-100','l':'-100',"
	       "'s':'4294967196','p':'0x00000000ffffff9c'}",
	       .event = "syscalls:sys_enter_x", .int64_string = true);
}

static void test_addresses(void)
{
	EXPECT(FIELD("const char * a", 0, 8, 0) FIELD("unsigned long b", 0, 8, 0)
	       FIELD("u64 c", 0, 8, 0) FIELD("void *d", 0, 4, 0) FIELD("void * e[2]", 0, 8, 0)
	       PRINT("\"%d%% %*s %lx %pS\", 1, 2, \"a,(\", REC->c, (void *)REC->b"),
	       "\1\0\0\0\0\0\0\0",
	       "{'a':'0x0000000000000001','b':'0x0000000000000001','c':1,'d':'0x0000000000000001',"
	       "'e':['0x0000000000000001']}");
}

static void test_text(void)
{
	EXPECT(FIELD("char a[4]", 0, 4, 0) FIELD("char b[2]", 4, 2, 1) FIELD("char c[]", 6, 0, 0),
	       "a\0xxbcrest\0stale", "{'a':'a','b':'bc','c':'rest'}");
	EXPECT(FIELD("__data_loc char[] a", 0, 4, 0) FIELD("__rel_loc char[] b", 4, 4, 0)
	       FIELD("__data_loc char[] empty", 8, 4, 0),
	       "\x0c\0\3\0" "\5\0\2\0" "\xff\xff\0\0" "hi\0", "{'a':'hi','b':'i','empty':''}");
	EXPECT(FIELD("char a[2]", 0, 2, 0), "\xff\n", "{'a':'\xef\xbf\xbd\\n','a_hex':'ff0a'}");
	EXPECT(FIELD("__data_loc char[][2] a", 0, 8, 1), "\x08\0\2\0\x0a\0\1\0" "x\0\xff",
	       "{'a':['x','\xef\xbf\xbd'],'a_hex':['78','ff']}");
}

static void test_bytes(void)
{
	EXPECT(FIELD("char a[2]", 0, 2, 0) FIELD("char b[2]", 0, 2, 0) FIELD("char c[2]", 0, 2, 0)
	       FIELD("__data_loc char[] d", 2, 4, 0) FIELD("char e[2]", 0, 2, 0)
	       PRINT("\"%pU %s\n%*phD %s %s\", REC->a, REC->e[0] ? __print_hex(REC->b, 2) : \"\", "
		     "2, REC->c, __print_dynamic_array(d, 1), REC->e"),
	       "A\0\0\0\2\0", "{'a':'4100','b':'4100','c':'4100','d':'4100','e':'A'}");
	EXPECT(FIELD("__u8 a[sizeof(struct x)]", 0, 2, 0) FIELD("uuid_t b", 0, 3, 0)
	       FIELD("struct x c", 0, 4, 0) FIELD("what_t d[N]", 0, 4, 0) FIELD("u16 e[2]", 0, 3, 0),
	       "\1\2\3\4", "{'a':'0102','b':'010203','c':'01020304','d':'01020304','e':'010203'}");
}

static void test_arrays(void)
{
	EXPECT(FIELD("u16 a[SOME[1] * 2]", 0, 4, 0) FIELD("s16 b[9]", 0, 4, 1)
	       FIELD("what_t c[2]", 0, 4, 0) FIELD("u32 d[]", 0, 0, 0),
	       "\1\0\xff\xff\7", "{'a':[1,65535],'b':[1,-1],'c':[1,65535],'d':[4294901761]}");
	EXPECT(FIELD("__data_loc u64[] a", 0, 4, 0), "\4\0\x08\0" ONES,
	       "{'a':['18446744073709551615']}", .int64_string = true);
	EXPECT(FIELD("__data_loc what_t[] a", 0, 4, 0) FIELD("what_t b", 4, 2, 0),
	       "\4\0\4\0\1\0\2\0", "{'a':[1,2],'b':1}");
	EXPECT(FIELD("__data_loc cpumask_t a", 0, 4, 0), "\4\0\2\0\x05\x80", "{'a':[0,2,15]}");
}

static void test_long_size(void)
{
	const char *bare = FIELD("unsigned long a[N]", 0, 8, 0);

	EXPECT(bare, "\1\0\0\0\0\0\0\0", "{'a':[1]}");
	EXPECT(bare, "\1\0\0\0\0\0\0\0", "{'a':[1,0]}", .machine = "armv7l");
	EXPECT(FIELD("unsigned long a[2]", 0, 8, 0), "\1\0\0\0\0\0\0\0", "{'a':[1,0]}");
	EXPECT(FIELD("unsigned long a[N]", 0, 8, 0) FIELD("size_t b", 0, 4, 0),
	       "\1\0\0\0\0\0\0\0", "{'a':[1,0],'b':1}", .int64_string = true);
}

static void test_unique_keys(void)
{
	EXPECT(FIELD("u8 a", 0, 1, 0) FIELD("u8 a", 0, 1, 0) FIELD("u8 a_2", 0, 1, 0), "\1",
	       "{'a':1,'a_3':1,'a_2':1}");
	EXPECT(FIELD("char a[1]", 0, 1, 0) FIELD("u8 a_hex", 0, 1, 0), "\xff",
	       "{'a':'\xef\xbf\xbd','a_hex_2':'ff','a_hex':255}");
}

static void test_misfits(void)
{
	EXPECT(FIELD("u8 a", 0, 1, 0) FIELD("u32 b", 1, 4, 0) FIELD("u8 c", 1, 1, 0), "\1\2",
	       "{'a':1,'c':2}", .problem = "field \"b\" ends at byte 5, but the payload has 2");
	EXPECT(FIELD("__data_loc char[] a", 0, 4, 0) FIELD("u8 b", 0, 1, 0), "\4\0\2\0x",
	       "{'b':4}", .problem = "field \"a\" points beyond the payload's 5 bytes");
}
/* clang-format on */

static void check_damaged(const char *text, const char *message)
{
	struct trace_format *format;
	AUTO_ERROR struct error *err = trace_format_parse("test", text, arch_host(), &format);

	CHECK(err && !format);
	CHECK_TEXT(err->message, message);
}

static void test_damaged_formats(void)
{
	check_damaged("", "damaged format file: it has no \"name:\" line");
	check_damaged("name: a\nID: x\n", "damaged format file: line 2: the ID is not a number");
	check_damaged("name: a\n\tfield:;\toffset:0;\tsize:4;\n",
		      "damaged format file: line 2: a field has no name");
	check_damaged("name: a\n\tfield:int a;\toffset:0;\tsi",
		      "damaged format file: line 2: field \"a\" has no valid offset and size");
}

int main(void)
{
	test_integers();
	test_syscall_arguments();
	test_addresses();
	test_text();
	test_bytes();
	test_arrays();
	test_long_size();
	test_unique_keys();
	test_misfits();
	test_damaged_formats();
	return 0;
}
