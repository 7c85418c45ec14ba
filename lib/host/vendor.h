/*
 * The names that a CPU's maker gives its events, from libpfm4. Loading its tables takes as long as
 * the rest of perf2json's start, so unless the build is static, the first call here loads the
 * library. This header does not include lib/abi, since libpfm4 declares the same constants.
 */
#pragma once

#include "lib/base/error.h"

struct vendor_event {
	u32 type;
	u64 config, config1, config2;
	char modifiers[8]; /* the name's attributes that perf has letters for, such as "uD" */
	unsigned int precise;
	u64 period; /* 0 if the name gives none */
	bool is_frequency;
};

/* Encodes a name such as "inst_retired.any_p". The error's code is ENOENT if this CPU lacks it. */
struct error *vendor_encode(const char *name, struct vendor_event *event);

/*
 * Adds this CPU's events to @names, in lower case and in a form that -e takes. Adds a line about
 * each to @descriptions, unless that is null. A build without libpfm4 adds nothing.
 */
void vendor_list(struct strings *names, struct strings *descriptions);

/* Returns false if libpfm4 is not installed, or is left out of the build. */
bool vendor_load(void);
