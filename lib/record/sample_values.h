/* The ->describe functions of sample_fields[], for the fields that are more than one number. */
#pragma once

#include "lib/json/schema.h"
#include "lib/record/source.h"

typedef void sample_describer(const struct record *rec, const char *key, struct values *out);

sample_describer describe_read, describe_callchain, describe_payload, describe_data, describe_names,
	describe_branches, describe_branch_index, describe_regs_user, describe_regs_intr,
	describe_stack, describe_weight_struct, describe_transaction_flags, describe_data_src,
	describe_aux, describe_comm, describe_symbol, describe_frames, describe_frames_cut;

/* Adds, as members, those values of @counts that the read_format @shown asks for. */
void describe_counts(const struct source *source, struct counts *counts, u64 shown,
		     struct values *out);

/* Adds an array of the addresses and context markers in @words. */
void describe_addresses(struct bytes words, const char *key, struct values *out);

/* clang-format off */
#define SCHEMA_COUNTS \
	"'value': " SCHEMA_INT64 ", 'time_enabled': " SCHEMA_INT64 ", " \
	"'time_running': " SCHEMA_INT64 ", 'id': " SCHEMA_INT64 ", 'lost': " SCHEMA_INT64 ", " \
	"'values': " SCHEMA_ARRAY(SCHEMA_OBJECT("'value'", \
		"'event': " SCHEMA_STRING ", 'value': " SCHEMA_INT64 ", " \
		"'id': " SCHEMA_INT64 ", 'lost': " SCHEMA_INT64))

/* The further members of a synthetic READ. */
#define SCHEMA_TOTAL \
	"'delta': " SCHEMA_INT64 ", 'scaled': {'anyOf': [" SCHEMA_INT64 ", {'type': 'null'}]}, " \
	"'unit': " SCHEMA_STRING ", 'scale': {'type': 'number'}, 'cpu': " SCHEMA_INTEGER ", " \
	"'thread': " SCHEMA_INTEGER ", 'cgroup': " SCHEMA_STRING ", 'cgroup_hex': " SCHEMA_HEX

#define SCHEMA_BRANCH \
	"'from': " SCHEMA_ADDRESS ", 'to': " SCHEMA_ADDRESS ", 'counters': " SCHEMA_INT64 \
	", 'from_symbol': " SCHEMA_DEF("symbol") ", 'to_symbol': " SCHEMA_DEF("symbol")
/* clang-format on */
