/* The name and id of this machine's processor, in the form that a perf.data file stores. */
#pragma once

/* As in "AMD EPYC 7B13", or else "unknown". The caller frees it. */
char *cpu_model_name(void);

/*
 * The id as perf reads it: "VENDOR,FAMILY,MODEL,STEPPING" on x86, and MIDR_EL1 on arm64. The caller
 * frees it.
 */
char *cpu_model_id(void);
