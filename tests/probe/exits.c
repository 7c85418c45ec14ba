/*
 * Functions that leave, or are entered, in awkward ways. Build it with -O2. `exits NAME N` calls
 * the function NAME with 0 to N - 1, and prints each result.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The guests' programs are built with -O1, which makes no tail calls. */
#pragma GCC optimize("O2", "optimize-sibling-calls")

#define APART __attribute__((noipa))

volatile long sink;

__attribute__((noipa, cold)) void complain(long n)
{
	sink = n;
}

APART long has_cold_part(long n)
{
	if (n % 3 == 1) {
		complain(n);
		return sink * 7;
	}
	return n + 1;
}

APART long has_table(long n)
{
	switch (n % 7) {
	case 0:
		return sink = 11;
	case 1:
		return sink + n;
	case 2:
		return sink * n;
	case 3:
		return sink - n;
	case 4:
		return sink ^ n;
	case 5:
		return sink | n;
	default:
		return n;
	}
}

/* Only the table leads to the .cold part. */
APART long has_cold_case(long n)
{
	switch (n % 6) {
	case 0:
		return sink = 11;
	case 1:
		return sink + n;
	case 2:
		return sink * n;
	case 3:
		complain(n);
		return sink - n;
	case 4:
		return sink ^ n;
	case 5:
		return sink | n;
	default:
		__builtin_unreachable();
	}
}

APART long last(long n)
{
	return n * 5;
}

APART long middle(long n)
{
	return n % 4 == 1 ? last(n + 100) : -n;
}

APART long has_tail_calls(long n)
{
	sink = middle(n) + last(n); /* these return for themselves */
	return n % 2 ? middle(n) : n;
}

long (*volatile pointer)(long) = last;

APART long jumps_through_pointer(long n)
{
	return pointer(n + 1);
}

APART long recurses(long n)
{
	long below = n ? recurses(n - 1) : 0;

	sink = below;
	return below + 1;
}

/* The loop's head is the first instruction. */
APART long loops(long n)
{
	do
		sink = n;
	while (--n > 0);
	return 0;
}

#ifdef __x86_64__
__asm__(".text; .type loops_then_jumps, @function; loops_then_jumps: dec %rdi; jg loops_then_jumps;"
	"jmp *%rsi; .size loops_then_jumps, . - loops_then_jumps");

/* No decoder can tell that the loop's jump is an instruction, since 0x06 is none. */
__asm__(".text; .type loops_with_data, @function; loops_with_data: dec %rdi; jg loops_with_data;"
	"ret; .byte 6; .size loops_with_data, . - loops_with_data");
#endif

APART long finds_next(long n)
{
	return n + !!dlsym(RTLD_NEXT, "puts");
}

APART void in_handler(int signal)
{
	sink = last(signal);
}

APART long takes_signal(long n)
{
	raise(SIGUSR1);
	return n;
}

int main(int argc, char **argv)
{
#define ROW(name) \
	{ \
#name, name \
	}
	static const struct {
		const char *name;
		long (*function)(long);
	} rows[] = { ROW(has_cold_part),  ROW(has_table),
		     ROW(has_tail_calls), ROW(jumps_through_pointer),
		     ROW(recurses),	  ROW(loops),
		     ROW(finds_next),	  ROW(takes_signal),
		     ROW(has_cold_case) };

#ifdef SIGNAL_STACK
	char stack[1 << 16]; /* lies above the frames of the functions that main() calls */

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
#endif
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = in_handler, .sa_flags = SA_ONSTACK },
		  NULL);
	for (size_t i = 0; argc == 3 && i < sizeof(rows) / sizeof(*rows); i++)
		for (long n = 0; !strcmp(argv[1], rows[i].name) && n < strtol(argv[2], NULL, 10);
		     n++)
			printf("%ld\n", rows[i].function(n));
	return 0;
}
