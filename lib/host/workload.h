/* The workload program that ships with perf2json, for checks and samples to trace. */
#pragma once

#define WORKLOAD_NAME "perf2json-workload"

/* The path of the one that came with this program, or null. The caller frees it. */
char *workload_find_own(void);

/* As file_find_program(), but the samples' workload is found in a checkout too. */
char *workload_find_program(const char *name);
