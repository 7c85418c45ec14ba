/* Holds the claims that tests/abi/unit/attr.c prints against the kernel's own header. */
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

static int failures;

static void expect(int holds, const char *name)
{
	if (!holds)
		failures += printf("%s differs from the kernel's header\n", name) > 0;
}

static int has_only_bits(const struct perf_event_attr *attr, size_t first, size_t width)
{
	for (size_t bit = 0; bit < 8 * sizeof(*attr); bit++)
		if ((((const unsigned char *)attr)[bit / 8] >> bit % 8 & 1) !=
		    (bit >= first && bit < first + width))
			return 0;
	return 1;
}

#define CONSTANT(name, value) expect((unsigned long long)(name) == (value), #name);

/* Counting down from zero sets every bit of a field, whatever its width. */
#define FIELD(name, first, width) \
	memset(&attr, 0, sizeof(attr)); \
	attr.name--; \
	expect(has_only_bits(&attr, first, width), #name);

int main(void)
{
	struct perf_event_attr attr = { .type = 1 };

	expect(has_only_bits(&attr, 0, 1), "the bit order");
#ifdef CLAIMS
#include CLAIMS
#endif
	return failures != 0;
}
