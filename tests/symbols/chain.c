/*
 * A known call chain for the unwinder: main, outer, middle, then what an
 * argument names, and at last hot. hot spins for a while, and takes one page
 * fault from 0x200000000000 up, so a test can pick that sample out.
 *
 * A comment of one word marks a line whose number the tests look up.
 */
#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAGE 65536

/* Each function stays whole, and does something after its call, so that it has a frame. */
#define KEPT __attribute__((noinline, used))
#define INLINED static inline __attribute__((always_inline))
#define AFTER_CALL() __asm__ volatile("" ::: "memory")

typedef void step(void);

step hot, in_thread, in_signal, through_library, through_generated, from_generated, realigned,
	large_frame, in_kernel, in_vdso, never_returns, last_call, innocent;
void middle(step *next);
void outer(step *next);
void recurse(void);

volatile long rounds, depth, counter;
char *volatile page = (char *)0x200000000000;

INLINED void innermost(void)
{
	*(volatile char *)page = 1; /* store */
}

INLINED void inner(void)
{
	innermost(); /* call_innermost */
	AFTER_CALL();
}

KEPT void hot(void)
{
	for (long i = rounds; i > 0; i--)
		counter++;
	inner(); /* call_inner */
	page += PAGE;
}

KEPT static void *thread_main(void *unused)
{
	hot();
	AFTER_CALL();
	return unused;
}

KEPT void in_thread(void)
{
	pthread_t thread;

	if (!pthread_create(&thread, NULL, thread_main, NULL))
		pthread_join(thread, NULL);
}

KEPT static void handler(int number)
{
	hot();
	counter = number;
}

KEPT void in_signal(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	AFTER_CALL();
}

KEPT void through_library(void)
{
	void *library = dlopen("./plugin.so", RTLD_NOW);

	((void (*)(step *))dlsym(library, "plugin_call"))(hot);
	dlclose(library);
	AFTER_CALL();
}

KEPT void from_generated(void)
{
	hot();
	AFTER_CALL();
}

/* The code sets up a frame pointer, calls its argument, and returns. */
KEPT void through_generated(void)
{
#ifdef __aarch64__
	const unsigned int text[] = { 0xa9be7bfd, 0x910003fd, 0xd63f0000, 0xa8c27bfd, 0xd65f03c0 };

	/* Nothing says how large that frame is, so this one must have a frame pointer too. */
	counter = (long)__builtin_frame_address(0);
#else
	const unsigned char text[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
#endif
	char *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code, text, sizeof(text));
	__builtin___clear_cache(code, code + sizeof(text));
	((void (*)(step *))code)(from_generated);
	AFTER_CALL();
}

/* gcc describes this frame with expressions. */
KEPT void realigned(void)
{
	_Alignas(64) volatile char aligned[64];
	volatile char *sized = alloca(64 + (counter & 1));

	aligned[0] = sized[0] = 1;
	hot();
	counter = aligned[0] + sized[0];
}

KEPT void large_frame(void)
{
	volatile unsigned char room[20000];

	for (size_t i = 0; i < sizeof(room); i += 512)
		room[i] = 1;
	hot();
	counter = room[0];
}

KEPT void recurse(void)
{
	if (depth-- > 0)
		recurse();
	else
		hot();
	AFTER_CALL();
}

/* In these two, the fault is taken by the kernel and by the vdso. */
KEPT void in_kernel(void)
{
	counter = !getcwd(page, PAGE);
	page += PAGE;
}

KEPT void in_vdso(void)
{
	clock_gettime(CLOCK_MONOTONIC_COARSE, (struct timespec *)page);
	page += PAGE;
}

KEPT __attribute__((noreturn)) void never_returns(void)
{
	hot();
	_exit(0);
}

/* Without optimisation, the return address of this call is the start of innocent. */
KEPT void last_call(void)
{
	never_returns(); /* call_last */
}

KEPT void innocent(void)
{
}

KEPT void middle(step *next)
{
	next(); /* call_next */
	AFTER_CALL();
}

INLINED void wrapper(step *next)
{
	middle(next); /* call_middle */
	AFTER_CALL();
}

KEPT void outer(step *next)
{
	wrapper(next); /* call_wrapper */
	AFTER_CALL();
}

static const struct {
	const char *name;
	step *run;
} steps[] = {
	{ "hot", hot },
	{ "thread", in_thread },
	{ "signal", in_signal },
	{ "library", through_library },
	{ "generated", through_generated },
	{ "realigned", realigned },
	{ "large", large_frame },
	{ "recurse", recurse },
	{ "kernel", in_kernel },
	{ "vdso", in_vdso },
	{ "noreturn", last_call },
};

/* A number sets how long hot spins, and one after a slash how deep recurse goes. */
int main(int argc, char **argv)
{
	if (mmap(page, (size_t)argc * PAGE, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		return 1;
	for (int i = 1; i < argc; i++) {
		if (argv[i][0] == '/')
			depth = atol(argv[i] + 1);
		else if (argv[i][0] <= '9')
			rounds = atol(argv[i]);
		for (size_t j = 0; j < sizeof(steps) / sizeof(*steps); j++)
			if (!strcmp(argv[i], steps[j].name))
				outer(steps[j].run); /* call_outer */
	}
	return 0;
}
