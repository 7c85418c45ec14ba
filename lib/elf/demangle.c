#include "lib/elf/demangle.h"

#include <setjmp.h>
#include <string.h>

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* as on Red Hat, Arch and Alpine */
#endif

#undef ARRAY_SIZE /* libiberty has one of its own */
#include "lib/base/mem.h"

/* Back references let a short name stand for a text of exponential size. */
#define DEMANGLED_MAX 16384

struct demangling {
	jmp_buf too_long;
	size_t size;
	char text[DEMANGLED_MAX];
};

static void collect(const char *text, size_t size, void *context)
{
	struct demangling *out = context;

	if (size > sizeof(out->text) - out->size)
		longjmp(out->too_long, 1);
	if (size)
		memcpy(out->text + out->size, text, size);
	out->size += size;
}

static char *demangle_with(int (*demangler)(const char *, int, demangle_callbackref, void *),
			   const char *name, int options)
{
	struct demangling out;

	out.size = 0;
	if (setjmp(out.too_long))
		return NULL;
	if (!demangler(name, options, collect, &out) || !out.size)
		return NULL;
	return mem_strndup(out.text, out.size);
}

char *symbol_demangle(const char *name)
{
	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
		return NULL;

	/* Rust first, since its older names are valid C++ names too. */
	char *readable = demangle_with(rust_demangle_callback, name, DMGL_NO_OPTS);

	return readable ? readable : demangle_with(cplus_demangle_v3_callback, name, DMGL_NO_OPTS);
}

char *symbol_demangle_signature(const char *name)
{
	return demangle_with(cplus_demangle_v3_callback, name,
			     DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
}
