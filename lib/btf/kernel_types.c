#include "lib/btf/kernel_types.h"

#ifdef WITHOUT_LIBBPF

struct error *kernel_types_prototype(const char *module, const char *function,
				     struct prototype *prototype)
{
	(void)module;
	(void)prototype;
	return error_hint(error_new(ERROR_REQUEST,
				    "the parameters of %s come from BTF, and this perf2json was "
				    "built without libbpf",
				    function),
			  "write $arg1 or +OFFSET($arg1), or build it without WITHOUT=libbpf");
}

bool kernel_types_constant(const char *module, const char *name, s64 *value)
{
	(void)module;
	(void)name;
	*value = 0;
	return false;
}

bool kernel_types_has_member(const char *structure, const char *member)
{
	(void)structure;
	(void)member;
	return false;
}

#else

#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/suggest.h"
#include "lib/btf/libbpf.h"

/* BTF is checked by the kernel, so this only bounds the names of absurdly nested types. */
#define NAME_DEPTH_MAX 16

struct constant {
	const char *name;
	s64 value;
};

/* The BTF of the kernel or of one module. */
struct types {
	char *module;
	struct btf *btf;	    /* null if there is none */
	int code;		    /* the errno, if ->btf is null */
	u32 first;		    /* its lowest type id; a module's ids follow the kernel's */
	struct constant *constants; /* sorted by name; null until first needed */
	size_t constant_count;
	struct types *next;
};

/* Every BTF that has been asked for, newest first. */
static struct types *loaded;
static pthread_mutex_t loaded_lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((destructor)) static void unload(void)
{
	for (struct types *types; (types = loaded); free(types)) {
		loaded = types->next;
		btf__free(types->btf);
		free(types->constants);
		free(types->module);
	}
}

/* @module is "" for the kernel. The caller holds the lock. */
static struct types *load(const char *module)
{
	for (struct types *types = loaded; types; types = types->next)
		if (!strcmp(types->module, module))
			return types;

	struct btf *kernel = *module ? load("")->btf : NULL;
	struct types *types = mem_alloc(sizeof(*types));

	libbpf_set_print(NULL);
	errno = ENOENT;
	if (!*module)
		types->btf = null_if_failed(btf__load_vmlinux_btf());
	else if (kernel && file_name_is_plain(module))
		types->btf = null_if_failed(btf__load_module_btf(module, kernel));
	types->code = errno == ESRCH ? ENOENT : errno;
	types->first = kernel ? btf__type_cnt(kernel) : 1;
	types->module = mem_strdup(module);
	types->next = loaded;
	return loaded = types;
}

static const struct btf_type *resolve(const struct btf *btf, u64 type)
{
	int id = btf__resolve_type(btf, type);

	return btf__type_by_id(btf, id < 0 ? 0 : id);
}

static const char *name_of(const struct btf *btf, const struct btf_type *type)
{
	return btf__name_by_offset(btf, type->name_off);
}

static struct type_shape integer_shape(const struct btf *btf, const struct btf_type *type)
{
	struct type_shape shape = { TYPE_INTEGER, type->size,
				    btf_int_encoding(type) & BTF_INT_SIGNED };

	if (btf_int_encoding(type) & BTF_INT_BOOL)
		shape.class = TYPE_BOOL;
	else if (!strcmp(name_of(btf, type), "char"))
		shape.class = TYPE_CHAR;
	return shape;
}

static struct type_shape read_shape(void *btf, u64 id)
{
	const struct btf_type *type = resolve(btf, id);
	s64 measured = btf__resolve_size(btf, id);
	u64 size = measured < 0 ? 0 : measured;

	if (btf_is_int(type))
		return integer_shape(btf, type);
	if (btf_is_any_enum(type))
		return (struct type_shape){ TYPE_ENUM, size, btf_kflag(type) };
	if (btf_is_ptr(type))
		return (struct type_shape){ TYPE_POINTER, size, .target = type->type };
	if (btf_is_array(type))
		return (struct type_shape){ TYPE_ARRAY, size, .target = btf_array(type)->type };
	if (btf_is_composite(type))
		return (struct type_shape){ TYPE_STRUCT, size };
	return (struct type_shape){ btf_is_float(type) ? TYPE_FLOAT : TYPE_VOID, size };
}

static char *spell(const struct btf *btf, u32 id, unsigned int depth)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	if (!id || !type || depth > NAME_DEPTH_MAX)
		return mem_strdup("void");

	const char *name = *name_of(btf, type) ? name_of(btf, type) : "{...}";

	if (btf_is_union(type) || (btf_is_fwd(type) && btf_kflag(type)))
		return mem_printf("union %s", name);
	if (btf_is_struct(type) || btf_is_fwd(type))
		return mem_printf("struct %s", name);
	if (btf_is_any_enum(type))
		return mem_printf("enum %s", name);
	if (!btf_is_ptr(type) && !btf_is_mod(type) && !btf_is_array(type) &&
	    !btf_is_func_proto(type))
		return mem_strdup(name);

	AUTO_FREE char *inner =
		spell(btf, btf_is_array(type) ? btf_array(type)->type : type->type, depth + 1);
	bool is_pointer = inner[strlen(inner) - 1] == '*';

	if (btf_is_ptr(type))
		return mem_printf(is_pointer ? "%s*" : "%s *", inner);
	if (btf_is_array(type))
		return mem_printf("%s[%u]", inner, btf_array(type)->nelems);
	if (btf_is_func_proto(type))
		return mem_printf("%s (...)", inner);
	if (btf_is_const(type))
		return mem_printf(is_pointer ? "%sconst" : "const %s", inner);
	return TAKE(inner);
}

static char *read_name(void *btf, u64 id)
{
	return spell(btf, id, 0);
}

static struct type_member member_at(const struct btf *btf, const struct btf_type *type, u32 index)
{
#ifndef LIBBPF_LACKS_ENUM64
	if (btf_is_enum64(type))
		return (struct type_member){
			btf__name_by_offset(btf, btf_enum64(type)[index].name_off),
			.value = (s64)btf_enum64_value(&btf_enum64(type)[index]),
		};
#endif
	if (btf_is_enum(type)) {
		const struct btf_enum *constant = &btf_enum(type)[index];

		return (struct type_member){
			btf__name_by_offset(btf, constant->name_off),
			.value = btf_kflag(type) ? (s64)constant->val : (s64)(u32)constant->val,
		};
	}
	return (struct type_member){
		btf__name_by_offset(btf, btf_members(type)[index].name_off),
		btf_members(type)[index].type,
		btf_member_bit_offset(type, index),
		btf_member_bitfield_size(type, index),
	};
}

static void read_members(void *btf, u64 id, type_member_visitor *visit, void *context)
{
	const struct btf_type *type = resolve(btf, id);

	for (u32 i = 0; (btf_is_composite(type) || btf_is_any_enum(type)) && i < btf_vlen(type);
	     i++) {
		struct type_member member = member_at(btf, type, i);

		visit(&member, context);
	}
}

static const struct type_reader reader = { read_shape, read_name, read_members };

static struct error *no_function(const struct types *types, const char *function)
{
	struct suggestion nearest = { .typed = function };
	struct error *err = error_new(ERROR_REQUEST, "the BTF of %s has no function \"%s\"",
				      *types->module ? types->module : "this kernel", function);

	for (u32 id = types->first; id < btf__type_cnt(types->btf); id++)
		if (btf_is_func(btf__type_by_id(types->btf, id)))
			suggest_offer(&nearest,
				      name_of(types->btf, btf__type_by_id(types->btf, id)));
	return suggest_hint(&nearest, error_kernel_lacks(err),
			    "choose one that /proc/kallsyms lists, or write $arg1, $arg2...");
}

static struct error *no_types(const struct types *types)
{
	struct error *err = error_errno(ERROR_SYSTEM, types->code, "cannot read the BTF of %s",
					*types->module ? types->module : "this kernel");

	return error_hint(err, "write $arg1 or +OFFSET($arg1), or use a kernel built with "
			       "CONFIG_DEBUG_INFO_BTF=y" LIBBPF_AGE_HINT);
}

struct error *kernel_types_prototype(const char *module, const char *function,
				     struct prototype *prototype)
{
	pthread_mutex_lock(&loaded_lock);

	const struct types *types = load(module ? module : "");

	pthread_mutex_unlock(&loaded_lock);
	if (!types->btf)
		return no_types(types);

	/* A module's own function must win over one of the same name in the kernel. */
	for (u32 id = types->first; id < btf__type_cnt(types->btf); id++) {
		const struct btf_type *type = btf__type_by_id(types->btf, id);

		if (!btf_is_func(type) || strcmp(name_of(types->btf, type), function))
			continue;
		type = btf__type_by_id(types->btf, type->type);
		*prototype = (struct prototype){ .result = type->type,
						 .reader = &reader,
						 .data = types->btf };

		/* A last parameter of type void stands for "...". */
		for (u32 i = 0; i < btf_vlen(type) && btf_params(type)[i].type; i++)
			*MEM_PUSH(prototype->parameters, prototype->count) = (struct parameter){
				mem_strdup(btf__name_by_offset(types->btf,
							       btf_params(type)[i].name_off)),
				btf_params(type)[i].type,
			};
		return NULL;
	}
	return no_function(types, function);
}

static void index_constant(const struct type_member *member, void *context)
{
	struct types *types = context;

	*MEM_PUSH(types->constants, types->constant_count) =
		(struct constant){ member->name, member->value };
}

static int compare_constants(const void *left, const void *right)
{
	return strcmp(((const struct constant *)left)->name,
		      ((const struct constant *)right)->name);
}

static bool find_constant(struct types *types, const char *name, s64 *value)
{
	if (types->btf && !types->constants) {
		for (u32 id = types->first; id < btf__type_cnt(types->btf); id++)
			if (btf_is_any_enum(btf__type_by_id(types->btf, id)))
				read_members(types->btf, id, index_constant, types);
		if (types->constants)
			qsort(types->constants, types->constant_count, sizeof(struct constant),
			      compare_constants);
	}
	if (!types->constants)
		return false;

	const struct constant *end = types->constants + types->constant_count;
	const struct constant *found =
		bsearch(&(struct constant){ name }, types->constants, types->constant_count,
			sizeof(*found), compare_constants);

	if (!found)
		return false;
	*value = found->value;
	while (found > types->constants && !strcmp(found[-1].name, name))
		found--;
	for (; found < end && !strcmp(found->name, name); found++)
		if (found->value != *value)
			return false;
	return true;
}

bool kernel_types_constant(const char *module, const char *name, s64 *value)
{
	pthread_mutex_lock(&loaded_lock);

	bool found =
		find_constant(load(""), name, value) || find_constant(load(module), name, value);

	pthread_mutex_unlock(&loaded_lock);
	return found;
}

bool kernel_types_has_member(const char *structure, const char *member)
{
	pthread_mutex_lock(&loaded_lock);

	const struct btf *btf = load("")->btf;

	pthread_mutex_unlock(&loaded_lock);

	int id = btf ? btf__find_by_name_kind(btf, structure, BTF_KIND_STRUCT) : 0;
	const struct btf_type *type = id > 0 ? btf__type_by_id(btf, id) : NULL;

	for (size_t i = 0; type && i < btf_vlen(type); i++)
		if (!strcmp(btf__name_by_offset(btf, btf_members(type)[i].name_off), member))
			return true;
	return false;
}

#endif
