/* Actions that fault, map and access memory, each at addresses of its own. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workload/actions.h"

volatile uint64_t workload_global;

static bool map_at(uintptr_t address, size_t size, int protection, int fd)
{
	int flags = MAP_PRIVATE | MAP_NORESERVE | (fd < 0 ? MAP_ANONYMOUS : 0);
	void *start = mmap((void *)address, size, protection, flags, fd, 0);

	if (start != MAP_FAILED && start != (void *)address)
		errno = EEXIST;
	return start == (void *)address;
}

static bool cannot_map(struct workload *w)
{
	return workload_fail(w, "mmap at a fixed address");
}

/* Maps untouched pages, or returns null. Huge pages are off, so that each page faults once. */
static char *fresh_pages(long count)
{
	static atomic_ulong next = FRESH_BASE;
	size_t size;

	if (__builtin_mul_overflow(count, getpagesize(), &size)) {
		errno = ENOMEM;
		return NULL;
	}

	uintptr_t start = atomic_fetch_add(&next, size);

	if (size && !map_at(start, size, PROT_READ | PROT_WRITE, -1))
		return NULL;
	if (size)
		madvise((void *)start, size, MADV_NOHUGEPAGE);
	return (char *)start;
}

bool step_touch(struct workload *w, const struct action *action)
{
	long count = action->number, page = getpagesize();
	volatile char *start = fresh_pages(count);

	if (!start)
		return cannot_map(w);
	for (long i = 0; i < count; i++)
		start[i * page] = 1;
	return true;
}

bool step_fill(struct workload *w, const struct action *action)
{
	long count = action->number, page = getpagesize();
	char *start = fresh_pages(count);

	if (!start)
		return cannot_map(w);

	int zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	bool done = true;

	for (long i = 0; done && i < count; i++)
		done = read(zero, start + i * page, 1) == 1 || workload_fail(w, "/dev/zero");
	close(zero);
	return done;
}

/* Maps this program's first page @count times, with gaps so that the mappings stay separate. */
static bool map_self(struct workload *w, atomic_ulong *next, long count, int protection)
{
	size_t page = getpagesize();
	int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	bool done = true;

	if (fd < 0)
		return workload_fail(w, "/proc/self/exe");
	for (long i = 0; done && i < count; i++)
		done = map_at(atomic_fetch_add(next, 2 * page), page, protection, fd) ||
		       cannot_map(w);
	close(fd);
	return done;
}

bool step_map(struct workload *w, const struct action *action)
{
	static atomic_ulong next = MAP_CODE_BASE;

	return map_self(w, &next, action->number, PROT_READ | PROT_EXEC);
}

bool step_map_data(struct workload *w, const struct action *action)
{
	static atomic_ulong next = MAP_DATA_BASE;

	return map_self(w, &next, action->number, PROT_READ);
}

bool step_write(struct workload *w UNUSED, const struct action *action)
{
	for (long i = 0, count = action->number; i < count; i++)
		workload_global = i;
	return true;
}

/* Unlike workload_global, this word has an address that a bare attr can name. */
#define FIXED_WORD (*(volatile uint64_t *)WORD_ADDRESS)

static int word_errno;

static void map_word(void)
{
	if (!map_at(WORD_ADDRESS, getpagesize(), PROT_READ | PROT_WRITE, -1))
		word_errno = errno;
}

static bool have_word(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, map_word);
	errno = word_errno;
	return !word_errno;
}

bool workload_map_word(void)
{
	if (!have_word())
		return false;
	(&FIXED_WORD)[1] = 0;
	return true;
}

bool step_poke(struct workload *w, const struct action *action)
{
	if (!have_word())
		return cannot_map(w);
	for (long i = 0, count = action->number; i < count; i++)
		FIXED_WORD = i;
	return true;
}

bool step_peek(struct workload *w, const struct action *action)
{
	if (!have_word())
		return cannot_map(w);
	for (long i = 0, count = action->number; i < count; i++)
		(void)FIXED_WORD;
	return true;
}
