/* Passes visit() pointers that are good, null, dangling, and half good. */
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

struct node {
	int number;
	unsigned int bit : 1;
	const struct node *next;
	long pair[2];
	char code[8];
};

__attribute__((noinline, weak)) void visit(const struct node *node);

void visit(const struct node *node)
{
	__asm__ volatile("" : : "g"(node) : "memory");
}

int main(int argc, char **argv)
{
	static const struct node last, first = { 7, 1, &last, { 1, 2 }, "ab" };
	size_t page = getpagesize();
	char *pages = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	/* This fails, after a kprobe has seen a length that is no address. */
	if (argc > 1)
		return !truncate(argv[1], 8);
	mprotect(pages + page, page, PROT_NONE);
	visit(&first);
	visit(&last);
	visit(NULL);
	visit((struct node *)(pages + page));
	visit((struct node *)(pages + page - offsetof(struct node, pair[1])));
	return 0;
}
