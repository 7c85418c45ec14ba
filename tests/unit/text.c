/* The --text view of lines that a live run cannot be made to give on demand. */
#include "lib/output/text.h"
#include "tests/unit/trace_case.h"

static void check(struct text_view *view, const char *line, struct bytes payload,
		  const struct trace_format *format, const char *expected)
{
	AUTO_FREE char *json = case_json(line), *text = case_json(expected);
	AUTO_BUFFER struct buffer out = { 0 };

	text_view_line(view, bytes_of(json), payload, format, &out);
	CHECK_TEXT(unit_text(&out), text);
}

static void check_line(struct text_view *view, const char *line, const char *expected)
{
	check(view, line, (struct bytes){ 0 }, NULL, expected);
}

static void check_alone(bool colour, const char *line, const char *expected)
{
	struct text_view *view = text_view_new(colour, 0);

	check_line(view, line, expected);
	text_view_free(view);
}

#define SAMPLE "{'type':'PERF_RECORD_SAMPLE','misc':'PERF_RECORD_MISC_USER','event':'a:b',"

static void test_columns(void)
{
	struct text_view *view = text_view_new(false, 8);

	check_line(view,
		   SAMPLE "'sample':{'pid':7,'tid':7,'time':'1500000999','cpu':1,'period':'1',"
			  "'raw':{'common_pid':7,'fd':3,'ret':'-2'},'names':{'ret':'ENOENT'}}}",
		   "     1.500000 [001]       7  a:b       fd=3 ret=ENOENT");
	check_line(
		view,
		"{'type':'PERF_RECORD_COMM','misc_flags':['PERF_RECORD_MISC_COMM_EXEC'],"
		"'event':'dummy','record':{'pid':7,'tid':8,'comm':'a b'},"
		"'sample':{'pid':7,'tid':8},"
		"'tags':{'run':'1'}}",
		"                          8  COMM      comm='a b' tgid=7 COMM_EXEC tags={run=1}");
	check_line(view, "{'type':'PERF_RECORD_LOST','record':{'lost':'5'},'sample':{}}",
		   "                             LOST      lost=5");
	check_line(view,
		   "{'type':'PERF2JSON_START','record':{'events':[{'name':'a:b','attr':{}}]}}",
		   "# START events=[a:b]");
	text_view_free(view);
}

static void test_values(void)
{
	check_alone(false,
		    SAMPLE "'sample':{'ip':'0x0000000000401010','symbol':{'name':'f','offset':'16',"
			   "'dso':'/x'},'callchain':['PERF_CONTEXT_USER','0x0000000000401010',"
			   "'0x0000000000402000'],'frames':[{'name':'f'},{'name':null}]}}",
		    "a:b    ip=f+0x10 dso=/x callchain=f < 0x402000");
	check_alone(false, SAMPLE "'sample':{'data':[1,255]},'error':'too short'}",
		    "a:b    data=01ff error='too short'");
	check_alone(false, SAMPLE "'sample':{'raw':{'s':'\\u001b[2J\\u009b\\u007f\\n','e':''}}}",
		    "a:b    s='\\x1b[2J\\xc2\\x9b\\x7f\\n' e=''");
	check_alone(true, SAMPLE "'sample':{'raw':{'n':1}}}",
		    "\033[1ma:b\033[0m    \033[2mn=\033[0m1");
}

static void test_dump(void)
{
	AUTO_TRACE_FORMAT struct trace_format *format = case_format(
		"a:b", FIELD("u16 n", 0, 2, 0) FIELD("__data_loc char[] path", 4, 4, 0), "x86_64");
	struct text_view *view = text_view_new(false, 0);

	check(view, SAMPLE "'sample':{'raw':{'n':1,'path':'/etc/motd'},'names':{'n':'ONE'}}}",
	      PAYLOAD("\1\0\0\0\x08\0\x0a\0/etc/motd\0\7"), format,
	      "a:b    n=ONE path=/etc/motd\n"
	      "       0  01 00                    n     1  ONE\n"
	      "       2  00 00                    (unused)\n"
	      "       4  08 00 0a 00              path  -> 10 bytes at 8\n"
	      "       8  2f 65 74 63 2f 6d 6f 74  path  /etc/motd\n"
	      "      16  64 00\n"
	      "      18  07                       (unused)\n");
	check(view, SAMPLE "'sample':{'data':[]}}", PAYLOAD("no\033format"), NULL,
	      "a:b\n"
	      "       0  6e 6f 1b 66 6f 72 6d 61  no.forma\n"
	      "       8  74                       t\n");
	text_view_free(view);
}

int main(void)
{
	test_columns();
	test_values();
	test_dump();
	return 0;
}
