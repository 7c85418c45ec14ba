/*
 * Things to probe and to watch. `marks N` goes round N times, and prints how often it was
 * traced.
 */
#define _SDT_HAS_SEMAPHORES 1

#include <stdio.h>
#include <stdlib.h>
#include <sys/sdt.h>

__attribute__((section(".probes"))) volatile unsigned short marks_guarded_semaphore,
	marks_twice_semaphore;

volatile long marks_word;
volatile short marks_short;
__thread int marks_local;

void counter_add(long amount) __asm__("_ZN5marks7Counter3addEl");

void counter_add(long amount)
{
	marks_word += amount;
}

int main(int argc, char **argv)
{
	long traced = 0;

	for (long i = 0, rounds = argc > 1 ? atol(argv[1]) : 0; i < rounds; i++) {
		if (marks_guarded_semaphore) {
			STAP_PROBE1(marks, guarded, i);
			traced++;
		}
		STAP_PROBE(marks, twice);
		counter_add(i);
		marks_short = (short)i;
		marks_local = (int)i;
		STAP_PROBE(marks, twice);
	}
	printf("%ld\n", traced);
	return 0;
}
