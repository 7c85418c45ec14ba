/*
 * What --unwind and --lines need from one dso. libdw is slow to answer, so each
 * answer is kept, up to a limit. Positions are offsets in the file.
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
 * The rules for the instruction at @offset, or for the call before it if it is
 * @returned_to. Null if there are none. They last until the next question.
 */
const struct frame_rules *dso_rules(struct dso *dso, u64 offset, bool returned_to);

/* The processor that those rules are for. */
const struct frame_abi *dso_abi(const struct dso *dso);

/* Null if the dso has no DWARF. They last until the next question. */
const struct source_places *dso_source(struct dso *dso, u64 offset);
