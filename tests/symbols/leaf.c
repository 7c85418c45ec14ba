/* Takes 50 page faults in leaf(), which has no frame, under middle() and main(), which do. */
#include <stddef.h>
#include <sys/mman.h>

#define PAGES 50
#define PAGE_SIZE 65536

static inline __attribute__((always_inline)) void store(volatile char *at)
{
	*at = 1;
}

__attribute__((noinline)) void leaf(char *at)
{
	store(at);
}

__attribute__((noinline)) void middle(char *pages)
{
	for (int i = 0; i < PAGES; i++)
		leaf(pages + i * PAGE_SIZE);
	__asm__ volatile("");
}

int main(void)
{
	middle(mmap(NULL, PAGES * PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		    0));
	return 0;
}
