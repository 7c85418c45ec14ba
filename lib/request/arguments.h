/* The parser of the command line, driven by the table in options.c. */
#pragma once

#include "options.h"

/*
 * Reads @argv, the words after the subcommand's name, into @options. @subcommand is a FOR_* bit.
 * Words that are neither options nor a command after "--" are added to @operands.
 */
struct error *arguments_parse(struct options *options, unsigned int subcommand, char **argv,
			      struct strings *operands);

/* Refuses a long flag with one dash: -output would be read as -o utput. */
struct error *arguments_check_dashes(const char *word);

/* Whether @word, which may be null, can be the value of the flag before it, and is no flag itself.
 */
bool arguments_is_value(const char *word);

/*
 * Adds to @words the command line that a guest runs for the valid @argv: the same words, without
 * the options of struct guest_options, and with @added after the last option.
 */
void arguments_for_guest(unsigned int subcommand, char **argv, const struct strings *added,
			 struct strings *words);
