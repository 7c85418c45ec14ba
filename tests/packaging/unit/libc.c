/* What perf2json has in place of glibc's extensions gives the answers that glibc does. */
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "lib/base/pattern.h"
#include "lib/host/own_fds.h"
#include "lib/probe/function_copies.h"
#include "tests/unit/unit.h"

static void check_errnos(void)
{
	for (int code = 1; code < 512; code++)
		CHECK_TEXT(error_code_name(code), strerrorname_np(code) ?: "EUNKNOWN");
	CHECK(!error_code_find(0) && !error_code_find(-1) && !error_code_find(525));
	CHECK_TEXT(error_code_name(516), "ERESTART_RESTARTBLOCK");
}

static void check_braces(const char *pattern, const char *expected)
{
	AUTO_STRINGS struct strings globs = { 0 };

	pattern_expand(pattern, &globs);

	AUTO_FREE char *joined = strings_join(&globs, " ");

	CHECK_TEXT(joined, expected);
}

/* Random names, made of the pieces of compilers' suffixes. */
static void check_suffixes(void)
{
	static const char *const pieces[] = { ".isra", ".llvm", ".argelim", ".part",
					      ".0",    ".12",	".",	    "x" };
	u64 seed = 1;

	for (int round = 0; round < 20000; round++) {
		AUTO_FREE char *name = mem_strdup("f");
		size_t length = 0;

		for (int left = round % 7; left; left--)
			mem_append(&name, "%s", pieces[unit_random(&seed) % ARRAY_SIZE(pieces)]);
		while (name[length] &&
		       fnmatch("+(.@(isra|llvm).+([0-9])|.argelim)", name + length, FNM_EXTMATCH))
			length++;
		CHECK_EQUAL(function_name_length(name), length);
	}
}

static void check_closing(void)
{
	CHECK(dup2(STDERR_FILENO, 99) == 99 && dup2(99, 100) == 100 && dup2(99, 900) == 900);
	own_fds_close_from(100);
	CHECK(!close(99) && close(100) && close(900));
}

int main(void)
{
	check_errnos();
	check_braces("a,b", "a,b");
	check_braces("{,/usr}/{lib{64,},x}", "/lib64 /lib /x /usr/lib64 /usr/lib /usr/x");
	CHECK(pattern_matches("sys_{enter,exit}_read{,v}", "sys_exit_readv"));
	CHECK(!pattern_matches("sys_{enter,exit}_read{,v}", "sys_exit_readlink"));
	check_suffixes();
	check_closing();
	return 0;
}
