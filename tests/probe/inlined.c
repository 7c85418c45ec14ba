/* Inlined functions whose copies DWARF's one address does not count. Build it with -O2 -g. */
#define APART __attribute__((noinline))

volatile int sink, eleven = 11;

/* 4 calls, with x from 0 to 3. */
static inline void unrolled(int x)
{
	sink = x;
}

/* 11 calls, with x from 0 to 10. */
static inline void partly_unrolled(int x)
{
	sink = x;
	if (x & 1)
		sink = 7;
	sink++;
}

/* 11 calls. The copy is the head of its caller's loop, after the padding. */
static inline void in_loop(int x)
{
	sink += x;
}

/* 1 call. The copy starts with a loop of its own, after the padding. */
static inline void spins(void)
{
	do
		sink--;
	while (sink > 0);
}

/* 1 call. The loop is the first instruction of the caller. */
static inline void spins_at_once(void)
{
	do
		sink -= 2;
	while (sink > 0);
}

APART void report(int x)
{
	sink = x;
}

/* 11 calls. */
static inline void makes_call(int x)
{
	report(x + sink);
}

APART void four_times(void)
{
	for (int i = 0; i < 4; i++)
		unrolled(i);
}

APART void by_fours(int n)
{
#pragma GCC unroll 4
	for (int i = 0; i < n; i++)
		partly_unrolled(i);
}

APART void one_by_one(int n)
{
#pragma GCC unroll 1
	for (int i = 0; i < n; i++)
		in_loop(i);
#pragma GCC unroll 1
	for (int i = 0; i < n; i++)
		makes_call(i);
}

APART void count_down(void)
{
	sink = 5;
	spins();
	sink = 9;
}

APART void count_on(void)
{
	spins_at_once();
}

int main(void)
{
	four_times();
	by_fours(eleven);
	one_by_one(eleven);
	count_down();
	count_on();
	return 0;
}
