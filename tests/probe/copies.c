/* Functions that -O2 inlines, clones or splits. Each is called 11 times. */
#include <stdio.h>

volatile int sink;

int square(int x)
{
	sink = x;
	return x * x;
}

static int always_inlined(int x)
{
	return sink = x + 1;
}

static __attribute__((noinline)) int cloned(int x, int unused, int scale)
{
	(void)unused;
	return sink = x * scale;
}

int split(int x)
{
	if (x < 5)
		return 0;
	for (int i = 0; i < x; i++)
		fprintf(stderr, "%.0d%.0d%.0d%.0d", sink & 0, sink & 0, sink & 0, sink & 0);
	fflush(stderr);
	fflush(stdout);
	return fileno(stdin) + fileno(stderr);
}

int (*volatile square_pointer)(int) = square, (*volatile split_pointer)(int) = split;

int main(void)
{
	for (volatile int i = 0; i < 10; i++) {
		square(i);
		always_inlined(i);
		cloned(i, 0, 3);
		split(i);
	}
	square_pointer(10);
	always_inlined(10);
	cloned(10, 0, 3);
	split_pointer(10);
	return 0;
}
