/* Finding a program or a library by its name, as a shell or the dynamic loader would. */
#pragma once

#include "lib/elf/binary.h"

/* Opens a path, a program on PATH or a shared library. The binary's ->path is absolute. */
struct error *search_file(const char *name, struct binary **binary);

/* Like search_file(), but looks for a library where @program would. @program may be null. */
struct error *search_file_for(const char *name, const char *program, struct binary **binary);

/* Whether @name can mean the file @library: "libc.so" and "libc" both mean "libc.so.6". */
bool search_answers_to(const char *library, const char *name);

/* Adds the string of each entry in .dynamic that has @tag, such as DT_SONAME. */
void search_dynamic(const struct binary *binary, s64 tag, struct strings *texts);
