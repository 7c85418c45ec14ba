/* Steps that fault, map and access memory, each at addresses of its own. */
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/workload/workload.h"

volatile uint64_t workload_global;

static char *map_at(uintptr_t address, size_t size, int protection, int fd)
{
	int flags = MAP_PRIVATE | MAP_NORESERVE | (fd < 0 ? MAP_ANONYMOUS : 0);
	char *start = mmap((void *)address, size, protection, flags, fd, 0);

	if (start != (char *)address)
		die("mapping memory at a fixed address");
	return start;
}

/* Pages that no thread has had before. Huge pages would make one fault serve many. */
static char *fresh_pages(long count)
{
	static atomic_ulong next = FRESH_BASE;
	size_t size = count * (size_t)getpagesize();
	char *start;

	if (!size)
		return NULL;
	start = map_at(atomic_fetch_add(&next, size), size, PROT_READ | PROT_WRITE, -1);
	madvise(start, size, MADV_NOHUGEPAGE);
	return start;
}

void step_touch(struct action *action)
{
	long count = action->number, page = getpagesize();
	volatile char *start = fresh_pages(count);

	for (long i = 0; i < count; i++)
		start[i * page] = 1;
}

void step_fill(struct action *action)
{
	long count = action->number, page = getpagesize();
	char *start = fresh_pages(count);
	int zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);

	for (long i = 0; i < count; i++)
		if (read(zero, start + i * page, 1) != 1)
			die("/dev/zero");
	close(zero);
}

/* Each mapping is the file's first page. The gaps keep them apart in any listing. */
static void map_self(atomic_ulong *next, long count, int protection)
{
	size_t page = getpagesize();
	int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		die("/proc/self/exe");
	for (long i = 0; i < count; i++)
		map_at(atomic_fetch_add(next, 2 * page), page, protection, fd);
	close(fd);
}

void step_map(struct action *action)
{
	static atomic_ulong next = MAP_CODE_BASE;

	map_self(&next, action->number, PROT_READ | PROT_EXEC);
}

void step_map_data(struct action *action)
{
	static atomic_ulong next = MAP_DATA_BASE;

	map_self(&next, action->number, PROT_READ);
}

void step_write(struct action *action)
{
	for (long i = 0, count = action->number; i < count; i++)
		workload_global = i;
}

static void map_word(void)
{
	map_at(WORD_ADDRESS, getpagesize(), PROT_READ | PROT_WRITE, -1);
}

/* Unlike workload_global, this word has an address that a bare attr can name. */
static volatile uint64_t *fixed_word(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, map_word);
	return (volatile uint64_t *)WORD_ADDRESS;
}

void step_poke(struct action *action)
{
	volatile uint64_t *word = fixed_word();

	for (long i = 0, count = action->number; i < count; i++)
		*word = i;
}

void step_peek(struct action *action)
{
	volatile uint64_t *word = fixed_word();

	for (long i = 0, count = action->number; i < count; i++)
		(void)*word;
}
