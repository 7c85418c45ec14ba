#include "lib/base/shared.h"

#include <signal.h>
#include <sys/mman.h>

#include "lib/base/mem.h"

/* At one page fault, Linux maps this much of a cached file. */
#define FAULT_AROUND (64 << 10)

static size_t page_size;
static volatile sig_atomic_t has_lost_pages;

struct shared *shared_new(size_t size)
{
	struct shared *shared = mem_resize(NULL, sizeof(*shared) + size);

	*shared = (struct shared){ (u8 *)(shared + 1), .users = 1 };
	return shared;
}

/* Puts zeros where a page is missing, so that the load which faulted can be made again. */
static void on_bus_error(int number, siginfo_t *info, void *context)
{
	u8 *page = (u8 *)info->si_addr - (uintptr_t)info->si_addr % page_size;

	(void)context;
	has_lost_pages = true;
	if (info->si_code != BUS_ADRERR ||
	    mmap(page, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
		    page) {
		signal(number, SIG_DFL);
		raise(number);
	}
}

/* A fault whose signal is blocked would kill the process. */
static void catch_bus_errors(void)
{
	struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };

	page_size = sysconf(_SC_PAGESIZE);
	sigaddset(&action.sa_mask, SIGBUS);
	sigaction(SIGBUS, &action, NULL);
	sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL);
}

struct shared *shared_map(int fd, u64 offset, size_t size)
{
	u8 *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, (off_t)offset);

	if (data == MAP_FAILED)
		return NULL;
	if (!page_size)
		catch_bus_errors();
	madvise(data, size, MADV_SEQUENTIAL);

	/*
	 * The processor ignores a prefetch from a page that is not mapped yet. MAP_POPULATE would
	 * cost more than these faults, since it looks up every page again.
	 */
	for (size_t at = 0; at < size; at += FAULT_AROUND)
		(void)*(volatile const u8 *)(data + at);
	return mem_dup(&(struct shared){ data, 1, size }, sizeof(struct shared));
}

bool shared_has_lost_pages(void)
{
	return has_lost_pages;
}

void shared_put(struct shared *shared)
{
	if (!shared || --shared->users)
		return;
	if (shared->mapped_size)
		munmap(shared->data, shared->mapped_size);
	free(shared);
}
