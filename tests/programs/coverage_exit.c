/* The _exit() of the coverage build: it writes gcov's counts first. */
#include <stdlib.h>

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void __gcov_dump(void);
void coverage_exit(int status);

void coverage_exit(int status)
{
	__gcov_dump();
	_Exit(status);
}
