/* The search for a stripped file's symbols, in the places where gdb and perf look. */
#pragma once

#include "lib/elf/binary.h"

/*
 * Opens a debug file that has @section and belongs to @binary, by build id or .gnu_debuglink.
 * Unless @pid is 0, that process's root is searched too. Null if there is none.
 */
struct binary *binary_debug_file(const struct binary *binary, int pid, const char *section);

/* Opens the compressed ELF file of symbols that @binary carries in .gnu_debugdata, or gives null.
 */
struct binary *binary_debug_data(const struct binary *binary);

/* The directory for @id in perf's build id cache, or null. The caller frees the path. */
char *build_id_cache_path(const struct build_id *id);
