#include "lib/probe/fetch.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "lib/btf/kernel_types.h"
#include "lib/probe/kernel.h"
#include "lib/probe/member.h"
#include "lib/probe/parameters.h"

char *fetch_spell(const struct probe_value *value)
{
	if (!value->in_memory)
		return mem_strdup(value->text);
	return mem_printf(
		"%c%s%llu(%s)", value->offset < 0 ? '-' : '+', value->in_user_memory ? "u" : "",
		value->offset < 0 ? -(u64)value->offset : (u64)value->offset, value->text);
}

const char *fetch_obstacle(const struct probe_value *value)
{
	if (!value->missing && value->in_memory && value->offset != (s32)value->offset)
		return FETCH_TOO_FAR;
	return value->missing;
}

struct probe_value fetch_through(const struct probe_value *pointer, s64 offset)
{
	struct probe_value value = { .in_memory = true,
				     .offset = offset,
				     .missing = fetch_obstacle(pointer) };
	AUTO_FREE char *address = fetch_spell(pointer);

	if (snprintf(value.text, sizeof(value.text), "%s", address) >= FETCH_MAX)
		value.missing = "is behind more pointers than the kernel follows";
	return value;
}

/*
 * The kernel takes "@+OFFSET" to be relative to the probe's address minus the probe's file offset.
 * The variable may be in another segment, so OFFSET is not its own file offset.
 */
bool fetch_variable(const struct probe_scope *scope, const char *name, s64 offset,
		    struct probe_value *value)
{
	u64 address;

	if (!probe_find_variable(scope->file, name, &address))
		return false;
	*value = (struct probe_value){ .is_reference = true };
	snprintf(value->text, sizeof(value->text), "@+%lld",
		 (s64)(address + offset - scope->site->address + scope->site->offset));
	return true;
}

char *fetch_from_instruction(const char *fetch, u64 probe_offset)
{
	const struct convention *convention = convention_find(0, false);
	const char *variable = strchr(fetch, '"') ? NULL : strstr(fetch, "@+");
	char *rest;

	if (!variable || !convention)
		return mem_strdup(fetch);

	s64 distance = (s64)(strtoull(variable + 2, &rest, 0) - probe_offset);

	if (distance != (s32)distance)
		return mem_strdup(fetch);
	return mem_printf("%.*s%+lld(%%%s)%s", (int)(variable - fetch), fetch, distance,
			  convention->machine == EM_X86_64 ? "ip" : "pc", rest);
}

static struct error *load_kernel_prototype(struct probe_scope *scope)
{
	if (!*scope->function || strchr(scope->function, '.'))
		return error_hint(error_new(ERROR_REQUEST, "BTF cannot say what parameters %s has",
					    *scope->function
						    ? "a function that the compiler rewrote"
						    : "a bare address"),
				  "write $arg1, $arg2..., going by a disassembly");

	AUTO_ERROR struct error *err =
		kernel_types_prototype(scope->module, scope->function, &scope->signature.prototype);

	if (!err || err->kind != ERROR_REQUEST || err->code != ENOENT || scope->module)
		return TAKE(err);

	AUTO_FREE char *module = probe_kernel_module(scope->function);

	return module ? kernel_types_prototype(module, scope->function, &scope->signature.prototype)
		      : probe_hint_kernel_function(TAKE(err), scope->function);
}

static struct error *needs_convention(const struct probe_scope *scope)
{
	if (scope->convention)
		return NULL;
	return error_hint(error_new(ERROR_REQUEST, "perf2json knows where arguments are only in "
						   "64-bit code for x86 and Arm"),
			  "name a register or a place on the stack, such as +4(%%sp):u32");
}

struct error *fetch_load_signature(struct probe_scope *scope)
{
	if (scope->signature.prototype.reader || !scope->convention)
		return needs_convention(scope);

	struct error *err = scope->file ? parameters_read(scope->file, scope->site,
							  scope->convention, &scope->signature)
					: load_kernel_prototype(scope);

	if (!err)
		signature_settle(&scope->signature, scope->convention);
	return err;
}

struct probe_value fetch_parameter(const struct probe_scope *scope, size_t index)
{
	const struct signature *signature = &scope->signature;

	assert(index < signature->prototype.count);
	return member_whole(scope, &signature->parameters[index],
			    signature->prototype.parameters[index].type);
}

struct probe_value fetch_result(const struct probe_scope *scope)
{
	const struct signature *signature = &scope->signature;
	struct probe_value value =
		member_whole(scope, &signature->result, signature->prototype.result);

	if (!value.type)
		value.missing = "belongs to a function that returns nothing";
	return value;
}

struct error *fetch_needs_entry(const struct probe_scope *scope)
{
	if (scope->on_return)
		return error_hint(
			error_new(ERROR_REQUEST, "a function's arguments are gone when it returns"),
			"fetch them in a probe on its entry, and join the two with --pair");
	if (!scope->at_entry)
		return error_hint(error_new(ERROR_REQUEST, "arguments are known only at the first "
							   "instruction of a function"),
				  "name the register that holds the value there, as %%REGISTER");
	return needs_convention(scope);
}
