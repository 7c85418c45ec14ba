#include "lib/syscall/signatures.h"

#include "lib/base/pattern.h"
#include "lib/trace/syscall_names.h"

/* The calls whose 32-bit form has other arguments than the native call of the same name. */
#define UNLIKE_NATIVE \
	"{mmap,select,umount,p{read,write}64,readahead,fallocate,sync_file_range,fadvise64," \
	"fanotify_mark,lookup_dcookie}"

/* The arguments that are addresses, though the kernel declares them as unsigned long. */
#define ADDRESS_ARGUMENTS "{addr,new_addr,start,brk,newsp,tls}"

#define FD_ARGUMENTS "{fd,fildes,oldfd,newfd}"

void signatures_init(struct signatures *all, const struct arch *arch, const char *tracefs)
{
	all->arch = arch;
	all->tracefs = strcmp(arch->name, arch_host()->name) ? NULL : tracefs_new(tracefs);

	const char *where;
	AUTO_ERROR struct error *err = all->tracefs ? tracefs_locate(all->tracefs, &where) : NULL;

	if (err)
		tracefs_free(TAKE(all->tracefs));
	syscall_names_load(arch, &all->names[0]);
	syscall_names_load_compat(arch, &all->names[1]);
}

static void signature_free(void *value)
{
	struct signature *call = value;

	for (size_t i = 0; i < call->count; i++) {
		free(call->arguments[i].field.name);
		free(call->arguments[i].hex_name);
		argument_names_free(call->arguments[i].names);
	}
	free(call->name);
	free(call);
}

void signatures_free(struct signatures *all)
{
	idmap_clear(&all->known, signature_free);
	strings_free(&all->names[0]);
	strings_free(&all->names[1]);
	call_set_free(&all->selected);
	tracefs_free(all->tracefs);
}

static struct trace_format *read_format(const struct signatures *all, const char *call)
{
	AUTO_FREE char *name = mem_printf("syscalls:sys_enter_%s", syscall_tracepoint_name(call));
	AUTO_FREE char *text = NULL;
	struct trace_format *format = NULL;

	if (all->tracefs)
		error_free(tracefs_format_if_any(all->tracefs, name, &text));
	if (text)
		error_free(trace_format_parse("syscalls", text, all->arch, &format));
	return format;
}

static struct trace_field shape_of(const struct trace_field *field)
{
	struct trace_field shape = { mem_strdup(field->name), .kind = field->kind,
				     .width = field->width, .has_sign = field->has_sign };

	if (shape.kind == FIELD_NUMBER && pattern_matches(ADDRESS_ARGUMENTS, shape.name))
		shape.kind = FIELD_ADDRESS;

	/* The kernel declares many an fd as unsigned, which would make -1 into 4294967295. */
	if (shape.kind == FIELD_NUMBER && pattern_matches(FD_ARGUMENTS, shape.name)) {
		shape.width = sizeof(int);
		shape.has_sign = true;
	}
	return shape;
}

static void add_arguments(struct signature *call, const struct trace_format *format)
{
	for (size_t i = 0; format && i < format->field_count; i++) {
		const struct trace_field *field = &format->fields[i];

		if (!field->is_common && field->kind <= FIELD_BOOLEAN &&
		    call->count < SYSCALL_ARGUMENTS)
			call->arguments[call->count++].field = shape_of(field);
	}
	for (; !format && call->count < SYSCALL_ARGUMENTS; call->count++)
		call->arguments[call->count].field =
			(struct trace_field){ mem_printf("arg%zu", call->count),
					      .kind = FIELD_NUMBER, .width = sizeof(u64) };
}

static NOINLINE struct signature *signature_new(const struct signatures *all, s32 number,
						bool is_compat)
{
	const struct strings *names = &all->names[is_compat];
	const char *name = (size_t)number < names->count ? names->items[number] : "";
	const char *like = is_compat && pattern_matches(UNLIKE_NATIVE, name) ? "" : name;

	/*
	 * A 32-bit clone has the native flags, but swaps two other arguments, so skip the format.
	 */
	bool has_format = *like && !(is_compat && !strcmp(name, "clone"));
	AUTO_TRACE_FORMAT struct trace_format *format = has_format ? read_format(all, like) : NULL;
	struct signature *call = mem_alloc(sizeof(*call));

	call->name = *name ? mem_strdup(name) : mem_printf("syscall_%d", number);
	call->is_selected = call_set_has(&all->selected, call->name);
	call->returns_address = pattern_matches("{mmap{,2},mremap,brk,shmat}", name);
	call->returns_twice = pattern_matches("{clone{,3},{,v}fork}", name);
	call->never_returns = pattern_matches("exit{,_group}", name);
	add_arguments(call, format);
	for (size_t i = 0; i < call->count; i++) {
		struct argument *argument = &call->arguments[i];

		argument->names = argument_names_new(like, i, all->arch);
		argument->text = syscall_text_kind(like, i);
		argument->hex_name = mem_printf("%s_hex", argument->field.name);
		if (argument->text)
			argument->field.kind = FIELD_ADDRESS;
		if (is_compat)
			argument->field.width = min_u64(argument->field.width, sizeof(u32));
	}
	return call;
}

const struct signature *signatures_get(struct signatures *all, s32 number, bool is_compat)
{
	const u64 key = (u64)(u32)number << 1 | is_compat;
	struct signature *call = idmap_get(&all->known, key);

	if (!call)
		idmap_put(&all->known, key, call = signature_new(all, number, is_compat));
	return call;
}
