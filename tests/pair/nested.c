/* A stand-in for PostgreSQL's two static probes. A slow query runs a quick one inside itself. */
#include <sys/sdt.h>
#include <unistd.h>

static void run_query(const char *text, const char *inner, unsigned int microseconds)
{
	DTRACE_PROBE1(postgresql, query__start, text);
	if (inner)
		run_query(inner, NULL, 0);
	usleep(microseconds);
	DTRACE_PROBE1(postgresql, query__done, text);
}

int main(int argc, char **argv)
{
	char slow[] = "SELECT slow()", quick[] = "SELECT 1";

	(void)argv;
	for (;;) {
		run_query(slow, quick, 20000);
		if (argc == 1)
			return 0;
	}
}
