/*
 * Takes one page fault for each argument, in the code that the argument names.
 * The pages lie from 0x200000000000 up, so a test can pick these faults out.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifndef INNER
#define INNER stage_inner
#endif

#define PAGE 65536

typedef void toucher(volatile char *page);

/* The bounds of the section "template", from the linker. */
extern const char __start_template[], __stop_template[];

static void die(const char *what)
{
	perror(what);
	exit(1);
}

static char *fresh_page(void)
{
	static char *next = (char *)0x200000000000;
	char *page = mmap(next, PAGE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

	if (page == MAP_FAILED)
		die("mmap");
	next += PAGE;
	return page;
}

/* A build id need not cover the names of local symbols, so the code depends on this one. */
static void INNER(volatile char *page)
{
	*page = __func__[0];
}

toucher stage_exported;

void stage_exported(volatile char *page)
{
	*page = 1;
}

__attribute__((section("template"), used)) static void generated(volatile char *page)
{
	*page = 1;
}

static void run_plugin(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	if (!library)
		die(path);
	((toucher *)dlsym(library, "plugin_entry"))(fresh_page());
	dlclose(library);
}

static FILE *open_map(const char *mode)
{
	char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, mode);

	if (!map)
		die(path);
	return map;
}

/* The line for the last code that was generated. */
static char listing[8192];

static void list_generated(const char *mode)
{
	FILE *map = open_map(mode);

	fputs(listing, map);
	fclose(map);
}

/* Lists the code in the map, opened with @mode, unless that is null. */
static void run_generated(const char *name, const char *mode)
{
	size_t size = __stop_template - __start_template;
	char *code = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (code == MAP_FAILED)
		die("mmap");
	memcpy(code, __start_template, size);
	__builtin___clear_cache(code, code + size);
	snprintf(listing, sizeof(listing), "%lx %zx %s\n", (unsigned long)code, size, name);
	if (mode)
		list_generated(mode);
	((toucher *)code)(fresh_page());
}

static void await(const char *path)
{
	while (access(path, F_OK))
		usleep(2000);
}

static const char *after(const char *word, const char *prefix)
{
	return strncmp(word, prefix, strlen(prefix)) ? NULL : word + strlen(prefix);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		const char *word = argv[i], *rest;

		if (!strcmp(word, "static"))
			INNER(fresh_page());
		else if (!strcmp(word, "exported"))
			stage_exported(fresh_page());
		else if (!strcmp(word, "vdso"))
			time((time_t *)fresh_page());
		else if (!strcmp(word, "libc"))
			sigemptyset((sigset_t *)fresh_page());
		else if ((rest = after(word, "dlopen:")))
			run_plugin(rest);
		else if ((rest = after(word, "jit:")))
			run_generated(rest, "a");
		else if ((rest = after(word, "rewrite:")))
			run_generated(rest, "w");
		else if ((rest = after(word, "unlisted:")))
			run_generated(rest, NULL);

		/* These take no fault. */
		else if (!strcmp(word, "list"))
			list_generated("w");
		else if ((rest = after(word, "unlink:")))
			unlink(rest);
		else if ((rest = after(word, "ready:")))
			fclose(fopen(rest, "w"));
		else if ((rest = after(word, "await:")))
			await(rest);
		else if ((rest = after(word, "exec:")))
			return execv(rest, argv + i);
		else
			return 2;
	}
	return 0;
}
