/* What to tell a perf user whose flag perf2json lacks, or reads differently. */
#pragma once

#include "options.h"

/* What to type in place of perf's @flag, which has its dashes; null if perf has no such flag. */
const char *perf_flags_advice(const char *flag, enum run_mode mode);

/* The same for one of perf's commands, such as "report". */
const char *perf_command_advice(const char *word);
