/*
 * For the probe_*.c files that turn what a user wrote into what the kernel
 * fetches: the place that is probed, and the values that can be named there.
 */
#pragma once

#include "lib/probe/kernel.h"
#include "lib/probe/probe.h"
#include "lib/probe/site.h"
#include "lib/trace/prototype.h"

/* More than any kernel takes for one argument. */
#define FETCH_MAX 256

/* Where a value is, and what is known of its type. */
struct probe_value {
	char text[FETCH_MAX]; /* in the kernel's notation; for one in memory, its base address */
	bool in_memory, in_user_memory;
	s64 offset;	   /* from that address */
	bool is_reference; /* written as +8(...) or @..., so a string is here, and not pointed to */
	const char *missing; /* if it cannot be fetched, why: "is optimised out" */

	u64 type; /* in the scope's prototype; 0 if it is not known */
	u32 bit_offset, bit_size;

	/* A USDT operand has only these for a type. */
	u32 size;
	bool is_signed, is_float;
};

/* How an architecture passes arguments, with registers named as a definition names them. */
struct convention {
	unsigned int machine; /* EM_* */
	const char *const *arguments;
	unsigned int argument_count;
	const char *result;
	unsigned int first_slot; /* how far above the stack pointer the other arguments start */
};

struct probe_scope {
	const char *function;		/* its name, for BTF and for messages */
	const char *module;		/* of a kernel function, if the user named one */
	const struct probe_sites *file; /* null in the kernel */
	const struct probe_site *site;	/* likewise */
	bool on_return, at_entry;
	const struct convention *convention; /* null if it is not known */

	struct prototype prototype; /* read when it is first needed */
	struct warnings *warnings;
};

/* probe_convention.c: @machine is EM_*, or 0 for the kernel's. Null for one that is not known. */
const struct convention *convention_find(unsigned int machine, bool is_go);

/* The integer argument with @index, counted from 0. */
struct probe_value convention_argument(const struct convention *convention, u64 index);

/* Parameter number @index of the scope's prototype. */
struct probe_value convention_parameter(const struct probe_scope *scope, size_t index);

/* The result, with its type. The prototype must have been loaded. */
struct probe_value convention_result(const struct probe_scope *scope);

/* probe_usdt.c: operand number @index of the scope's note. False if it has fewer. */
bool usdt_operand(const struct probe_scope *scope, u64 index, struct probe_value *value);

/* probe_fetch.c: the value that @text, such as "file->f_inode->i_ino", stands for. */
struct error *fetch_parse(struct probe_scope *scope, const char *text, struct probe_value *value);

/* Reads the scope's prototype, unless that is done. */
struct error *fetch_load_prototype(struct probe_scope *scope);

/* Fails unless the scope is the start of a function, where its arguments are in their places. */
struct error *fetch_needs_entry(const struct probe_scope *scope);

/* The memory @offset bytes into the program's variable @name. False if there is none. */
bool fetch_variable(const struct probe_scope *scope, const char *name, s64 offset,
		    struct probe_value *value);

/* The memory at @offset from where @pointer points. */
struct probe_value fetch_through(const struct probe_value *pointer, s64 offset);

/* How the kernel's notation spells @value. The caller frees it. */
char *fetch_spell(const struct probe_value *value);

/* probe_member.c: these two make @value its member @name, or its element @index. */
struct error *member_select(const struct probe_scope *scope, struct probe_value *value,
			    const char *name, bool is_arrow);
struct error *member_index(const struct probe_scope *scope, struct probe_value *value, s64 index);

/* probe_type.c: fills in all of @arg but its names. @type is as written, or null. */
struct error *probe_type_apply(const struct probe_scope *scope, const struct probe_value *value,
			       const char *type, struct probe_arg *arg);

/* Makes @arg one that is always null. */
void probe_type_null(struct probe_arg *arg);

/* probe_args.c: ends @text where its arguments begin, and returns them; "" if there are none. */
const char *probe_args_split(char *text);

/* Adds to @probe what the scope has by itself, then @words, then the object @args. */
struct error *probe_args_add(struct probe *probe, struct probe_scope *scope, const char *words,
			     const json_t *args);

/* probe_file.c: the files that @name means. Each of the target's processes may have its own. */
struct probe_files {
	struct probe_file {
		char *path;
		int pid; /* a thread that has it mapped, or 0 */
		u64 device, inode;
	} * items;
	size_t count;
};

struct error *probe_files_find(const char *name, const struct probe_options *options,
			       struct probe_files *files);
void probe_files_free(struct probe_files *files);
