/* chain.c for a guest, whose programs are all built with the same flags. */
#ifndef __clang__
#pragma GCC optimize("O2", "omit-frame-pointer")
#endif
#ifdef __aarch64__
#pragma GCC target("branch-protection=pac-ret")
#endif

#include "chain.c" /* NOLINT(bugprone-suspicious-include) */
