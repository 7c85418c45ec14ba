/* The text of --help, in 80 columns. The shells' completions in packaging/ read it. */
#pragma once

#include "cmd/table.h"

void help_write(struct buffer *w, const struct subcommand *chosen);
