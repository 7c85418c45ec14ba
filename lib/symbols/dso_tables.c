#include "lib/symbols/dso_tables.h"

#include "lib/host/limits.h"
#include "lib/symbols/dso.h"
#include "lib/symbols/dso_file.h"
#include "lib/unwind/code_rules.h"
#include "lib/unwind/go_rules.h"

/* The limit on each of a dso's two caches. A full cache is emptied. */
#define CACHED_MAX (1 << 16)

/*
 * libdw exits if an allocation fails, so DWARF is not read with less free address space than this.
 */
#define DWARF_MEMORY_MIN (128 << 20)

struct dso_tables {
	struct binary *binary;
	struct debug_info *debug; /* null if there is no DWARF, or none that is needed */
	struct cfi *cfi;	  /* null unless rules are wanted */
	struct go_table go;
	struct idmap rules;   /* by twice the offset, plus 1 for a return address */
	struct idmap sources; /* by offset */
	struct warnings *warnings;
	bool warned_of_split_unit;
};

/* Cached for an offset that has no rules. */
static struct frame_rules no_rules;

struct dso_tables *dso_tables_open(const struct dso *dso, const struct symbolizer_options *options,
				   struct warnings *warnings)
{
	struct binary *binary = NULL;

	error_free(binary_open(dso->path, dso->fd, &binary));
	if (!binary)
		return NULL;

	struct dso_tables *tables = mem_alloc(sizeof(*tables));
	struct error *err = NULL;

	if ((options->unwind || options->lines) && limits_free_address_space() < DWARF_MEMORY_MIN)
		err = error_hint(error_new(ERROR_SYSTEM,
					   "the DWARF of %s is not read, since memory is short",
					   dso->path),
				 "raise ulimit -v by %d MiB", DWARF_MEMORY_MIN >> 20);
	else if (options->lines)
		err = debug_info_open(binary, dso->pid, "line", &tables->debug);
	if (!err && !tables->debug && options->unwind)
		err = debug_info_open(binary, dso->pid, "frame", &tables->debug);
	if (err)
		warnings_put(warnings, err);
	if (options->frame_rules) {
		tables->cfi = cfi_open(binary, tables->debug);
		tables->go = go_table_of(binary);
	}
	binary_close_file(binary);
	tables->binary = binary;
	tables->warnings = warnings;
	return tables;
}

static void free_rules(void *rules)
{
	if (rules != &no_rules)
		free(rules);
}

static void free_source(void *places)
{
	source_places_free(places);
	free(places);
}

void dso_tables_close(struct dso_tables *tables)
{
	if (!tables)
		return;
	idmap_clear(&tables->rules, free_rules);
	idmap_clear(&tables->sources, free_source);
	cfi_close(tables->cfi);
	debug_info_close(tables->debug);
	binary_close(tables->binary);
	free(tables);
}

/*
 * Code without tables is rare, so reopen the file to read its instructions. dso_reopen() also
 * checks that the file is unchanged.
 */
static struct frame_rules *rules_from_code(const struct dso *dso, u64 offset,
					   struct code_place place)
{
	const struct symbol *symbol = symtab_find(&dso->table, offset - place.returned_to);
	AUTO_CLOSE int fd = dso_reopen(dso);
	AUTO_BINARY struct binary *binary = NULL;

	if (symbol) {
		place.function = symtab_name(&dso->table, symbol);
		place.function_start = place.address - (offset - symbol->start);
		place.function_size = symbol->end - symbol->start;
	}
	if (fd >= 0)
		error_free(binary_open(dso->path, fd, &binary));
	return binary ? code_rules(binary, &place) : NULL;
}

static struct frame_rules *find_rules(const struct dso *dso, u64 offset, bool returned_to)
{
	const struct dso_tables *tables = dso->tables;
	struct go_function function;
	u64 address;

	if (!tables->cfi || !binary_address(tables->binary, offset - returned_to, &address))
		return NULL;
	if (go_function_at(&tables->go, address, &function))
		return go_rules(&tables->go, &function, tables->binary->header.e_machine, address);
	return cfi_rules(tables->cfi, address)
		       ?: rules_from_code(
				  dso, offset,
				  (struct code_place){ address + returned_to, returned_to });
}

const struct frame_rules *dso_rules(struct dso *dso, u64 offset, bool returned_to)
{
	struct dso_tables *tables = dso->tables;
	u64 key = offset << 1 | returned_to;
	struct frame_rules *rules = idmap_get(&tables->rules, key);

	if (rules)
		return rules == &no_rules ? NULL : rules;
	rules = find_rules(dso, offset, returned_to);
	if (tables->rules.count == CACHED_MAX)
		idmap_clear(&tables->rules, free_rules);
	idmap_put(&tables->rules, key, rules ?: &no_rules);
	return rules;
}

const struct frame_abi *dso_abi(const struct dso *dso)
{
	return frame_abi_of(dso->tables->binary->header.e_machine);
}

static void warn_of_split_unit(struct dso_tables *tables)
{
	if (tables->warned_of_split_unit || !debug_info_lacks_split_unit(tables->debug))
		return;
	tables->warned_of_split_unit = true;
	error_hint(
		warnings_add(
			tables->warnings,
			"inlined functions of %s are not shown, since its .dwo files are missing",
			tables->binary->path),
		"keep the .dwo files where they were built; a .dwp takes elfutils 0.191");
}

const struct source_places *dso_source(struct dso *dso, u64 offset)
{
	struct dso_tables *tables = dso->tables;
	u64 address;

	if (!tables || !tables->debug || !binary_address(tables->binary, offset, &address))
		return NULL;

	struct source_places *places = idmap_get(&tables->sources, offset);

	if (!places) {
		if (tables->sources.count == CACHED_MAX)
			idmap_clear(&tables->sources, free_source);
		places = mem_alloc(sizeof(*places));
		*places = source_places_at(tables->debug, address);
		idmap_put(&tables->sources, offset, places);
		warn_of_split_unit(tables);
	}
	return places;
}
