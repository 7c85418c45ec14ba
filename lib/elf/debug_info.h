/* A program's DWARF, from its own file or its debug file. All addresses are link-time addresses. */
#pragma once

#include "lib/elf/binary.h"

struct debug_info;

/*
 * Returns an error that names @feature if the program was built with `make WITHOUT=libdw`. In such
 * a build, the functions that need libdw are stand-ins that find nothing.
 */
struct error *libdw_require(const char *feature);

/*
 * Reads the DWARF of @binary, if it or its debug file has the section ".debug_@kind". If neither
 * has the section, there is no error and *@out stays null. The result holds no file open, and must
 * not outlast @binary.
 */
struct error *debug_info_open(const struct binary *binary, int pid, const char *kind,
			      struct debug_info **out);
void debug_info_close(struct debug_info *info);

/* Whether a search has met a unit built with -gsplit-dwarf whose .dwo libdw could not find. */
bool debug_info_lacks_split_unit(const struct debug_info *info);
