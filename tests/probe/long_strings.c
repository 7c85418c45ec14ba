/* Calls that have more text than the kernel has room for in a probe's payload. */
#include <string.h>
#include <sys/mount.h>

__attribute__((noinline, weak)) void take_three(const char *a, const char *b, const char *c);

void take_three(const char *a, const char *b, const char *c)
{
	/* The call fails, as the last argument is no address. Its start is what a kprobe sees. */
	mount(a, b, c, 0, (void *)1);
}

int main(void)
{
	static const size_t lengths[][3] = { { 5, 6, 7 }, { 3000, 3000, 3000 }, { 1, 2, 3 } };
	static char texts[3][3001];

	for (size_t call = 0; call < 3; call++) {
		memset(texts, 0, sizeof(texts));
		for (size_t i = 0; i < 3; i++)
			memset(texts[i], 'x', lengths[call][i]);
		take_three(texts[0], texts[1], texts[2]);
	}
	return 0;
}
