/* The "+0" after a function spares each kprobe a search of kallsyms for the function's copies. */
#include "lib/request/text_kprobes.h"

#include <string.h>

#include "lib/host/kallsyms.h"
#include "lib/host/lockdown.h"
#include "lib/host/procfs.h"
#include "lib/host/tracefs.h"
#include "lib/trace/syscall_texts.h"

/* Functions that copy a path from the user, the innermost first. Only the innermost sees all. */
static const char *const path_functions[] = { "do_getname", "getname_flags.part.0",
					      "getname_flags" };

/* Each gets the kernel's copy of an address, in a struct sockaddr_storage of 128 bytes. */
static const char *const socket_functions[] = { "security_socket_connect", "security_socket_bind" };

/* A wrapper gets the task's struct pt_regs, where argv is the call's second argument. */
static const struct {
	const char *name;
	int argv_offset;
} exec_wrappers[] = { { "__x64_sys_execve", 104 }, { "__arm64_sys_execve", 8 } };

struct search {
	unsigned int kinds;
	struct strings *events;
	size_t path_function; /* the index of the best so far */
};

static bool is_named(const struct kallsyms_entry *entry, const char *name)
{
	return entry->name.size == strlen(name) &&
	       !memcmp(entry->name.data, name, entry->name.size);
}

/*
 * One kprobe fetches one string, since the kernel drops a hit whose strings pass 8 KiB, and WARNs.
 * The last kprobe only tells whether there are more arguments.
 */
static void add_argv_kprobes(struct strings *events, const char *wrapper, int argv_offset)
{
	for (int i = 0; i <= TEXT_ARGV_MAX; i++) {
		AUTO_FREE char *element = mem_printf("+u%d(+%d($arg1))", 8 * i, argv_offset);

		strings_add(events, mem_printf("kprobe:%s+0 " TEXT_FIELD_ARGV_INDEX
					       "=\\%d:u8 " TEXT_FIELD_ADDRESS
					       "=%s:x64 " TEXT_FIELD_TEXT "=+0(%s):ustring",
					       wrapper, i, element, element));
	}
}

static bool visit_symbol(const struct kallsyms_entry *entry, void *context)
{
	struct search *search = context;

	for (size_t i = 0; i < ARRAY_SIZE(path_functions); i++)
		if (i < search->path_function && is_named(entry, path_functions[i]))
			search->path_function = i;
	for (size_t i = 0; search->kinds & BIT(TEXT_SOCKET) && i < ARRAY_SIZE(socket_functions);
	     i++)
		if (is_named(entry, socket_functions[i]))
			strings_add(search->events,
				    mem_printf("kprobe:%s+0 " TEXT_FIELD_SOCKET
					       "=+0($arg2):x64[16] " TEXT_FIELD_SOCKET_SIZE
					       "=$arg3:s32",
					       socket_functions[i]));
	for (size_t i = 0; search->kinds & BIT(TEXT_ARGV) && i < ARRAY_SIZE(exec_wrappers); i++)
		if (is_named(entry, exec_wrappers[i].name))
			add_argv_kprobes(search->events, exec_wrappers[i].name,
					 exec_wrappers[i].argv_offset);
	return !entry->module.size;
}

static bool has_kprobes(void)
{
	AUTO_CLOSE int root = -1;

	error_free(tracefs_open_writable("kprobe_events", &root));
	return root >= 0 && !lockdown_hides_kernel();
}

bool text_kprobes_list(unsigned int kinds, struct strings *events)
{
	struct search search = { kinds, events, ARRAY_SIZE(path_functions) };

	if (!has_kprobes())
		return false;
	strings_add(events, mem_strdup("kprobe:do_exit+0 " TEXT_FIELD_WAIT_STATUS "=$arg1:s32"));
	if (kinds)
		error_free(kallsyms_visit(PROCFS, visit_symbol, &search));
	if (!(kinds & BIT(TEXT_PATH)) || search.path_function == ARRAY_SIZE(path_functions))
		return false;

	/*
	 * The kprobe gives the user's pointer, which tells which argument is being copied. The
	 * kretprobe gives the copy: the function returns a struct filename, whose first member
	 * points to the path.
	 */
	strings_add(events, mem_printf("kprobe:%s+0 " TEXT_FIELD_ADDRESS
				       "=$arg1:x64 " TEXT_FIELD_TEXT "=+0($arg1):ustring",
				       path_functions[search.path_function]));
	strings_add(events, mem_printf("kretprobe:%s+0 " TEXT_FIELD_COPY "=+0(+0($retval)):string",
				       path_functions[search.path_function]));
	return true;
}
