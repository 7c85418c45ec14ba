#include "lib/symbols/address_cache.h"

#include "lib/symbols/dso_tables.h"

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/*
 * Whether @offset starts a signal trampoline. A signal handler returns there, although no call
 * precedes it.
 */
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
static const struct source_places *locate_user(struct address_cache *cache, struct process *process,
					       const struct range *range, u64 address, bool back,
					       struct location *location)
{
	const struct symbolizer_options *options = &cache->dsos->options;
	struct dso *dso = (struct dso *)range->owner;
	u64 offset = range_offset(range, address);

	back = back && !is_signal_return(cache->dsos, dso, offset);
	dsos_locate(cache->dsos, dso, offset - back, location);
	if (!location->name && (dso->kind == DSO_ANONYMOUS || dso->kind == DSO_MEMFD)) {
		if (!process->jit)
			process->jit = jit_map_new(process->pid, options->live,
						   process->started_in_run ? cache->started : 0);
		jit_map_locate(process->jit, address - back, location);
	}
	location->offset += back;
	return options->lines ? dso_source(dsos_load(cache->dsos, dso), offset - back) : NULL;
}

static void locate_kernel(struct address_cache *cache, u64 address, bool back,
			  struct location *location)
{
	kernel_locate(cache->kernel, address - back, location);

	/* With no symbol and no known module, the offset is meaningless and stays 0. */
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

/*
 * One allocation holds the address_info, its frames, one more frame for ->symbol, and the strings.
 */
static struct address_info *info_new(struct address_cache *cache, u64 address,
				     const struct location *location,
				     const struct source_places *source)
{
	const char *dso = location->dso ?: "[unknown]";
	size_t count = source ? source->count : 1, size = room_for(dso) + room_for(location->name);

	for (size_t i = 0; source && i < count; i++)
		size += room_for(source->items[i].function) + room_for(source->items[i].file);

	struct address_info *info =
		mem_alloc(sizeof(*info) + (count + 1) * sizeof(struct frame) + size);
	char *room = (char *)&info->frames[count + 1];
	struct frame host = { .address = address,
			      .offset = location->offset,
			      .has_source = cache->dsos->options.lines };

	host.name = copy_text(&room, location->name);
	host.dso = copy_text(&room, dso);
	for (size_t i = 0; i < count; i++) {
		struct frame *frame = &info->frames[i];

		*frame = host;
		frame->serial = ++cache->serial;
		frame->inlined = i + 1 < count;
		if (frame->inlined)
			frame->name = copy_text(&room, source->items[i].function);
		if (source) {
			frame->file = copy_text(&room, source->items[i].file);
			frame->line = source->items[i].line;
		}
	}
	info->count = count;
	info->symbol = info->frames;
	if (count > 1) {
		host.file = info->frames->file;
		host.line = info->frames->line;
		host.serial = ++cache->serial;
		info->frames[count] = host;
		info->symbol = &info->frames[count];
	}
	return info;
}

static void add_rules(struct address_cache *cache, struct address_info *info,
		      const struct range *range, u64 address, bool returned_to)
{
	struct dso *mapped = (struct dso *)range->owner, *dso = dsos_load(cache->dsos, mapped);
	const struct frame_rules *rules =
		dso->tables ? dso_rules(dso, range_offset(range, address), returned_to) : NULL;

	/* A file of another processor has rules for other registers. */
	if (rules && dso_abi(dso) == cache->abi) {
		info->rules = frame_rules_copy(rules);
		info->shortcut = frame_shortcut_of(cache->abi, rules);
	}
	info->is_generated =
		!dso->tables && (mapped->kind == DSO_ANONYMOUS || mapped->kind == DSO_MEMFD);
	if (dso->tables || (mapped->kind == DSO_SPECIAL && strcmp(mapped->path, "[vdso]") != 0))
		info->cut = "tables";
}

static void info_free(struct address_info *info)
{
	if (info)
		free(info->rules);
	free(info);
}

static struct address_info *retire(struct address_cache *cache, struct address_info *info)
{
	info->next_retired = cache->retired;
	return cache->retired = info;
}

/* Makes @first the first slot of @pair, and the one that was first the second. */
static const struct address_info *put_first(struct address_slot *pair, struct address_slot first)
{
	pair[1] = pair[0];
	pair[0] = first;
	return first.info;
}

const struct address_info *address_cache_make(struct address_cache *cache, struct process *process,
					      struct address_key key, struct address_slot *pair)
{
	if (pair && address_slot_has(&pair[1], key))
		return put_first(pair, pair[1]);

	const struct source_places *source = NULL;
	struct location location = { 0 };
	bool returned_to = key.space & 1;

	/*
	 * A call can be the last instruction of a mapping, so look up the byte before a return
	 * address.
	 */
	const struct range *range =
		process ? ranges_find(&process->mappings, key.address - returned_to) : NULL;

	if (range)
		source = locate_user(cache, process, range, key.address, returned_to, &location);
	else if (process)
		location.cacheable = true;
	else if (pair)
		locate_kernel(cache, key.address, returned_to, &location);

	struct address_info *info = info_new(cache, key.address, &location, source);

	info->cut = "file";
	if (range && cache->abi)
		add_rules(cache, info, range, key.address, returned_to);

	/*
	 * A return probe puts the address of the kernel's [uprobes] page in place of the
	 * caller's.
	 */
	info->can_call = location.dso && strcmp(location.dso, "[uprobes]") != 0;
	info->mapped = location.dso;
	info->in_loader = location.dso && starts_with(basename(location.dso), "ld-");
	info->interrupts = !process && location.name && is_interrupt_entry(location.name);
	if (!pair || !location.cacheable)
		return retire(cache, info);
	if (pair[1].info)
		retire(cache, pair[1].info);
	return put_first(pair, (struct address_slot){ key, info });
}

void address_cache_next_record(struct address_cache *cache)
{
	for (struct address_info *info; (info = cache->retired); info_free(info))
		cache->retired = info->next_retired;
}

void address_cache_free(struct address_cache *cache)
{
	address_cache_next_record(cache);
	for (size_t i = 0; i < ARRAY_SIZE(cache->pairs); i++) {
		info_free(cache->pairs[i][0].info);
		info_free(cache->pairs[i][1].info);
	}
}
