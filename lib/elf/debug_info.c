/*
 * Opens DWARF, and finds the unit and function at an address. libdw's own searches will not do:
 * dwarf_addrdie() needs .debug_aranges, which clang leaves out, and dwarf_getscopes() reads a whole
 * unit for each address.
 */
#include "lib/elf/debug_info.h"

#ifndef WITHOUT_LIBDW

#include <dwarf.h>

#include "lib/elf/debug_file.h"
#include "lib/elf/debug_units.h"

struct debug_span {
	u64 start, end;
	Dwarf_Die entry;
};

struct error *libdw_require(const char *feature)
{
	(void)feature;
	return NULL;
}

static bool is_packed_with_zstd(const struct binary *binary, const char *section)
{
	const u32 zstd = 2; /* ELFCOMPRESS_ZSTD, which older headers lack */
	GElf_Shdr header;
	GElf_Chdr packing;

	return gelf_getchdr(binary_section(binary, section, &header), &packing) &&
	       packing.ch_type == zstd;
}

struct error *debug_info_open(const struct binary *binary, int pid, const char *kind,
			      struct debug_info **out)
{
	AUTO_FREE char *section = mem_printf(".debug_%s", kind);
	AUTO_BINARY struct binary *debug_file = NULL;

	if (!binary_has_section(binary, section)) {
		debug_file = binary_debug_file(binary, pid, section);
		if (!debug_file)
			return NULL;
	}

	const struct binary *source = debug_file ? debug_file : binary;
	Dwarf *dwarf = dwarf_begin_elf(source->elf, DWARF_C_READ, NULL);

	if (!dwarf && is_packed_with_zstd(source, section))
		return error_hint(error_new(ERROR_REQUEST,
					    "the DWARF in %s is compressed with zstd, which takes "
					    "elfutils 0.189",
					    source->path),
				  "convert it with objcopy --compress-debug-sections=zlib");
	if (!dwarf)
		return error_new(ERROR_REQUEST, "the DWARF in %s cannot be read: %s", source->path,
				 dwarf_errmsg(-1));
	if (debug_file)
		binary_close_file(debug_file);
	*out = mem_alloc(sizeof(**out));
	**out = (struct debug_info){ binary, TAKE(debug_file), dwarf };
	return NULL;
}

static void index_free(void *index)
{
	free(((struct debug_index *)index)->spans);
	free(index);
}

void debug_info_close(struct debug_info *info)
{
	if (!info)
		return;
	idmap_clear(&info->functions, index_free);
	free(info->units.spans);
	dwarf_end(info->dwarf);
	binary_close(info->debug_file);
	free(info);
}

bool debug_number(Dwarf_Die *entry, unsigned int name, Dwarf_Word *value)
{
	Dwarf_Attribute attribute;

	return !dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), value);
}

/*
 * Adds the address ranges of @covering to @index. Code that the linker discarded keeps its DWARF
 * entry, with an address of 0, 1 or -1, and is left out.
 */
static void index_add(struct debug_index *index, Dwarf_Die *covering, const Dwarf_Die *entry)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(covering, at, &base, &start, &end)) > 0;)
		if (start <= 1)
			index->dropped_end = max_u64(index->dropped_end, end);
		else if (start < end)
			*MEM_PUSH(index->spans, index->count) =
				(struct debug_span){ start, end, *entry };
}

static int compare_spans(const void *left, const void *right)
{
	const struct debug_span *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;

	/*
	 * If several units claim a merged function, sort the first unit last, where index_find()
	 * looks.
	 */
	return (a->entry.addr < b->entry.addr) - (a->entry.addr > b->entry.addr);
}

static void index_sort(struct debug_index *index)
{
	if (index->count)
		qsort(index->spans, index->count, sizeof(*index->spans), compare_spans);
}

static bool index_find(const struct debug_index *index, u64 address, Dwarf_Die *entry)
{
	const struct debug_span *span = index->spans;

	for (size_t left = index->count; left > 1; left -= left / 2)
		if (span[left / 2].start <= address)
			span += left / 2;
	if (!span || address < span->start || address >= span->end)
		return false;
	*entry = span->entry;
	return true;
}

bool debug_unit_at(struct debug_info *info, u64 address, Dwarf_Die *unit)
{
	if (!info->indexed) {
		Dwarf_CU *cu = NULL;

		while (!dwarf_get_units(info->dwarf, cu, &cu, NULL, NULL, unit, NULL))
			index_add(&info->units, unit, unit);
		index_sort(&info->units);
		info->indexed = true;
	}
	return index_find(&info->units, address, unit);
}

/* A function may be defined in a namespace, in a class, or inside another function. */
static void index_functions(struct debug_index *index, Dwarf_Die *parent, int depth)
{
	Dwarf_Die child;

	for (int end = dwarf_child(parent, &child); !end; end = dwarf_siblingof(&child, &child)) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_subprogram)
			index_add(index, &child, &child);
		if (depth < DEBUG_NESTING_MAX && tag != DW_TAG_inlined_subroutine &&
		    tag != DW_TAG_enumeration_type && tag != DW_TAG_subroutine_type)
			index_functions(index, &child, depth + 1);
	}
}

bool debug_function_at(struct debug_info *info, Dwarf_Die *unit, u64 address, Dwarf_Die *function)
{
	struct debug_index *index = idmap_get(&info->functions, (uintptr_t)unit->addr);

	if (!index) {
		Dwarf_Die split = { 0 };
		u8 type = 0;

		/*
		 * Under -gsplit-dwarf the unit is a skeleton, and its functions are in a .dwo
		 * file.
		 */
		dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
		info->lacks_split_unit |= type == DW_UT_skeleton && !split.addr;
		index = mem_alloc(sizeof(*index));
		index_functions(index, type == DW_UT_skeleton && split.addr ? &split : unit, 0);
		index_sort(index);
		idmap_put(&info->functions, (uintptr_t)unit->addr, index);
	}
	return index_find(index, address, function);
}

bool debug_info_lacks_split_unit(const struct debug_info *info)
{
	return info->lacks_split_unit;
}

bool debug_lines_overlap(const struct debug_info *info, const Dwarf_Die *unit, u64 address)
{
	const struct debug_index *index = idmap_get(&info->functions, (uintptr_t)unit->addr);

	return index && address < index->dropped_end;
}

#else

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct error *libdw_require(const char *feature)
{
	return error_hint(
		error_new(ERROR_REQUEST, "%s needs libdw, which this build leaves out", feature),
		"install libdw-dev, and build again without WITHOUT=libdw");
}

struct error *debug_info_open(const struct binary *binary, int pid, const char *kind,
			      struct debug_info **out)
{
	return libdw_require("reading DWARF");
}

void debug_info_close(struct debug_info *info)
{
}

bool debug_info_lacks_split_unit(const struct debug_info *info)
{
	return false;
}

#endif
