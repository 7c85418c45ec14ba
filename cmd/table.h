/* The table of subcommands, which drives dispatch and --help. */
#pragma once

#include "cmd/invocation.h"

struct subcommand {
	const char *name;     /* "" in the first row, which is the default; null ends the table */
	const char *usage;    /* the words after the name */
	const char *summary;  /* short enough to share a line with the usage */
	const char *doc;      /* a paragraph */
	const char *examples; /* shell commands, each ending in a newline */
	unsigned int options; /* its FOR_* bit */
	struct error *(*run)(struct invocation *call);
	enum run_mode mode;
};

extern const struct subcommand subcommands[];

/* The subcommand named @word, which may be null; or else the first row. */
const struct subcommand *subcommand_find(const char *word);
