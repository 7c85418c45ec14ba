#include "lib/probe/return_safety.h"

#include <fnmatch.h>
#include <string.h>

#include "lib/elf/search.h"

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

static void note_unwinding(const struct binary_symbol *symbol, void *context)
{
	static const char *const marks[] = { "__gxx_personality_v0", "__cxa_throw",
					     "rust_eh_personality" };
	bool *found = context;

	*found |= !strncmp(symbol->name, "_Z", 2) || !strncmp(symbol->name, "_RN", 3);
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		*found |= !strcmp(symbol->name, marks[i]);
}

bool probe_may_unwind(const struct probe_sites *sites)
{
	bool found = false;

	error_free(binary_symbols(sites->binary, sites->pid, note_unwinding, &found));
	return found;
}

/*
 * setjmp() and its like save their return address and return through it again, when the kernel has
 * already forgotten the real address.
 */
static bool returns_twice(const struct probe_site *site)
{
	return !fnmatch("?(__GI_)*(_)@(setjmp|sigsetjmp|getcontext|swapcontext)?(@*)", site->name,
			FNM_EXTMATCH);
}

bool probe_reads_caller(const struct probe_site *site)
{
	return !fnmatch("*(_)dl@(open|mopen|sym|vsym)?(@*)", site->name, FNM_EXTMATCH);
}

struct error *probe_add_returns(struct probe_sites *sites, const char *place)
{
	struct error *err = probe_add_functions(sites, place);
	struct go_code go = probe_go_code(sites);
	bool any_go = false, any_twice = false;
	size_t kept = 0;

	for (size_t i = 0; i < sites->count; i++) {
		any_go |= probe_is_go(go, &sites->items[i]);
		any_twice |= returns_twice(&sites->items[i]);
		if (sites->items[i].is_called && !probe_is_go(go, &sites->items[i]) &&
		    !returns_twice(&sites->items[i]))
			sites->items[kept++] = sites->items[i];
		else
			free(sites->items[i].name);
	}
	sites->count = kept;
	if (err || kept)
		return err;
	if (any_twice)
		return error_hint(
			error_new(ERROR_REQUEST,
				  "%s in %s saves its return address, so a return probe would "
				  "kill the program when it jumps back there",
				  place, sites->path),
			"probe its entry, with uprobe:");
	if (any_go)
		return error_hint(error_new(ERROR_REQUEST,
					    "%s in %s is Go code, and a return probe kills a Go "
					    "program when its stack grows",
					    place, sites->path),
				  "put a uprobe: on each of the function's ret instructions, as "
				  "FUNCTION+OFFSET; objdump -d shows them");
	return error_hint(error_new(ERROR_REQUEST,
				    "%s in %s is not the start of a function that is called, so a "
				    "return probe there would corrupt the stack",
				    place, sites->path),
			  "name a function, or use uprobe: for this place");
}
