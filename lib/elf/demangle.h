/* The names that C++ and Rust programmers know their functions by. */
#pragma once

/* A C++ or Rust name without its parameters or hash, or null for any other. The caller frees it. */
char *symbol_demangle(const char *name);

/* A C++ name with its parameters, as in "Box::get(int) const", or null. The caller frees it. */
char *symbol_demangle_signature(const char *name);
