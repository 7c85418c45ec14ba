/* The system calls that the -e of `trace` selects: names, globs and %classes, or all but those. */
#pragma once

#include "lib/abi/arch.h"
#include "lib/base/error.h"

/* A zeroed set has every call. */
struct call_set {
	struct strings wanted, unwanted;
};

/* Refuses a word that matches no call of @arch. Free @set even after an error. */
struct error *call_set_parse(struct call_set *set, const struct strings *arguments,
			     const struct arch *arch);
void call_set_free(struct call_set *set);

bool call_set_has(const struct call_set *set, const char *call);
