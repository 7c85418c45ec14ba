#include "lib/symbols/sites.h"

#include "lib/symbols/dso_tables.h"

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* The kernel makes a signal handler return to the start of one of these, with no call before. */
static bool is_signal_return(struct dsos *dsos, struct dso *dso, u64 offset)
{
	const struct symtab *table = &dsos_load(dsos, dso)->table;
	const struct symbol *symbol = symtab_find(table, offset);
	const char *name = symbol && symbol->start == offset ? symtab_name(table, symbol) : "";

	return !strcmp(name, "__restore_rt") || !strcmp(name, "__kernel_rt_sigreturn");
}

static bool is_interrupt_entry(const char *name)
{
	return starts_with(name, "asm_sysvec_") || starts_with(name, "asm_exc_") ||
	       !strcmp(name, "asm_common_interrupt") || !strcmp(name, "el1h_64_irq") ||
	       !strcmp(name, "el1h_64_sync");
}

/* Returns the source of the instruction, if that is wanted and known. */
static const struct source_places *locate_user(struct sites *sites, struct process *process,
					       const struct range *range, u64 address, bool back,
					       struct location *location)
{
	const struct symbolizer_options *options = &sites->dsos->options;
	struct dso *dso = (struct dso *)range->owner;
	u64 offset = range_offset(range, address);

	back = back && !is_signal_return(sites->dsos, dso, offset);
	dsos_locate(sites->dsos, dso, offset - back, location);
	if (!location->name && (dso->kind == DSO_ANONYMOUS || dso->kind == DSO_MEMFD)) {
		if (!process->jit)
			process->jit = jit_map_new(process->pid, options->live,
						   process->young ? sites->started : 0);
		jit_map_locate(process->jit, address - back, location);
	}
	location->offset += back;
	return options->lines ? dso_source(dsos_load(sites->dsos, dso), offset - back) : NULL;
}

static void locate_kernel(struct sites *sites, u64 address, bool back, struct location *location)
{
	kernel_locate(sites->kernel, address - back, location);

	/* With no symbol and no known start, the offset is 0 and counts from nothing. */
	if (location->name || location->offset)
		location->offset += back;
}

static size_t room_for(const char *text)
{
	return text ? strlen(text) + 1 : 0;
}

static const char *copy_text(char **room, const char *text)
{
	const char *copy = text ? *room : NULL;

	if (text)
		*room = stpcpy(*room, text) + 1;
	return copy;
}

/* One block holds the site, its frames, one more for ->symbol, and then the strings. */
static struct site *site_new(struct sites *sites, u64 address, const struct location *location,
			     const struct source_places *source)
{
	const char *dso = location->dso ?: "[unknown]";
	size_t count = source ? source->count : 1, size = room_for(dso) + room_for(location->name);

	for (size_t i = 0; source && i < count; i++)
		size += room_for(source->items[i].function) + room_for(source->items[i].file);

	struct site *site = mem_alloc(sizeof(*site) + (count + 1) * sizeof(struct frame) + size);
	char *room = (char *)&site->frames[count + 1];
	struct frame host = { .address = address,
			      .offset = location->offset,
			      .has_source = sites->dsos->options.lines };

	host.name = copy_text(&room, location->name);
	host.dso = copy_text(&room, dso);
	for (size_t i = 0; i < count; i++) {
		struct frame *frame = &site->frames[i];

		*frame = host;
		frame->serial = ++sites->serial;
		frame->inlined = i + 1 < count;
		if (frame->inlined)
			frame->name = copy_text(&room, source->items[i].function);
		if (source) {
			frame->file = copy_text(&room, source->items[i].file);
			frame->line = source->items[i].line;
		}
	}
	site->count = count;
	site->symbol = site->frames;
	if (count > 1) {
		host.file = site->frames->file;
		host.line = site->frames->line;
		host.serial = ++sites->serial;
		site->frames[count] = host;
		site->symbol = &site->frames[count];
	}
	return site;
}

static void add_rules(struct sites *sites, struct site *site, const struct range *range,
		      u64 address, bool returned_to)
{
	struct dso *mapped = (struct dso *)range->owner, *dso = dsos_load(sites->dsos, mapped);
	const struct frame_rules *rules =
		dso->tables ? dso_rules(dso, range_offset(range, address), returned_to) : NULL;

	/* A file of another processor has rules for other registers. */
	if (rules && dso_abi(dso) == sites->abi) {
		site->rules = frame_rules_copy(rules);
		site->shortcut = frame_shortcut_of(sites->abi, rules);
	}
	site->is_generated =
		!dso->tables && (mapped->kind == DSO_ANONYMOUS || mapped->kind == DSO_MEMFD);
	if (dso->tables || (mapped->kind == DSO_SPECIAL && strcmp(mapped->path, "[vdso]") != 0))
		site->cut = "tables";
}

static void site_free(struct site *site)
{
	if (site)
		free(site->rules);
	free(site);
}

static struct site *spend(struct sites *sites, struct site *site)
{
	site->next_spent = sites->spent;
	return sites->spent = site;
}

const struct site *sites_make(struct sites *sites, struct process *process, struct site_key key,
			      struct site_slot *slot)
{
	const struct source_places *source = NULL;
	struct location location = { 0 };
	bool returned_to = key.space & 1;

	/* A call can be the last instruction of its mapping, as of its function. */
	const struct range *range =
		process ? ranges_find(&process->mappings, key.address - returned_to) : NULL;

	if (range)
		source = locate_user(sites, process, range, key.address, returned_to, &location);
	else if (process)
		location.lasting = true;
	else if (slot)
		locate_kernel(sites, key.address, returned_to, &location);

	struct site *site = site_new(sites, key.address, &location, source);

	site->cut = "file";
	if (range && sites->abi)
		add_rules(sites, site, range, key.address, returned_to);

	/*
	 * A return probe puts the address of the kernel's [uprobes] page in place of the
	 * caller's.
	 */
	site->can_call = location.dso && strcmp(location.dso, "[uprobes]") != 0;
	site->mapped = location.dso;
	site->in_loader = location.dso && starts_with(basename(location.dso), "ld-");
	site->interrupts = !process && location.name && is_interrupt_entry(location.name);
	if (!location.lasting)
		return spend(sites, site);
	if (slot->site)
		spend(sites, slot->site);
	*slot = (struct site_slot){ key, site };
	return site;
}

void sites_next_record(struct sites *sites)
{
	for (struct site *site; (site = sites->spent); site_free(site))
		sites->spent = site->next_spent;
}

void sites_free(struct sites *sites)
{
	sites_next_record(sites);
	for (size_t i = 0; i < ARRAY_SIZE(sites->slots); i++)
		site_free(sites->slots[i].site);
}
