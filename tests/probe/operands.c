/* USDT probes whose arguments the compiler leaves in each kind of place. */
#include <sys/sdt.h>

/* Only probes reach these functions from outside, so they need no header. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#define PROBED __attribute__((noinline, weak))

struct pair {
	int first, second;
};

long global = -5;
struct pair pair = { 6, -7 };
int table[4] = { 10, 20, 30, 40 };
__thread int own = 9;

PROBED void in_registers(signed char a, unsigned char b, short c, unsigned int d, long e, char *f)
{
	STAP_PROBE6(operands, registers, a, b, c, d, e, f);
}

PROBED void in_memory(const struct pair *through)
{
	volatile long local = 8;

	STAP_PROBE5(operands, memory, global, pair.second, through->first, through->second, local);
}

/* Some compilers leave these where a probe cannot fetch them. */
PROBED void out_of_reach(const int *row, long column)
{
	STAP_PROBE3(operands, hard, row[column], own, column);
}

int main(void)
{
	char text[] = "text";
	struct pair local = { 1, -2 };

	STAP_PROBE3(operands, constants, -1, 4000000000U, 1LL << 40);
	in_registers(-1, 255, -3, 4000000000U, -5, text);
	in_memory(&local);
	out_of_reach(table, 2);
	return 0;
}
