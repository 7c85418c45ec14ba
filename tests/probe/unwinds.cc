// Exceptions that pass through probed functions. Prints how many were caught.
#include <cstdio>
#include <cstdlib>

extern "C" __attribute__((noipa)) long may_throw(long n)
{
	if (n % 10 == 3)
		throw n;
	return 2 * n;
}

extern "C" __attribute__((noipa)) long catches(long n)
{
	try {
		return may_throw(n) + 1;
	} catch (long) {
		return -1;
	}
}

long (*volatile pointer)(long) = may_throw;

extern "C" __attribute__((noipa)) long jumps_through_pointer(long n)
{
	return pointer(n);
}

extern "C" __attribute__((noipa)) long tail_calls(long n)
{
	return may_throw(n + 1);
}

long (*volatile in_turn[])(long) = { tail_calls, may_throw };

static int compare(const void *left, const void *)
{
	return (int)may_throw(*(const long *)left);
}

// One instruction calls tail_calls(), whose callee throws, and then calls that callee itself.
static int call_in_turn()
{
	static volatile long n;

	for (n = 0; n < 8; n = n + 1) {
		try {
			in_turn[n % 2](n == 3 ? 30 : n);
		} catch (long) {
		}
	}
	return 0;
}

int main(int argc, char **)
{
	int caught = 0;

	if (argc > 1)
		return call_in_turn();
	for (long n = 0; n < 20; n++) {
		long pair[] = { n, n };

		caught += catches(n) < 0;
		try {
			std::qsort(pair, 2, sizeof(*pair), compare);
		} catch (long) {
			caught++;
		}
	}
	std::printf("%d\n", caught);
}
