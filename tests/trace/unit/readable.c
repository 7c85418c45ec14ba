/* Readable forms, from "print fmt" and from the built-in tables. */
#include "lib/trace/readable.h"

#include <sys/syscall.h>

#include "lib/trace/syscall_names.h"
#include "tests/unit/sink_case.h"
#include "tests/unit/trace_case.h"

static const char *find_symbol(void *context, u64 address, u64 *offset)
{
	(void)context;
	*offset = address - 0x100;
	return address >= 0x100 ? "function" : NULL;
}

static void check(const char *event, const char *machine, const char *body, struct bytes payload,
		  const char *expected)
{
	AUTO_TRACE_FORMAT struct trace_format *format = case_format(event, body, machine);
	AUTO_SINK_CASE struct sink_case c = { .options.names = true,
					      .catalog.arch = arch_find(machine) };
	AUTO_FREE char *json = case_json(expected);
	AUTO_FREE u8 *copy = mem_dup(payload.data, payload.size);

	sink_case_tracepoint(&c, format);
	sink_case_begin(&c, &(struct kernel_lookup){ find_symbol });

	AUTO_FREE char *names = sink_case_object(
		sink_case_payload(&c, (struct bytes){ copy, payload.size }), "names");

	CHECK_TEXT(names, json);
	for (size_t size = 0; size < payload.size; size++)
		sink_case_payload(&c, (struct bytes){ copy, size });
}

/* The name that @print gives to the field x, of type int, when it holds @value; y holds 1. */
static void check_int(const char *print, s32 value, const char *name)
{
	AUTO_FREE char *quoted = case_json(print);
	AUTO_FREE char *body =
		mem_printf(FIELD("int x", 0, 4, 1) FIELD("u32 y", 4, 4, 0) PRINT("%s"), quoted);
	AUTO_FREE char *expected = name ? mem_printf("{'x':'%s'}", name) : mem_strdup("{}");
	s32 payload[] = { value, 1 };

	check("test:event", "x86_64", body, (struct bytes){ (u8 *)payload, sizeof(payload) },
	      expected);
}

static void test_tables(void)
{
	const char *symbolic = "'%s', __print_symbolic(REC->x, { 1, 'A' }, { AN_ENUM, 'B' }, "
			       "{ -(2), 'C' }, { sizeof(struct s), 'D' }, { 0, ((void *)0) })";
	const char *flags = "'%s', __print_flags(REC->x, '|', { 1 | 2, 'BOTH' }, { 1, 'A' }, "
			    "{ (( gfp_t)(1UL << 1)), 'B' }, { 1 << 31, 'TOP' })";

	check_int(symbolic, 1, "A");
	check_int(symbolic, -2, "C");
	check_int(symbolic, 0, "0x0");
	check_int(flags, 3, "BOTH");
	check_int(flags, 0x12, "B|0x10");
	check_int(flags, INT32_MIN + 1, "A|TOP");
	check_int(flags, 0, NULL);
	check_int("'%s', __print_flags(REC->x, ',', { 0, 'NONE' }, { 1, 'A' })", 0, "NONE");
	check_int("'%s', __print_flags(REC->x, ',', { 0, 'NONE' }, { 1, 'A' })", 1, "A");
	check_int("'%s', __print_symbolic(REC->x, { AN_ENUM, 'A' })", 0, NULL);
	check_int("'%s', __print_symbolic(REC->x + REC->y, { 1, 'A' })", 0, NULL);
	check_int("'%s/%s', __print_symbolic(REC->x >> 8, { 1, 'HI' }), "
		  "__print_symbolic((u8)REC->x, { 2, 'LO' })",
		  0x102, "HI LO");
	check_int("'%s', __print_symbolic(REC->y ? REC->x : 0, { 5, 'A' })", 5, "A");
	check_int("'%s', REC->y == 1 ? __print_symbolic(REC->x, { 5, 'A' }) : 'B'", 5, "A");
	check_int("'%s', __print_symbolic(__builtin_constant_p(REC->x) ? 0 : __fswab16(REC->x), "
		  "{ 0x800, 'IP' })",
		  8, "IP");
}

static void test_choices(void)
{
	const char *state = "'%s%s', REC->x & (4 - 1) ? __print_flags(REC->x & 3, '|', { 1, 'S' }) "
			    ": 'R', REC->x & 4 ? '+' : ''";

	check_int(state, 1, "S");
	check_int(state, 0, "R");
	check_int(state, 4, "R+");
	check_int("'%s', REC->x ? ' write' : ' read'", 1, "write");
	check_int("'%s', REC->x & 1 ? 'yes' : 'no'", 1, NULL);
	check_int("'%s%s', REC->x & 1 ? 'r' : '-', REC->x & 2 ? 'w' : '-'", 2, "-w");
}

static void test_constants(void)
{
	static const struct {
		const char *key;
		s32 value;
	} cases[] = {
		{ "1 + 2 * 3 - 8 / 4 % 3", 5 },
		{ "1 | 6 & 3 ^ 8", 11 },
		{ "~0U >> 28", 15 },
		{ "-16 >> 2", -4 },
		{ "010 + 0x10", 24 },
		{ "(unsigned char)0x1ff", 255 },
		{ "(s8)255", -1 },
		{ "-1 < 1U", 0 },
		{ "-1 < 1", 1 },
		{ "!5 || 2 && 3", 1 },
		{ "0 ? 1 : 2 >= 2 ? 7 : 3", 7 },
		{ "1ULL << 40 >> 38", 4 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *print =
			mem_printf("'%%s', __print_symbolic(REC->x, { %s, 'A' })", cases[i].key);

		check_int(print, cases[i].value, "A");
	}
}

static void test_nonsense(void)
{
	AUTO_FREE char *deep = mem_alloc(100000);

	check_int("'%s %s', ({ int a = 1, b; f(')'); }), REC->x ? 'on' : 'off'", 0, "off");
	check_int("'%s', __print_symbolic(REC->x, { 1 / 0, 'A' }, { 1 << 99, 'B' })", 0, NULL);
	check_int("'%s %s %", 0, NULL);
	check_int("'%s', __print_flags(", 0, NULL);
	check_int("", 0, NULL);
	check_int(memset(deep, '(', 99999), 0, NULL);
}

static void check_notation(const char *conversion, struct bytes value, const char *name)
{
	AUTO_FREE char *body =
		mem_printf(FIELD("u8 x[]", 0, 0, 0) PRINT("\"%%%s\", REC->x"), conversion);
	AUTO_FREE char *expected = name ? mem_printf("{'x':'%s'}", name) : mem_strdup("{}");

	check("test:event", "x86_64", body, value, expected);
}

#define LOOPBACK6 "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1"
#define COUNTING "\0\1\2\3\4\5\6\7\x08\x09\x0a\x0b\x0c\x0d\x0e\xff"

static void test_notations(void)
{
	check_notation("pI4", PAYLOAD("\x7f\0\0\1"), "127.0.0.1");
	check_notation("pI4h", PAYLOAD("\1\0\0\x7f"), "127.0.0.1");
	check_notation("pI6c", PAYLOAD(LOOPBACK6), "::1");
	check_notation("pISpc", PAYLOAD("\2\0\x1f\x90\x0a\0\0\1"), "10.0.0.1:8080");
	check_notation("pISpc", PAYLOAD("\x0a\0\0\x50\0\0\0\0" LOOPBACK6), "[::1]:80");
	check_notation("pISc", PAYLOAD("\x0a\0\0\x50\0\0\0\0" LOOPBACK6), "::1");
	check_notation("pISpc", PAYLOAD(LOOPBACK6), NULL);
	check_notation("pM", PAYLOAD(COUNTING), "00:01:02:03:04:05");
	check_notation("pU", PAYLOAD(COUNTING), "00010203-0405-0607-0809-0a0b0c0d0eff");
	check_notation("pUl", PAYLOAD(COUNTING), "03020100-0504-0706-0809-0a0b0c0d0eff");
	check_notation("s", PAYLOAD("sda\0x"), "sda");
}

static void test_symbols(void)
{
	const char *body = FIELD("void * a", 0, 8, 0) FIELD("long b", 0, 8, 1)
		FIELD("void * c", 0, 8, 0) PRINT("\"%pS %ps %p\", REC->a, (void *)REC->b, REC->c");

	check("test:event", "x86_64", body, PAYLOAD("\x1c\1\0\0\0\0\0\0"),
	      "{'a':'function+0x1c','b':'function'}");
	check("test:event", "x86_64", body, PAYLOAD("\0\0\0\0\0\0\0\0"), "{}");
}

static void check_exit(const char *machine, s64 id, s64 result, const char *expected)
{
	s64 payload[] = { id, result };

	check("raw_syscalls:sys_exit", machine,
	      FIELD("long id", 0, 8, 1) FIELD("long ret", 8, 8, 1),
	      (struct bytes){ (u8 *)payload, sizeof(payload) }, expected);
}

static void check_open(const char *machine, u64 flags, const char *expected)
{
	const u64 payload[] = { 0, flags };

	check("syscalls:sys_enter_open", machine,
	      FIELD("const char * filename", 0, 8, 0) FIELD("int flags", 8, 8, 0),
	      (struct bytes){ (const u8 *)payload, sizeof(payload) }, expected);
}

static void test_syscalls(void)
{
	AUTO_STRINGS struct strings host = { 0 };

	check_exit("x86_64", 257, -2, "{'id':'openat','ret':'ENOENT'}");
	check_exit("aarch64", 56, 3, "{'id':'openat'}");
	check_exit("x86_64", 462, -512, "{'id':'mseal','ret':'ERESTARTSYS'}");
	check_exit("x86_64", 400, -5000, "{}");
	check_exit("x86_64", -1, 0, "{}");
	check_exit("armv7l", 5, -1, "{'ret':'EPERM'}");

	check_open("x86_64", 0, "{'flags':'O_RDONLY'}");
	check_open("x86_64", 0101, "{'flags':'O_WRONLY|O_CREAT'}");
	check_open("x86_64", 0x40410002, "{'flags':'O_RDWR|O_TMPFILE|0x40000000'}");
	check_open("aarch64", 040000, "{'flags':'O_RDONLY|O_DIRECTORY'}");
	check_open("mips", 0101, "{}");

	syscall_names_load(arch_host(), &host);
	if (host.count) {
		CHECK_TEXT(host.items[SYS_read], "read");
		CHECK_TEXT(host.items[SYS_perf_event_open], "perf_event_open");
		CHECK_TEXT(host.items[SYS_statx], "statx");
	}
}

int main(void)
{
	test_tables();
	test_choices();
	test_constants();
	test_nonsense();
	test_notations();
	test_symbols();
	test_syscalls();
	return 0;
}
