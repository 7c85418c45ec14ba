#ifndef WITHOUT_LIBDW

#include "lib/probe/debug_types.h"

#include <dwarf.h>
#include <string.h>

#define NAME_NESTING_MAX 16

/* Numbers that dwarf.h lacks. */
#define LANGUAGE_CXX17 0x2a
#define LANGUAGE_CXX20 0x2b
#define LANGUAGE_C17 0x2c
#define ATTRIBUTE_GO_KIND 0x2900
#define GO_KIND_STRING 24

/*
 * A row of a multidimensional array has no DWARF entry. Its type's number is the array's, with the
 * count of indexes already applied in the bits from DIMENSION_SHIFT up.
 */
#define DIMENSION_SHIFT 56

u64 debug_type_of(Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;
	Dwarf_Die type;

	if (!dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), &type))
		return 0;

	/* Under -fdebug-types-section, the entry only points to a unit that has the type. */
	if (dwarf_attr(&type, DW_AT_signature, &attribute))
		dwarf_formref_die(&attribute, &type);
	return (uintptr_t)type.addr;
}

static int language_of(Dwarf_Die *entry)
{
	Dwarf_Die unit;

	return dwarf_srclang(dwarf_diecu(entry, &unit, NULL, NULL));
}

bool debug_is_c_or_cxx(Dwarf_Die *entry)
{
	static const int languages[] = {
		DW_LANG_C,
		DW_LANG_C89,
		DW_LANG_C99,
		DW_LANG_C11,
		DW_LANG_C_plus_plus,
		DW_LANG_C_plus_plus_03,
		DW_LANG_C_plus_plus_11,
		DW_LANG_C_plus_plus_14,
		LANGUAGE_CXX17,
		LANGUAGE_CXX20,
		LANGUAGE_C17,
	};

	for (size_t i = 0; i < ARRAY_SIZE(languages); i++)
		if (language_of(entry) == languages[i])
			return true;
	return false;
}

static bool entry_of(const struct debug_info *info, u64 type, Dwarf_Die *entry)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return type && dwarf_die_addr_die(info->dwarf,
					  (void *)(uintptr_t)(type % BIT(DIMENSION_SHIFT)), entry);
}

/*
 * If *@type is only a declaration, replaces it with the definition from another compilation unit.
 * It is left alone if the program has several definitions that differ in size.
 */
static void find_definition(const struct debug_info *info, Dwarf_Die *type)
{
	const char *name = dwarf_diename(type);
	Dwarf_Die unit, child, found = { 0 };

	for (Dwarf_CU *cu = NULL;
	     name && !dwarf_get_units(info->dwarf, cu, &cu, NULL, NULL, &unit, NULL);) {
		for (int end = dwarf_child(&unit, &child); !end;
		     end = dwarf_siblingof(&child, &child)) {
			const char *other =
				dwarf_tag(&child) == dwarf_tag(type) ? dwarf_diename(&child) : NULL;

			if (!other || strcmp(other, name) ||
			    dwarf_hasattr(&child, DW_AT_declaration))
				continue;
			if (found.addr && dwarf_bytesize(&found) != dwarf_bytesize(&child))
				return;
			found = child;
		}
	}
	if (found.addr)
		*type = found;
}

/* The entry for @type without its typedefs and qualifiers. False for void. */
static bool resolve(const struct debug_info *info, u64 type, Dwarf_Die *entry)
{
	if (!entry_of(info, type, entry) || dwarf_peel_type(entry, entry))
		return false;
	if (dwarf_hasattr(entry, DW_AT_declaration))
		find_definition(info, entry);
	return true;
}

static struct type_shape base_shape(Dwarf_Die *entry, u64 size)
{
	const char *name = dwarf_diename(entry);
	Dwarf_Word encoding = 0;

	debug_number(entry, DW_AT_encoding, &encoding);

	struct type_shape shape = { TYPE_INTEGER, size,
				    encoding == DW_ATE_signed || encoding == DW_ATE_signed_char };

	if (encoding == DW_ATE_boolean)
		shape.class = TYPE_BOOL;
	else if (encoding == DW_ATE_float || encoding == DW_ATE_complex_float)
		shape.class = TYPE_FLOAT;
	else if (name && !strcmp(name, "char") && size == 1)
		shape.class = TYPE_CHAR;
	shape.is_complex = encoding == DW_ATE_complex_float;

	/* Decimal floats and complex integers, for example, look like integers here. */
	shape.has_own_rules = encoding > DW_ATE_unsigned_char && encoding != DW_ATE_UTF;
	return shape;
}

/* The shape of the array @entry, of @size bytes, after @skipped indexes have been applied. */
static struct type_shape array_shape(Dwarf_Die *entry, u64 size, u64 skipped)
{
	Dwarf_Word count;
	Dwarf_Die range;
	u64 dimensions = 0;

	for (int end = dwarf_child(entry, &range); !end; end = dwarf_siblingof(&range, &range)) {
		if (dimensions++ >= skipped)
			continue;
		if (!debug_number(&range, DW_AT_count, &count))
			count = debug_number(&range, DW_AT_upper_bound, &count) ? count + 1 : 0;
		size = count ? size / count : 0;
	}
	return (struct type_shape){ TYPE_ARRAY, size,
				    .target = skipped + 1 < min_u64(dimensions, UINT8_MAX)
						      ? (uintptr_t)entry->addr |
								(skipped + 1) << DIMENSION_SHIFT
						      : debug_type_of(entry),
				    .has_own_rules = dwarf_hasattr(entry, DW_AT_GNU_vector) };
}

static bool is_overaligned(Dwarf_Die *entry)
{
	Dwarf_Word alignment;

	return debug_number(entry, DW_AT_alignment, &alignment) && alignment > 8;
}

static bool is_string(Dwarf_Die *entry)
{
	const char *name = dwarf_diename(entry);
	Dwarf_Word kind;
	Dwarf_Die first;

	if (language_of(entry) == DW_LANG_Go)
		return debug_number(entry, ATTRIBUTE_GO_KIND, &kind) && kind == GO_KIND_STRING;
	if (language_of(entry) != DW_LANG_Rust || !name)
		return false;
	if (!strcmp(name, "String") && !dwarf_child(entry, &first))
		return dwarf_diename(&first) && !strcmp(dwarf_diename(&first), "vec");
	return !strcmp(name, "&str") || !strcmp(name, "&mut str");
}

static bool has_methods_or_bases(Dwarf_Die *entry)
{
	Dwarf_Die child;

	for (int end = dwarf_child(entry, &child); !end; end = dwarf_siblingof(&child, &child))
		if (dwarf_tag(&child) == DW_TAG_subprogram ||
		    dwarf_tag(&child) == DW_TAG_inheritance)
			return true;
	return false;
}

/* A C++ class's constructors and destructor decide how it is passed. Only clang records how. */
static struct type_shape struct_shape(Dwarf_Die *entry, u64 size)
{
	Dwarf_Word passing = 0;

	debug_number(entry, DW_AT_calling_convention, &passing);
	return (struct type_shape){
		TYPE_STRUCT,
		size,
		.is_string = is_string(entry),
		.is_passed_by_reference = passing == DW_CC_pass_by_reference,
		.has_own_rules = is_overaligned(entry) || dwarf_hasattr(entry, DW_AT_declaration) ||
				 (!passing && has_methods_or_bases(entry)),
	};
}

static struct type_shape read_shape(void *info, u64 type)
{
	Dwarf_Die entry, base;
	Dwarf_Word size;

	if (!resolve(info, type, &entry))
		return (struct type_shape){ TYPE_VOID };
	if (dwarf_aggregate_size(&entry, &size))
		size = 0;
	switch (dwarf_tag(&entry)) {
	case DW_TAG_base_type:
		return base_shape(&entry, size);
	case DW_TAG_enumeration_type:
		return (struct type_shape){ TYPE_ENUM, size,
					    !resolve(info, debug_type_of(&entry), &base) ||
						    base_shape(&base, size).is_signed };
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return (struct type_shape){ TYPE_POINTER, size, .target = debug_type_of(&entry) };
	case DW_TAG_array_type:
		return array_shape(&entry, size, type >> DIMENSION_SHIFT);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		return struct_shape(&entry, size);
	case DW_TAG_subroutine_type:
		/* A value of a function type is a pointer in Go, and does not exist in C. */
		return (struct type_shape){ size ? TYPE_POINTER : TYPE_VOID, size };
	default:
		return (struct type_shape){ TYPE_VOID };
	}
}

static char *spell(const struct debug_info *info, u64 type, int depth)
{
	static const struct {
		int tag;
		bool wraps; /* has no name, and modifies another type */
		const char *format;
	} spellings[] = {
		{ DW_TAG_pointer_type, true, "%s *" },
		{ DW_TAG_reference_type, true, "%s &" },
		{ DW_TAG_rvalue_reference_type, true, "%s &&" },
		{ DW_TAG_const_type, true, "const %s" },
		{ DW_TAG_volatile_type, true, "volatile %s" },
		{ DW_TAG_restrict_type, true, "%s" },
		{ DW_TAG_atomic_type, true, "_Atomic %s" },
		{ DW_TAG_array_type, true, "%s[]" },
		{ DW_TAG_subroutine_type, true, "%s ()" },
		{ DW_TAG_structure_type, false, "struct %s" },
		{ DW_TAG_union_type, false, "union %s" },
		{ DW_TAG_enumeration_type, false, "enum %s" },
	};
	Dwarf_Die entry;

	if (depth > NAME_NESTING_MAX || !entry_of(info, type, &entry))
		return mem_strdup("void");

	const char *name = dwarf_diename(&entry) ? dwarf_diename(&entry) : "{...}";
	int tag = dwarf_tag(&entry);

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		if (spellings[i].tag != tag)
			continue;
		if (!spellings[i].wraps)
			return mem_printf(spellings[i].format, name);

		AUTO_FREE char *inner = spell(info, debug_type_of(&entry), depth + 1);
		bool pointer = *inner && inner[strlen(inner) - 1] == '*';

		if (pointer && (tag == DW_TAG_pointer_type || tag == DW_TAG_const_type))
			return mem_printf("%s%s", inner, tag == DW_TAG_const_type ? "const" : "*");
		return mem_printf(spellings[i].format, inner);
	}
	return mem_strdup(name);
}

static char *read_name(void *info, u64 type)
{
	return spell(info, type, 0);
}

/* False for a member with no fixed place: a static one, or a virtual base class. */
static bool locate_member(void *info, Dwarf_Die *entry, struct type_member *member)
{
	Dwarf_Word bytes = 0, bits, size;

	if (dwarf_hasattr(entry, DW_AT_declaration) ||
	    (dwarf_hasattr(entry, DW_AT_data_member_location) &&
	     !debug_number(entry, DW_AT_data_member_location, &bytes)))
		return false;
	member->bit_offset = 8 * bytes;
	member->bit_size = debug_number(entry, DW_AT_bit_size, &bits) ? bits : 0;
	if (debug_number(entry, DW_AT_data_bit_offset, &bits)) {
		member->bit_offset = bits;
	} else if (debug_number(entry, DW_AT_bit_offset, &bits)) {
		/*
		 * DW_AT_bit_offset counts down from the top bit of the integer that holds the
		 * field.
		 */
		if (!debug_number(entry, DW_AT_byte_size, &size))
			size = read_shape(info, member->type).size;
		member->bit_offset += 8 * size - bits - member->bit_size;
	}
	return true;
}

static void read_members(void *info, u64 type, type_member_visitor *visit, void *context)
{
	Dwarf_Die entry, child;
	Dwarf_Word value;

	if (!resolve(info, type, &entry))
		return;
	for (int end = dwarf_child(&entry, &child); !end; end = dwarf_siblingof(&child, &child)) {
		const char *name = dwarf_diename(&child);
		struct type_member member = { name ? name : "", debug_type_of(&child) };
		int tag = dwarf_tag(&child);

		member.is_overaligned = is_overaligned(&child);
		if (tag == DW_TAG_enumerator && debug_number(&child, DW_AT_const_value, &value)) {
			member.value = (s64)value;
			visit(&member, context);
		} else if ((tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
			   locate_member(info, &child, &member)) {
			visit(&member, context);
		}
	}
}

void debug_types_attach(struct prototype *prototype, struct debug_info *info)
{
	static const struct type_reader reader = { read_shape, read_name, read_members };

	prototype->reader = &reader;
	prototype->data = info;
}

#endif
