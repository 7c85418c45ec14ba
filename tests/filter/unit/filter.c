/* Filters against a format with a field of each kind: translations, refusals and warnings. */
#include "tests/unit/filter_case.h"

struct row {
	const char *filter, *cause, *fix;
};

/* What is written, and what the kernel gets if that differs. $PID is 7 and 9. */
static const char *const translations[][2] = {
	{ "flags & O_CREAT", "flags & 0x40" },
	{ "(flags & ( O_WRONLY | 2 )) || pid == $PID", "(flags & 0x3) || (pid == 7 || pid == 9)" },
	{ "state == D || state == \"S|D\"", "state == 2 || state == 3" },
	{ "state == R || state == R+", "state == 0 || state == 256" },
	{ "why == 'no room' || why == BUSY || why == -BUSY",
	  "why == 1 || why == -16 || why == -16" },
	{ "why == REL|SOFT", "why == 6" },
	{ "kind == LINK", "kind == 32" },
	{ "on == yes || on == false", "on == 1 || on == 0" },
	{ "name == \"O_CREAT\" && name != '$PID'" },
	{ "(site==vfs_read)||site != 'a.isra.0'",
	  "(site.function == vfs_read )||!(site.function == a.isra.0 )" },
	{ "(site.function == a)", "(site.function == a )" },
	{ "flags & 0100 && !( pid\t== 0x3 ) && site.function != O_CREAT" },
	{ "flags & O_CREAT or pid == 1" },
	{ "dfd == 3", "(!(dfd & 0xfffffffc) && dfd & 0x1 && dfd & 0x2)" },
	{ "dfd < 0", "(dfd & 0x80000000)" },
	{ "dfd > 3", "(!(dfd & 0x80000000) && dfd & 0x7ffffffc)" },
	{ "kind == -1 && pid == 0xffffffff", "kind == 65535 && pid == -1" },
	{ "flags & O_RDONLY || state & R", "!(flags & 0x3) || !(state & 0x3)" },
	{ "filename == '/a' || filename.ustring != '/b'",
	  "filename.ustring == '/a' || !(filename.ustring == '/b')" },
	{ "comm == 'perf2json-workload'", "comm == 'perf2json-workl'" },
	{ "comm ~ 'p[e]rf2json-worklo*'", "comm ~ 'p[e]rf2json-workl'" },
	{ "comm ~ '7z*' || comm ~ '*d' || comm ~ '[^a]'",
	  "comm ~ '\\7z*' || comm ~ '**d' || comm ~ '[!a]'" },
	{ "cpu == CPUS{0-2,5}", "((cpu >= 0 && cpu <= 2) || cpu == 5)" },
	{ "on == 256 || kind > -1", "common_pid & 0 || !(common_pid & 0)" },
	{ "site == '0x10' || cpu == (1)", "site == 16 || cpu == 1" },
};

static const struct row refusals[] = {
	{ "pid == -2 or pid == -13", "column 11, `or pid == -13`", "write ||" },
	{ "pid == 1 AND dfd == 2", "column 10", "write &&" },
	{ "pid == 1 & dfd == 2", "one &", "write &&" },
	{ "pid == 1 | dfd == 2", "one |", "write ||" },
	{ "not pid == 1", "not is no operator", "write !" },
	{ "pid = 1", "column 5", "write ==" },
	{ "pid === 1", "an = too many", "==" },
	{ "pid <> 1", "<>", "!=" },
	{ "name =~ \"a\"", "=~", "write ~" },
	{ "name !~ \"a\"", "!~", "!(FIELD ~ GLOB)" },
	{ "pid in (1, 2)", "no lists", "||" },
	{ "pid == 1, 2", "no lists", "||" },
	{ "pid == 1 || 2", "not with a value", "in each test" },
	{ "pid && dfd == 1", "a field alone", "write pid != 0" },
	{ "pid % 2 == 0", "arithmetic", "jq" },
	{ "(flags & 3) == 1", "& is a test by itself", "!(FIELD & BITS)" },
	{ "flags & 3 == 1", "& is a test by itself", "!(FIELD & BITS)" },
	{ "args[0] == 1", "element of an array", "sys_enter_NAME" },
	{ "args->pid == 1", "follow a pointer", "alone" },
	{ ".sample.raw.pid == 1", "column 1", "alone" },
	{ "pid == 1 &&", "at its end", "add one" },
	{ "pid ==", "at its end", "a number" },
	{ "(pid == 1) && (dfd == 2", "column 15", "pair" },
	{ "pid == 99) || (pid != 99", "column 10", "pair" },
	{ "name == \"\xc3\xa9\" x", "column 13, `x`", "FIELD OP VALUE" },
	{ "name == \"a\\\"b\\\"\"", "backslash", "inside" },
	{ "name == \xe2\x80\x9cls\xe2\x80\x9d", "curly", "straight" },
	{ "name == bash", "needs quotes", "write name == \"bash\"" },
	{ "filename == /dev/null", "needs quotes", "write filename == \"/dev/null\"" },
	{ "filename == 0", "never as an address", "jq" },
	{ "name > \"a\"", "name is text", "==, != or ~" },
	{ "pid ~ \"1*\"", "~ is for text", "==" },
	{ "pid == dfd", "one field with another", "select(.sample.raw | .pid == .dfd)" },
	{ "pid == 4k", "4k is not a number", "whole number" },
	{ "pid == 08", "08 is not a number", "octal" },
	{ "pid == 99999999999999999999", "is not a number", "64 bits" },
	{ "on == 256 && name == a", "needs quotes", "name == \"a\"" },
	{ "pid == INIT", "no names", "a number" },
	{ "pid == -ENOENT", "no names", "write -2 for -ENOENT" },
	{ "site == NULL", "no names", "a number" },
	{ "flags & O_WRONLY|O_CREATE", "no value named \"O_CREATE\"", "\"O_CREAT\"?" },
	{ "daddr == 127.0.0.1", "only with a number", "write daddr == 0x0100007f" },
	{ "daddr == 10.0.0.0/8", "no IP addresses", ".sample.names.daddr" },
	{ "daddr_v6 == \"::1\"", "with nothing", ".sample.names.daddr_v6" },
	{ "tid == 1", "not a field", "write common_pid" },
	{ "ret < 0", "not a field", "syscalls:sys_exit_openat" },
	{ "flags & O_CREAT && flag == 1", "column 20", "did you mean \"flags\"?" },
	{ "site.ustring == \"a\"", "only through a char *", "jq" },
	{ "pid.function == vfs_read", ".function is for an address", "FIELD.function" },
	{ "on == maybe", "no value named \"maybe\"", "such as no, yes" },
	{ "why & BUSY", "values, not flags", "write why == BUSY" },
	{ "daddr_v6 == 1", "only numbers of 1, 2, 4 or 8 bytes", "jq" },
	{ "list == 1", "list is not one", "jq" },
	{ "mask == 1", "set of CPUs", "mask & CPUS{" },
	{ "name ~ '[[:digit:]]'", "a class such as", "[0-9]" },
	{ "name ~ '[\\]]'", "inside [...]", "[0-9]" },
	{ "name ~ 'a\\'", "at its end", "outside [...]" },
	{ "cpu < CPUS{1}", "cannot take <", "&" },
};

static const struct row warnings[] = {
	{ "pid > 2147483647", "never true", "inside that range" },
	{ "on != 256", "from 0 to 255, so the test is always", "inside that range" },
	{ "kind < 0", "never true", "inside that range" },
	{ "kind & 0x10000", "none of the 16 bits", "a mask" },
	{ "comm ~ '*perf2json-workload'", "at most 15 bytes", "first 15" },
	{ "name == \"123456789\"", "name has at most 8", "first 8" },
	{ "comm == \"perf*\"", "not as a wildcard", "write comm ~ \"perf*\"" },
	{ "comm != \"perf*\"", "not as a wildcard", "write !(comm ~ \"perf*\")" },
	{ "comm ~ \"^perf\"", "regular expression", "without ^" },
	{ "cpu == 99999", "no CPU 99999", "below" },
	{ "dfd == 1 && dfd == 2", "`dfd == 1` and `dfd == 2` are never both", "||" },
	{ "(pid < -5) && (on == 1 && pid > 3)", "never both", "||" },
	{ "state == S && state != 1", "never both", "||" },
	{ "comm == \"a\" && comm == \"b\"", "never both", "||" },
};

static const char *const sound[] = {
	"filename.ustring ~ \"/dev/*\"",
	"dfd == 1 || dfd == 2",
	"dfd == 1 && on == 1 || dfd == 2",
	"dfd == 1 && (dfd == 2 || on == 1)",
	"dfd == 1 && !(dfd == 2) && !dfd == 3",
	"pid >= -5 && pid <= -5 && pid < 0 && pid != $PID",
	"dfd > 2 && flags & O_CREAT && flags & O_EXCL",
	"comm == \"perf2json-workl\" || comm ~ \"[a-z]erf2json-workl*\"",
	"name == \"a || b) \" && daddr == 0x0100007f",
	"cpu == 0 && cpu & CPUS{0-1} && mask & CPUS{3}",
	"site.function == vfs_read || site == vfs_write",
};

static void check_row(const struct row *row, struct error *found)
{
	AUTO_ERROR struct error *err = found;

	if (!err)
		FAIL("nothing is said of: %s", row->filter);
	if (!strstr(err->message, row->cause) || !strstr(err->hint, row->fix))
		FAIL("of: %s\n  said: %s\n  hint: %s", row->filter, err->message, err->hint);
}

int main(void)
{
	AUTO_TRACE_FORMAT struct trace_format *format = filter_case_format();

	for (size_t i = 0; i < ARRAY_SIZE(translations); i++) {
		AUTO_FREE char *text =
			case_kernel_text(translations[i][0], format, FILTER_REWRITE_ALL);

		CHECK_TEXT(text, translations[i][1] ?: translations[i][0]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
		check_row(&refusals[i], case_fault(refusals[i].filter, format)
						?: case_unportable(refusals[i].filter, format));
	for (size_t i = 0; i < ARRAY_SIZE(warnings); i++)
		check_row(&warnings[i], case_lint(warnings[i].filter, format));
	for (size_t i = 0; i < ARRAY_SIZE(sound); i++) {
		CHECK_OK(case_fault(sound[i], format));
		CHECK_OK(case_lint(sound[i], format));
	}

	AUTO_FREE char *exact = case_kernel_text("dfd < 0 && flags & O_CREAT && comm ~ '*a'",
						 format, FILTER_REWRITE_NAMES);
	AUTO_FREE char *joined = filter_join("a == ')'", "b.function != f");
	AUTO_FREE char *escaping = filter_join("a == 1", "a == 1) || (a != 1");
	AUTO_FREE char *deep = mem_printf("%3000spid == 1%3000s", "", "");

	CHECK_TEXT(exact, "dfd < 0 && flags & 0x40 && comm ~ '*a'");
	CHECK_TEXT(joined, "(a == ')') && (b.function != f )");
	CHECK_TEXT(escaping, "a == 1) || (a != 1");
	memset(deep, '(', 3000);
	memset(strchr(deep, '1') + 1, ')', 3000);
	check_row(&(struct row){ deep, "nest too deeply", "remove" }, case_fault(deep, format));
	return 0;
}
