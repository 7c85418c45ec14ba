#ifndef WITHOUT_LIBDW

#include "lib/probe/inlined_location.h"

#include <dwarf.h>

/* The views of the start and the end of each entry in the location list of @parameter, or none. */
static struct cursor open_views(const struct debug_info *info, Dwarf_Die *parameter)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset;
	Dwarf_Half version;
	GElf_Shdr header;

	if (dwarf_formudata(dwarf_attr(parameter, DW_AT_GNU_locviews, &attribute), &offset) ||
	    dwarf_cu_getdwarf(parameter->cu) != info->dwarf ||
	    dwarf_cu_info(parameter->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL))
		return (struct cursor){ .overrun = true };

	struct cursor views = cursor_over(
		binary_section_bytes(info->debug_file ?: info->binary,
				     version < 5 ? ".debug_loc" : ".debug_loclists", &header));

	cursor_bytes(&views, offset);
	return views;
}

/* Returns @otherwise if no view is left. */
static u64 take_view(struct cursor *views, u64 otherwise)
{
	u64 view = cursor_leb128(views, 64);

	return views->overrun ? otherwise : view;
}

/* gcc may put the label of a moment before the padding that aligns the moment's instruction. */
static bool is_after(const struct call_mark *mark, u64 address, u64 view)
{
	return address > mark->address || (address >= mark->padding && view > mark->view);
}

bool inlined_location_find(const struct debug_place *place, Dwarf_Die *parameter, Dwarf_Op **ops,
			   size_t *count)
{
	struct cursor views = open_views(place->info, parameter);
	const struct call_mark *mark = &place->mark;
	Dwarf_Attribute attribute;
	Dwarf_Addr base, start, end;

	/* A location that is no list has no views, and may be the new value's. */
	if (!mark->address || !dwarf_attr(parameter, DW_AT_location, &attribute) ||
	    !dwarf_getlocation(&attribute, ops, count))
		return false;
	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(&attribute, at, &base, &start, &end, ops, count)) > 0;) {
		u64 start_view = take_view(&views, UINT64_MAX), end_view = take_view(&views, 0);

		/* The probe may have been moved on, past an instruction that cannot be probed. */
		if (!is_after(mark, start, start_view) && is_after(mark, end, end_view))
			return place->address <= mark->address || place->address < end;
	}
	return false;
}

#endif
