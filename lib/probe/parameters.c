#include "lib/probe/parameters.h"

#ifndef WITHOUT_LIBDW

#include <dwarf.h>
#include <string.h>

#include "lib/probe/debug_types.h"
#include "lib/unwind/frame_rules.h"

struct function {
	const struct binary *binary;
	u64 address;
	Dwarf_Die entry;
	bool altered; /* the compiler no longer follows the calling convention for it */
};

static bool follow(Dwarf_Die *entry, unsigned int name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr(entry, name, &attribute), target);
}

/* The entry that @entry is a compiled instance of, or itself. */
static Dwarf_Die origin_of(Dwarf_Die entry)
{
	for (int i = 0; i < DEBUG_NESTING_MAX && follow(&entry, DW_AT_abstract_origin, &entry);)
		i++;
	return entry;
}

/* gcc names a function whose parameters it has changed f.isra.0, f.constprop.0 or f.part.0. */
static void notice_clone(const struct binary_symbol *symbol, void *context)
{
	struct function *function = context;

	if (symbol->address == function->address &&
	    (strstr(symbol->name, ".isra") || strstr(symbol->name, ".constprop") ||
	     strstr(symbol->name, ".part")))
		function->altered = true;
}

/*
 * Finds the first location in the list @attribute that is valid at @address. A later one at the
 * same address describes the value after an assignment.
 */
static bool location_at(Dwarf_Attribute *attribute, u64 address, Dwarf_Op **ops, size_t *count)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(attribute, at, &base, &start, &end, ops, count)) > 0;)
		if (start == address || (start < address && address < end))
			return true;
	return false;
}

static bool read_register(const struct function *function, const Dwarf_Op *op, u64 *reg)
{
	const struct frame_abi *abi = frame_abi_of(function->binary->header.e_machine);

	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		*reg = op->atom - DW_OP_reg0;
	else if (op->atom == DW_OP_regx)
		*reg = op->number;
	else
		return false;

	/*
	 * Arguments are never passed in callee-saved registers. Such a location becomes true only
	 * after the prologue.
	 */
	return !abi || *reg >= FRAME_REGS || !(abi->preserved & BIT(*reg));
}

static bool read_constant(const Dwarf_Op *op, u64 *value)
{
	bool literal = op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31;

	*value = literal ? (u64)op->atom - DW_OP_lit0 : op->number;
	return literal || (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts);
}

static enum parameter_place place_of(const struct function *function, Dwarf_Die *instance,
				     u64 *location)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_formudata(dwarf_attr(instance, DW_AT_const_value, &attribute), &value)) {
		*location = value;
		return PLACE_CONSTANT;
	}
	if (!dwarf_attr(instance, DW_AT_location, &attribute))
		return PLACE_NOWHERE;
	if (location_at(&attribute, function->address, &ops, &count)) {
		if (count == 1 && read_register(function, ops, location))
			return PLACE_REGISTER;
		if (function->altered && count == 2 && ops[1].atom == DW_OP_stack_value &&
		    read_constant(ops, location))
			return PLACE_CONSTANT;
	}
	return function->altered ? PLACE_NOWHERE : PLACE_BY_CONVENTION;
}

/* Finds the entry in @scope that stands for the parameter @origin. */
static bool find_instance(Dwarf_Die *scope, const Dwarf_Die *origin, Dwarf_Die *instance)
{
	for (int end = dwarf_child(scope, instance); !end;
	     end = dwarf_siblingof(instance, instance))
		if (origin_of(*instance).addr == origin->addr)
			return true;
	return false;
}

static void add_parameter(struct prototype *out, const struct function *function, Dwarf_Die *entry,
			  Dwarf_Die *instance)
{
	struct parameter *parameter = MEM_PUSH(out->parameters, out->count);
	const char *name = dwarf_diename(entry);

	parameter->name = mem_strdup(name ? name : "");
	parameter->type = debug_type_of(entry);
	parameter->place =
		instance ? place_of(function, instance, &parameter->location) : PLACE_NOWHERE;
}

/* A clone lists its parameters in any order, and may leave some out. */
static void add_clone_parameters(struct prototype *out, struct function *function)
{
	Dwarf_Die origin = origin_of(function->entry), child, instance;

	for (int end = dwarf_child(&origin, &child); !end; end = dwarf_siblingof(&child, &child))
		if (dwarf_tag(&child) == DW_TAG_formal_parameter)
			add_parameter(out, function, &child,
				      find_instance(&function->entry, &child, &instance) ? &instance
											 : NULL);
}

/* The parameters that a C++ template takes as a pack are one level down. */
static void add_parameters(struct prototype *out, const struct function *function, Dwarf_Die *scope)
{
	Dwarf_Die child;

	for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) == DW_TAG_formal_parameter)
			add_parameter(out, function, &child, &child);
		else if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack &&
			 scope == &function->entry)
			add_parameters(out, function, &child);
	}
}

/* rustc's DW_AT_producer also has "clang" in it, but Rust has its own calling convention. */
static bool is_plain_clang(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Die unit;
	const char *producer = dwarf_formstring(
		dwarf_attr(dwarf_diecu(function, &unit, NULL, NULL), DW_AT_producer, &attribute));

	return producer && strstr(producer, "clang") && !strstr(producer, "rustc") &&
	       !dwarf_hasattr(function, DW_AT_calling_convention);
}

/* gcc -g1 lists functions, but neither their parameters nor any type. */
static bool lacks_types(Dwarf_Die *function)
{
	Dwarf_Die unit, child;

	if (dwarf_haschildren(function) > 0 || dwarf_hasattr_integrate(function, DW_AT_prototyped))
		return false;
	for (int end = dwarf_child(dwarf_diecu(function, &unit, NULL, NULL), &child); !end;
	     end = dwarf_siblingof(&child, &child))
		if (dwarf_tag(&child) == DW_TAG_base_type ||
		    dwarf_tag(&child) == DW_TAG_imported_unit)
			return false;
	return true;
}

static struct error *no_dwarf(const struct binary *binary, const char *for_what)
{
	return error_hint(error_new(ERROR_REQUEST, "%s has no DWARF%s", binary->path, for_what),
			  "build it with -g or install its debug symbols, or use $arg1, $arg2...");
}

struct error *parameters_read(const struct binary *binary, int pid, u64 address,
			      struct prototype *out)
{
	struct function function = { binary, address };
	struct debug_info *info = NULL;
	struct error *err = debug_info_open(binary, pid, "info", &info);
	Dwarf_Word convention;
	Dwarf_Die unit;

	if (!info)
		return err ? err : no_dwarf(binary, "");

	/* The assembler's DWARF describes every function as having no parameters. */
	if (!debug_unit_at(info, address, &unit) ||
	    dwarf_srclang(&unit) == DW_LANG_Mips_Assembler ||
	    !debug_function_at(info, &unit, address, &function.entry) ||
	    lacks_types(&function.entry)) {
		debug_info_close(info);
		return no_dwarf(binary, " for this function");
	}
	function.altered = debug_number(&function.entry, DW_AT_calling_convention, &convention) &&
			   convention == DW_CC_nocall;
	if (dwarf_hasattr(&function.entry, DW_AT_abstract_origin))
		error_free(binary_symbols(binary, pid, notice_clone, &function));

	*out = (struct prototype){ .result = debug_type_of(&function.entry),
				   .is_c = debug_is_c(&function.entry),
				   .places_may_be_late =
					   !function.altered && is_plain_clang(&function.entry) };
	debug_types_attach(out, info);
	if (function.altered)
		add_clone_parameters(out, &function);
	else
		add_parameters(out, &function, &function.entry);
	return NULL;
}

#else

#include "lib/elf/debug_info.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct error *parameters_read(const struct binary *binary, int pid, u64 address,
			      struct prototype *out)
{
	return libdw_require("naming a program's parameters");
}

#endif
