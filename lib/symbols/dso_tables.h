/*
 * One dso's unwind rules and source lines, for --unwind and --lines. libdw is slow, so its results
 * are cached. Positions are offsets in the file.
 */
#pragma once

#include "lib/elf/lines.h"
#include "lib/unwind/cfi.h"

struct dso;
struct dso_tables;
struct symbolizer_options;

/* Reads from the dso's pin, and keeps no file open. DWARF that cannot be read gets a warning. */
struct dso_tables *dso_tables_open(const struct dso *dso, const struct symbolizer_options *options,
				   struct warnings *warnings);
void dso_tables_close(struct dso_tables *tables);

/*
 * The rules for the instruction at @offset, or for the call before it if @offset is a return
 * address. Null if there are none. They are valid until the next call.
 */
const struct frame_rules *dso_rules(struct dso *dso, u64 offset, bool returned_to);

/* The processor that the dso's rules are for. */
const struct frame_abi *dso_abi(const struct dso *dso);

/*
 * The source lines at @offset, or null if the dso has no DWARF. They are valid until the next call.
 */
const struct source_places *dso_source(struct dso *dso, u64 offset);
