/* Finding the file behind a mapping, proving that it is the right one, and reading it. */
#pragma once

#include "lib/symbols/dso.h"

struct dso_identity dso_identity_of(const struct mapping *mapping);

/* Looks for a file with the dso's identity, and sets ->fd. */
bool dso_open(struct dso *dso);

/* A new descriptor for a file that has been read, or -1 if it has gone or changed. */
int dso_reopen(const struct dso *dso);

/* Whether ->path leads to the inode that was pinned, and whether that has been written since. */
bool dso_is_in_place(const struct dso *dso, bool *rewritten);

/* Fills ->table from ->fd. */
struct error *dso_read(struct dso *dso);
