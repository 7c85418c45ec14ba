/* The parser of the command line, driven by the table in options.c. */
#pragma once

#include "options.h"

/*
 * Reads @argv, the words after the subcommand's name, into @options. @subcommand is a FOR_* bit.
 * Words that are neither options nor a command after "--" are added to @operands.
 */
struct error *arguments_parse(struct options *options, unsigned int subcommand, char **argv,
			      struct strings *operands);
