/* The workload program that ships with perf2json, for checks and samples to trace. */
#pragma once

#define WORKLOAD_NAME "perf2json-workload"

/* The path of the workload beside this program, or null. The caller frees the path. */
char *workload_find_own(void);

/* As file_find_program(), but WORKLOAD_NAME is also looked for beside this program. */
char *workload_find_program(const char *name);
