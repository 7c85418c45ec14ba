#include "lib/probe/parameters.h"

#ifndef WITHOUT_LIBDW

#include <dwarf.h>
#include <string.h>

#include "lib/probe/debug_location.h"
#include "lib/probe/debug_types.h"

struct function {
	struct debug_place place;
	Dwarf_Die entry; /* of the function, or of the inlined copy */
	struct signature *signature;
	bool is_global, is_weak;
	bool is_clone;	  /* the compiler has changed its parameters */
	bool lost_result; /* and perhaps removed its result */
	bool has_result;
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
static void notice_symbol(const struct binary_symbol *symbol, void *context)
{
	struct function *function = context;

	if (symbol->address != function->place.address || !symbol->code)
		return;
	function->lost_result |= strstr(symbol->name, ".isra") || strstr(symbol->name, ".part");
	function->is_clone |= function->lost_result || strstr(symbol->name, ".constprop");
	function->is_weak |= symbol->weak;
	function->is_global |= !symbol->local && !strstr(symbol->name, ".llvm.");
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

/* Go lists a function's results among its parameters. */
static bool is_go_result(const struct function *function, Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;
	bool is_result;

	return function->place.convention->is_go &&
	       !dwarf_formflag(dwarf_attr_integrate(entry, DW_AT_variable_parameter, &attribute),
			       &is_result) &&
	       is_result;
}

/* @instance is the entry that has the parameter's location, or null. */
static void add_parameter(struct function *function, Dwarf_Die *entry, Dwarf_Die *instance)
{
	struct signature *out = function->signature;
	struct prototype *prototype = &out->prototype;
	const char *name = dwarf_diename(entry);
	size_t count = prototype->count;
	u64 type = debug_type_of(entry);

	if (is_go_result(function, entry)) {
		prototype->result = prototype->result ? prototype->result : type;
		return;
	}
	*MEM_PUSH(prototype->parameters, prototype->count) =
		(struct parameter){ mem_strdup(name ? name : ""), type };

	struct location *location = MEM_PUSH(out->parameters, count);

	if (instance)
		debug_location_read(&function->place, instance, prototype_shape(prototype, type),
				    location);
}

/* A clone or an inlined copy lists its parameters in any order, and may leave some out. */
static void add_original_parameters(struct function *function)
{
	Dwarf_Die origin = origin_of(function->entry), child, instance;

	for (int end = dwarf_child(&origin, &child); !end; end = dwarf_siblingof(&child, &child))
		if (dwarf_tag(&child) == DW_TAG_formal_parameter)
			add_parameter(function, &child,
				      find_instance(&function->entry, &child, &instance) ? &instance
											 : NULL);
}

/* The parameters that a C++ template takes as a pack are one level down. */
static void add_parameters(struct function *function, Dwarf_Die *scope)
{
	Dwarf_Die child;

	for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) == DW_TAG_formal_parameter)
			add_parameter(function, &child, &child);
		else if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack &&
			 scope == &function->entry)
			add_parameters(function, &child);
	}
}

static bool is_made_by(Dwarf_Die *function, const char *compiler)
{
	Dwarf_Attribute attribute;
	Dwarf_Die unit;
	const char *producer = dwarf_formstring(dwarf_attr_integrate(
		dwarf_diecu(function, &unit, NULL, NULL), DW_AT_producer, &attribute));

	return producer && strstr(producer, compiler);
}

/* Without optimisation, a compiler keeps each parameter in one place in the frame. */
static bool is_optimised(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Die child;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_hasattr(function, DW_AT_call_all_calls) ||
	    dwarf_hasattr(function, DW_AT_GNU_all_call_sites))
		return true;
	for (int end = dwarf_child(function, &child); !end; end = dwarf_siblingof(&child, &child))
		if (dwarf_tag(&child) == DW_TAG_formal_parameter &&
		    (dwarf_getlocation(dwarf_attr(&child, DW_AT_location, &attribute), &ops,
				       &count) ||
		     !count || ops->atom != DW_OP_fbreg))
			return true;
	return false;
}

/*
 * LLVM records any other convention that the source asks for, but silently rewrites an optimised
 * function that no other file can call. gcc does the reverse. Go has passed arguments in registers
 * since its compiler began to say "regabi".
 */
static void judge_adherence(struct function *function)
{
	struct signature *out = function->signature;
	const struct debug_place *place = &function->place;
	Dwarf_Die origin = origin_of(function->entry);
	Dwarf_Word marked = DW_CC_normal;

	debug_number(&function->entry, DW_AT_calling_convention, &marked);
	out->is_inlined = place->is_inlined;
	out->has_true_constants = function->is_clone;
	out->hides_arguments = place->is_llvm && place->is_optimised;
	out->may_skip_arguments = out->hides_arguments && !function->is_weak;
	out->keeps_order = (place->is_llvm || place->convention->is_go) &&
			   (marked == DW_CC_normal || marked == DW_CC_nocall);
	if (place->is_inlined || function->lost_result || marked == DW_CC_nocall)
		out->adherence = ADHERES_NOT;
	else if (place->convention->is_go)
		out->adherence = is_made_by(&function->entry, "regabi") ? ADHERES : ADHERES_NOT;
	else if (function->is_clone || marked != DW_CC_normal || !debug_is_c_or_cxx(&origin))
		out->adherence = ADHERES_PERHAPS;
	else if (place->is_llvm)
		out->adherence =
			function->is_global || !place->is_optimised ? ADHERES : ADHERES_PERHAPS;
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

static bool find_entries(struct function *function, const struct probe_site *site)
{
	struct debug_place *place = &function->place;
	Dwarf_Die unit;

	/* The assembler's DWARF describes every function as having no parameters. */
	if (!debug_unit_at(place->info, site->address, &unit) ||
	    dwarf_srclang(&unit) == DW_LANG_Mips_Assembler ||
	    !debug_function_at(place->info, &unit, site->address, &place->function) ||
	    lacks_types(&place->function))
		return false;
	function->entry = place->function;
	return !site->is_inlined || dwarf_offdie(dwarf_cu_getdwarf(place->function.cu),
						 site->die_offset, &function->entry);
}

struct error *parameters_read(struct probe_sites *file, const struct probe_site *site,
			      const struct convention *convention, struct signature *out)
{
	struct function function = { .signature = out };
	struct debug_place *place = &function.place;
	struct error *err =
		file->debug ? NULL : debug_info_open(file->binary, file->pid, "info", &file->debug);
	struct debug_info *info = file->debug;

	if (!info)
		return err ? err : no_dwarf(file->binary, "");
	*place = (struct debug_place){ info, convention, .address = site->address,
				       .is_inlined = site->is_inlined, .mark = site->mark };
	if (!find_entries(&function, site))
		return no_dwarf(file->binary, " for this function");
	place->is_llvm = is_made_by(&place->function, "clang");
	place->is_optimised = is_optimised(&place->function);
	if (!site->is_inlined &&
	    (place->is_llvm || dwarf_hasattr(&function.entry, DW_AT_abstract_origin)))
		error_free(binary_symbols(file->binary, file->pid, notice_symbol, &function));

	*out = (struct signature){ .prototype.result = debug_type_of(&function.entry) };
	debug_types_attach(&out->prototype, info);
	judge_adherence(&function);
	if (function.is_clone || site->is_inlined)
		add_original_parameters(&function);
	else
		add_parameters(&function, &function.entry);
	return NULL;
}

#else

#include "lib/elf/debug_info.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct error *parameters_read(struct probe_sites *file, const struct probe_site *site,
			      const struct convention *convention, struct signature *out)
{
	return libdw_require("naming a program's parameters");
}

#endif
