#include "lib/probe/return_safety.h"

#include <string.h>

#include "lib/base/pattern.h"
#include "lib/elf/search_file.h"
#include "lib/probe/mapped.h"

/* How many of a program's libraries are read. */
#define LIBRARIES_MAX 256

static void note_go_bounds(const struct binary_symbol *symbol, void *context)
{
	struct go_code *go = context;

	if (!strcmp(symbol->name, "runtime.text"))
		go->start = symbol->address;
	else if (!strcmp(symbol->name, "runtime.etext"))
		go->end = symbol->address;
}

/* C code that is linked into a Go program lies outside the bounds, and runs on a fixed stack. */
struct go_code probe_go_code(const struct probe_sites *sites)
{
	static const char *const marks[] = { ".go.buildinfo", ".note.go.buildid", ".gopclntab" };
	struct go_code go = { 0 };
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		if (binary_section(sites->binary, marks[i], &header))
			go.end = ~0ULL;
	if (go.end)
		error_free(binary_symbols(sites->binary, sites->pid, note_go_bounds, &go));
	return go;
}

/*
 * setjmp() and its like save their return address and return through it again, when the kernel has
 * already forgotten the real address.
 */
static bool returns_twice(const struct probe_site *site)
{
	const char *name = site->name + strspn(site->name, "_");

	return pattern_matches("{,GI_{,_,__}}{setjmp,sigsetjmp,getcontext,swapcontext}{,@*}", name);
}

bool return_is_fatal(struct go_code go, const struct probe_site *site)
{
	return probe_is_go(go, site) || returns_twice(site);
}

char *return_harm_to_function(struct go_code go, const struct probe_site *site)
{
	if (probe_is_go(go, site))
		return mem_strdup("kills a Go program when its stack grows");
	if (returns_twice(site))
		return mem_printf("kills the program when %s returns a second time", site->name);
	if (pattern_matches("dl{open,mopen,sym,vsym}{,@*}", site->name + strspn(site->name, "_")))
		return mem_printf(
			"hides the caller from %s, which breaks RTLD_NEXT and the run path",
			site->name);
	return NULL;
}

struct evidence {
	bool is_program;
	bool probe_is_in_library; /* so a program that is executed later may hit the probe */
	const char *harm;	  /* a format, for the file's path */
};

#define THROWS "aborts the program if an exception or panic passes, and %s has C++ or Rust code"
#define SWITCHES "can kill a program that changes stacks, as %s does"

#define LOADS "could abort C++ code that is not known yet, and %s loads code with dlopen()"
#define EXECUTES "could abort a C++ program that is not known yet, and %s can start programs"

static bool starts_programs(const char *function)
{
	return pattern_matches("{{,f}exec[lv]{,e,p,pe,eat},posix_spawn{,p},system,popen}",
			       function);
}

static void note_evidence(const struct binary_symbol *symbol, void *context)
{
	static const struct {
		const char *name, *harm;
		bool is_in_libc; /* so only a use of it counts, or a static program's copy */
	} marks[] = {
		{ "__gxx_personality_v0", THROWS },
		{ "__cxa_throw", THROWS },
		{ "rust_eh_personality", THROWS },
		{ "_Unwind_RaiseException", THROWS, true },
		{ "sigaltstack", SWITCHES, true },
		{ "makecontext", SWITCHES, true },
		{ "swapcontext", SWITCHES, true },
		{ "backtrace", "cuts short the stacks that %s takes with backtrace()", true },
		{ "pthread_cancel", "skips a cancelled thread's cleanup, and %s cancels threads",
		  true },
		{ "dlopen", LOADS, true },
		{ "dlmopen", LOADS, true },
	};
	struct evidence *evidence = context;

	if (!strncmp(symbol->name, "_Z", 2) || !strncmp(symbol->name, "_RN", 3))
		evidence->harm = THROWS;
	for (size_t i = 0; i < ARRAY_SIZE(marks) && !evidence->harm; i++)
		if (!strcmp(symbol->name, marks[i].name) &&
		    (!marks[i].is_in_libc || !symbol->defined || evidence->is_program))
			evidence->harm = marks[i].harm;
	if (!evidence->harm && evidence->probe_is_in_library &&
	    (!symbol->defined || evidence->is_program) && starts_programs(symbol->name))
		evidence->harm = EXECUTES;
}

bool probe_file_is_library(const struct binary *binary)
{
	AUTO_STRINGS struct strings names = { 0 };

	search_dynamic(binary, DT_SONAME, &names);
	return names.count ||
	       (binary->header.e_type == ET_DYN && !binary_has_section(binary, ".interp"));
}

static char *harm_to_file(const struct binary *binary, int pid, bool probe_is_in_library)
{
	struct evidence evidence = { !probe_file_is_library(binary), probe_is_in_library };

	/* Even ls links libselinux, whose dlopen() and execve() serve only policy and rpm tools. */
	if (strstr(binary->path, "/libselinux.so"))
		return NULL;
	if (binary_has_section(binary, ".go.buildinfo"))
		return mem_printf(SWITCHES, binary->path);
	error_free(binary_symbols(binary, pid, note_evidence, &evidence));

	/* A static program that is stripped shows only its tables for exceptions. */
	if (!evidence.harm && evidence.is_program &&
	    binary_has_section(binary, ".gcc_except_table"))
		return mem_printf("aborts the program if an exception passes, and %s has handlers",
				  binary->path);
	return evidence.harm ? mem_printf(evidence.harm, binary->path) : NULL;
}

static bool is_listed_before(const struct strings *names, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (!strcmp(names->items[i], names->items[index]))
			return true;
	return false;
}

/* Reads @program, and each library that the loader would give it. */
static char *harm_to_command(const char *program, bool probe_is_in_library)
{
	AUTO_STRINGS struct strings names = { 0 };
	char *harm = NULL;

	strings_add(&names, mem_strdup(program));
	for (size_t i = 0, read = 0; !harm && i < names.count && read < LIBRARIES_MAX; i++) {
		AUTO_BINARY struct binary *binary = NULL;

		if (!is_listed_before(&names, i))
			error_free(search_file_for(names.items[i], program, &binary));
		if (!binary && !i)
			return mem_printf(EXECUTES, program); /* a script */
		if (!binary)
			continue;
		read++;
		harm = harm_to_file(binary, 0, probe_is_in_library);
		search_dynamic(binary, DT_NEEDED, &names);
	}
	return harm;
}

static char *harm_to_task(int pid, bool probe_is_in_library)
{
	AUTO_MAPPED_FILES struct mapped_files files = { 0 };
	char *harm = NULL;

	error_free(mapped_files_read(pid, &files));
	for (size_t i = 0; !harm && i < files.count; i++) {
		AUTO_BINARY struct binary *binary = NULL;

		error_free(binary_open(files.items[i].path, -1, &binary));
		harm = binary ? harm_to_file(binary, files.tid, probe_is_in_library) : NULL;
	}
	return harm;
}

char *return_harm_to_programs(const struct probe_sites *sites,
			      const struct probe_audience *audience)
{
	bool is_library = probe_file_is_library(sites->binary);

	if (audience->is_everyone && is_library)
		return mem_printf("could abort any C++ program on the machine that loads %s",
				  sites->path);

	char *harm = harm_to_file(sites->binary, sites->pid, is_library);

	/* A probed program is the only one that runs the probe, whatever command starts it. */
	if (!harm && !audience->tasks->count && !is_library)
		return harm_to_command(sites->path, false);
	if (!harm && audience->program)
		harm = harm_to_command(audience->program, is_library);
	for (size_t i = 0; !harm && i < audience->tasks->count; i++)
		harm = harm_to_task(audience->tasks->items[i], is_library);
	return harm;
}
