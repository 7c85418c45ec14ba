/* Warnings for a breakpoint that watches code as if it were data, or the reverse. */
#include <elf.h>
#include <sys/mman.h>

#include "lib/diagnose/lint_rule.h"
#include "lib/elf/search.h"
#include "lib/elf/search_file.h"
#include "lib/host/procfs.h"

struct code_search {
	u64 address;
	char *file; /* the mapped file, if the address is in an executable mapping */
	bool is_mapped;
};

static void visit_mapping(const struct mapping *mapping, void *context)
{
	struct code_search *search = context;

	if (search->is_mapped || search->address - mapping->addr >= mapping->len)
		return;
	search->is_mapped = true;
	if (mapping->prot & PROT_EXEC)
		search->file =
			mem_strndup((const char *)mapping->filename.data, mapping->filename.size);
}

/* The STT_* type of @name in @file, or STT_NOTYPE. */
static int type_in_file(const char *file, const char *name)
{
	AUTO_BINARY struct binary *binary = NULL;
	AUTO_MATCHES struct matches matches = { 0 };
	AUTO_ERROR struct error *err = search_file(file, &binary);

	if (!err)
		err = search_symbols(binary, 0, name, SEARCH_ANY, &matches);
	return err || !matches.count ? STT_NOTYPE : matches.items[0].type;
}

/* The STT_* type of a mem: event's symbol. An executable mapping can have constants in it too. */
static int symbol_type(const struct lint_subject *s)
{
	const struct target *target = s->event->target;
	struct code_search search = { .address = s->p->attr.config1 };

	if (!s->event->variable)
		return STT_NOTYPE;
	if (target->kind != TARGET_TASKS)
		return s->facts->program ? type_in_file(s->facts->program, s->event->variable)
					 : STT_NOTYPE;
	if (target->subjects.count)
		error_free(
			procfs_mappings(PROCFS, target->subjects.items[0], visit_mapping, &search));

	AUTO_FREE char *file = search.file;

	if (file)
		return type_in_file(file, s->event->variable);
	return search.is_mapped ? STT_OBJECT : STT_NOTYPE;
}

static struct error *access_does_not_suit_symbol(const struct lint_subject *s)
{
	const char *name = s->event->variable;
	bool executes = s->attr->bp_type & HW_BREAKPOINT_X;
	int type = symbol_type(s);

	if (type != (executes ? STT_OBJECT : STT_FUNC))
		return NULL;

	AUTO_FREE char *fix = mem_printf("write mem:%s:%s", name, executes ? "rw" : "x");

	if (executes)
		return LINT_WARNING("bp_type", fix,
				    "%s is data, so a breakpoint on executing it never fires",
				    name);
	return LINT_WARNING("bp_type", fix,
			    "%s is a function, and calling it neither reads nor writes it, so the "
			    "breakpoint never fires",
			    name);
}

lint_rule *const lint_breakpoint_rules[] = {
	access_does_not_suit_symbol,
	NULL,
};
