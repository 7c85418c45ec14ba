/* The names of the ABI's constants, for input and output alike. */
#pragma once

#include "lib/base/suggest.h"

struct name {
	const char *name;
	u64 value;
};

/* A family of constants. Where two share a value, the first is printed. */
struct names {
	const char *prefix; /* what a short spelling may leave out */
	const struct name *items;
	size_t count;
};

extern const struct names type_names, hardware_names, software_names, clock_names;
extern const struct names sample_names, read_format_names, branch_sample_names;
extern const struct names breakpoint_type_names, breakpoint_length_names;
extern const struct names record_names, cpu_mode_names, context_names, regs_abi_names;
extern const struct names attr_size_names, cache_names, cache_op_names, cache_result_names;
extern const struct names transaction_names, aux_flag_names, bpf_event_names;
extern const struct names ksymbol_type_names, ksymbol_flag_names;

/* Null if no constant has @value. */
const char *names_name(const struct names *names, u64 value);

/* Finds @text, full or short, in any case, with '-' for '_' if so written. */
bool names_value(const struct names *names, const char *text, u64 *value);

void names_offer(const struct names *names, struct suggestion *suggestion);

/* The name of one bit of record_header.misc in a record of @type, or null. */
const char *names_misc_flag(u32 type, unsigned int bit);
