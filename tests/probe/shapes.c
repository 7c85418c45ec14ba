/* Functions whose parameters and results are not passed in the plainest way. */
#include <stdio.h>

/* Only probes reach these functions from outside, so they need no header. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#define PROBED __attribute__((noinline, weak))

struct table {
	int cells[3][4];
	char names[2][8];
};

struct large {
	long a, b, c;
};

struct __attribute__((packed)) packed {
	char a;
	long b;
};

struct __attribute__((aligned(32))) aligned {
	long a;
};

struct small {
	int x;
	short y;
};

static volatile long sink;

PROBED void take_table(const struct table *table)
{
	sink = table->cells[1][2];
}

PROBED struct large give_large(int a, int b)
{
	return (struct large){ a, b, 3 };
}

PROBED struct packed give_packed(int a, int b)
{
	return (struct packed){ (char)a, b };
}

PROBED void take_aligned(int a, int b, int c, int d, int e, int f, int g, struct aligned s)
{
	sink = a + b + c + d + e + f + g + s.a;
}

PROBED void take_small(struct small s)
{
	sink = s.x + s.y;
}

PROBED void swap(long a, long b)
{
	long first = a;

	a = b;
	b = first;
	sink = a;
	sink = b;
	printf("%ld\n", a);
}

int main(void)
{
	take_table(&(struct table){ { { 0, 1, 2, 3 }, { 10, 11, 12, 13 } }, { "one", "two" } });
	sink = give_large(1, 2).c + give_packed(1, 2).b;
	take_aligned(1, 2, 3, 4, 5, 6, 7, (struct aligned){ 11 });
	take_small((struct small){ -1, -2 });
	swap(1, 2);
	return 0;
}
