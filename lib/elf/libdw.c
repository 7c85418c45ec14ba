#include "lib/elf/libdw.h"

#include "lib/elf/debug_info.h"
#include "lib/probe/parameters.h"
#include "lib/unwind/cfi.h"

#ifndef WITHOUT_LIBDW

struct error *libdw_require(const char *feature)
{
	(void)feature;
	return NULL;
}

#else

struct error *libdw_require(const char *feature)
{
	return error_hint(
		error_new(ERROR_REQUEST, "%s needs libdw, which this build leaves out", feature),
		"install libdw-dev, and build again without WITHOUT=libdw");
}

/* These stand in for the files that use libdw. The options that lead to most are refused first. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

struct error *parameters_read(const struct binary *binary, int pid, u64 address,
			      struct prototype *out)
{
	return libdw_require("naming a program's parameters");
}

struct error *debug_info_open(const struct binary *binary, int pid, const char *kind,
			      struct debug_info **out)
{
	return libdw_require("reading DWARF");
}

void debug_info_close(struct debug_info *info)
{
}

struct source_places source_places_at(struct debug_info *info, u64 address)
{
	return (struct source_places){ 0 };
}

void source_places_free(struct source_places *places)
{
}

struct cfi *cfi_open(const struct binary *binary, struct debug_info *debug)
{
	return NULL;
}

void cfi_close(struct cfi *cfi)
{
}

struct frame_rules *cfi_rules(struct cfi *cfi, u64 address)
{
	return NULL;
}

bool frame_evaluate(struct frame_state *state, const struct frame_rule *rule, u64 cfa, u64 *value)
{
	return false;
}

#endif
