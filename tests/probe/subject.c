/*
 * Functions to probe, each called with values that the tests know. `subject` calls each once,
 * `subject handle N` calls handle() N times, and `subject descend N` recurses N deep.
 */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* This keeps a function whole, with its arguments where its caller put them. */
/* Only probes reach these functions from outside, so they need no header. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#define PROBED __attribute__((noinline, weak))
#define USE(value) __asm__ volatile("" : : "g"(value) : "memory")

enum colour {
	RED,
	GREEN = 5,
};

struct point {
	int x, y;
};

struct job {
	long id;
	const char *title;
	char code[8];
	struct point corners[2];
	unsigned int urgent : 1, level : 5;
	union {
		short weight;
		char grade;
	};
	struct job *next;
};

long subject_total = 77;

PROBED long handle(int id, const char *text)
{
	USE(text);
	return -2L * id;
}

PROBED const char *submit(struct job *job, enum colour colour, bool wait)
{
	USE(colour);
	USE(wait);
	return job->title;
}

/* Both architectures pass the last of these on the stack. */
PROBED void many(signed char a, unsigned short b, int c, long d, long e, long f, long g, long h,
		 int i, unsigned long j)
{
	USE(a + b + c + d + e + f + g + h + i + j);
}

PROBED void mixed(double ratio, struct point at, int after)
{
	USE((int)ratio + at.x + at.y + after);
}

PROBED void launch(char *const *words)
{
	USE(words);
}

PROBED long descend(long depth)
{
	long below = depth > 1 ? descend(depth - 1) : 0;

	USE(below);
	return below + 1;
}

static void call_each(void)
{
	char second[] = "second", first[] = "first", one[] = "one", empty[] = "", three[] = "three";
	char *words[] = { one, empty, three, NULL, first };
	struct job last = { .id = 2, .title = second };
	struct job job = { 1, first, "abc", { { 1, 2 }, { 3, -4 } }, 1, 21, { -300 }, &last };

	handle(-7, first);
	handle(1, NULL);
	handle(2, empty);
	submit(&job, GREEN, true);
	submit(&last, RED, false);
	many(-1, 65535, -3, 4, 5, 6, 7, 8, -9, 10);
	mixed(0.5, (struct point){ 11, -12 }, 13);
	launch(words);
}

int main(int argc, char **argv)
{
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	if (argc < 3)
		call_each();
	else if (!strcmp(argv[1], "descend"))
		descend(count);
	else
		for (int i = 0; i < count; i++)
			handle(i, argv[0]);
	return 0;
}
