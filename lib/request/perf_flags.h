/* What to tell a perf user whose flag perf2json lacks, or reads differently. */
#pragma once

#include "options.h"

/* What to type in place of perf's @flag, which has its dashes; null if perf has no such flag. */
const char *perf_flags_advice(const char *flag, unsigned int subcommand);

/* What to type in place of a perf subcommand such as "report"; null if there is no advice. */
const char *perf_command_advice(const char *word);
