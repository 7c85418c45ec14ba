#include "lib/symbols/kernel.h"

#include "lib/base/clock.h"
#include "lib/host/kallsyms.h"

#define CHECK_INTERVAL (5 * NS_PER_MS)
#define KSYMBOL_UNREGISTER 1

/* The kernel or one module, as a recording describes it. */
struct kernel_part {
	struct range_owner owner;
	char *file;
	char *module; /* as kallsyms calls it; null for the kernel itself */
	struct build_id build_id;
	u64 anchor;    /* where the module or the kernel's text started */
	bool by_stext; /* the anchor is _stext, not _text */

	bool checked, present; /* whether the same build is running now */
	u64 shift;	       /* what to add to a recorded address */
};

void kernel_init(struct kernel *kernel, const struct dsos *dsos, const char *procfs,
		 const char *sysfs)
{
	*kernel = (struct kernel){ .dsos = dsos, .procfs = procfs, .sysfs = sysfs };
}

void kernel_free(struct kernel *kernel)
{
	ranges_clear(&kernel->part_ranges);
	for (size_t i = 0; i < kernel->part_count; i++) {
		free(kernel->parts[i]->file);
		free(kernel->parts[i]->module);
		free(kernel->parts[i]);
	}
	free(kernel->parts);
	kernel_table_free(&kernel->kallsyms);
	jit_code_free(&kernel->generated);
	free(kernel->modules);
}

/* "[snd_pcm]" for both "/lib/modules/6.1.0/snd-pcm.ko.xz" and "[snd_pcm]". */
static char *module_name(const char *file)
{
	const char *slash = strrchr(file, '/');
	const char *base = slash ? slash + 1 : file + (*file == '[');
	char *name = mem_printf("[%.*s]", (int)strcspn(base, ".]"), base);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static void observe_mapping(struct kernel *kernel, const struct mapping *mapping)
{
	struct kernel_part *part = mem_alloc(sizeof(*part));
	char *file = mem_printf("%.*s", (int)mapping->filename.size, mapping->filename.data);

	/*
	 * The kernel's mapping is called KERNEL_DSO plus a symbol's name, and pgoff is that
	 * symbol's address.
	 */
	if (!strncmp(file, KERNEL_DSO, strlen(KERNEL_DSO))) {
		part->by_stext = !strcmp(file + strlen(KERNEL_DSO), "_stext");
		part->anchor = mapping->pgoff;
		file[strlen(KERNEL_DSO)] = '\0';
		kernel->core = part;
	} else if (*file == '[' || *file == '/') {
		part->module = module_name(file);
		part->anchor = mapping->addr;
	} else {
		/* Another view of the kernel's text, such as an entry trampoline. */
		free(file);
		free(part);
		return;
	}
	part->file = file;
	part->build_id = build_id_from(mapping->build_id);
	*MEM_PUSH(kernel->parts, kernel->part_count) = part;
	kernel->version++;

	/* Old recordings give the kernel the whole address space. */
	u64 start = part->module ? mapping->addr : max_u64(mapping->addr, part->anchor);

	ranges_put(&kernel->part_ranges,
		   (struct range){ start, mapping->addr + min_u64(mapping->len, ~mapping->addr), 0,
				   &part->owner });
}

static void observe_ksymbol(struct kernel *kernel, const struct record *rec)
{
	struct cursor c = cursor_over(rec->body);
	u64 address = cursor_u64(&c);
	u32 size = cursor_u32(&c);
	u16 type = cursor_u16(&c), flags = cursor_u16(&c);
	struct bytes name = cursor_string(&c);

	if (flags & KSYMBOL_UNREGISTER)
		name.size = 0;
	if (!c.overrun && type == 1) /* a BPF program */
		jit_code_add(&kernel->generated, address, size, name);
	kernel->version++;
}

void kernel_observe(struct kernel *kernel, const struct record *rec)
{
	struct mapping mapping;

	if (rec->type == PERF_RECORD_KSYMBOL)
		observe_ksymbol(kernel, rec);
	else if ((rec->type == PERF_RECORD_MMAP || rec->type == PERF_RECORD_MMAP2) &&
		 (rec->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL &&
		 record_mapping(rec, &mapping))
		observe_mapping(kernel, &mapping);
}

static void load(struct kernel *kernel)
{
	struct error *err;

	kernel->loaded = true;
	if (kernel->dsos->options.same_kernel) {
		free(kernel->modules);
		kernel->modules = kernel_table_list_modules(kernel->procfs);
		kernel_table_free(&kernel->kallsyms);
		err = kernel_table_read(kernel->procfs, &kernel->kallsyms);
	} else {
		err = error_hint(error_new(ERROR_DATA, "the records come from another kernel or "
						       "boot, or the kernel's address is hidden"),
				 "decode them as root on the machine that recorded them");
	}
	if (err)
		warnings_put(kernel->dsos->warnings, error_context(err, "no kernel symbols"));
}

/* Whether a module has come or gone since kallsyms was read. */
static bool is_outdated(struct kernel *kernel)
{
	if (!kernel->dsos->options.live || !kernel->kallsyms.table.count ||
	    clock_now() < kernel->check_at)
		return false;

	u64 before = clock_now();
	AUTO_FREE char *modules = kernel_table_list_modules(kernel->procfs);
	u64 after = clock_now();

	/* Spend at most 2% of the time rereading /proc/modules. */
	kernel->check_at = after + max_u64(CHECK_INTERVAL, 50 * (after - before));
	return strcmp(modules, kernel->modules);
}

struct build_id kernel_build_id(const char *sysfs, const char *module)
{
	size_t size;
	AUTO_FREE char *notes = kallsyms_read_notes(sysfs, module, &size);

	for (struct cursor c = cursor_over((struct bytes){ (u8 *)notes, size }); cursor_left(&c);) {
		u32 owner_size = cursor_u32(&c), body_size = cursor_u32(&c), type = cursor_u32(&c);
		struct bytes owner = cursor_bytes(&c, owner_size + (-owner_size & 3ULL));
		struct bytes body = cursor_bytes(&c, body_size);

		if (type == NT_GNU_BUILD_ID && owner.size == 4 && !memcmp(owner.data, "GNU", 4))
			return build_id_from(body);
		cursor_bytes(&c, -body_size & 3);
	}
	return (struct build_id){ 0 };
}

static u64 running_anchor(const struct kernel *kernel, const struct kernel_part *part)
{
	if (!part->module)
		return part->by_stext ? kernel->kallsyms.stext : kernel->kallsyms.text;

	const char *line = strstr(kernel->modules, part->module);

	return line ? strtoull(line + strlen(part->module), NULL, 16) : 0;
}

static void check_part(struct kernel *kernel, struct kernel_part *part)
{
	const struct build_id *recorded =
		part->build_id.size ? &part->build_id : dsos_expected(kernel->dsos, part->file);
	struct build_id running = kernel_build_id(kernel->sysfs, part->module);
	u64 anchor = running_anchor(kernel, part);
	const char *trouble = NULL;

	if (!part->anchor)
		trouble = "its address was hidden from the recording";
	else if (!anchor)
		trouble = "it is not loaded now";
	else if (recorded && running.size && !build_id_equal(recorded, &running))
		trouble = "another build of it is running now";
	if (trouble)
		warnings_add(kernel->dsos->warnings, "no symbols for %s: %s", part->file, trouble);
	part->checked = true;
	part->present = !trouble;
	part->shift = anchor - part->anchor;
}

/*
 * Moves a recorded @address to where it is in the running kernel, and finds its symbol. With no
 * @part the address moves with the kernel itself, and may match a module's symbol only if the
 * kernel has not moved.
 */
static struct symbol *find_recorded(struct kernel *kernel, struct kernel_part *part, u64 *address)
{
	struct kernel_part *home = part ? part : kernel->core;

	if (!home->checked)
		check_part(kernel, home);
	if (!home->present)
		return NULL;

	struct symbol *symbol = symtab_find(&kernel->kallsyms.table, *address += home->shift);

	if (!symbol)
		return NULL;
	if (home->module)
		return strcmp(kernel->kallsyms.modules[symbol->module].name, home->module) ? NULL
											   : symbol;
	return !symbol->module || !home->shift ? symbol : NULL;
}

static struct symbol *find(struct kernel *kernel, const struct range *range, u64 address,
			   u64 *offset)
{
	struct symbol *symbol;

	if (unlikely(!kernel->loaded))
		load(kernel);
	if (!kernel->kallsyms.table.count)
		return NULL;
	if (range || kernel->core) {
		symbol = find_recorded(kernel, range ? (struct kernel_part *)range->owner : NULL,
				       &address);
	} else {
		symbol = symtab_find(&kernel->kallsyms.table, address);
		if ((!symbol || symbol->module) && is_outdated(kernel)) {
			load(kernel);
			symbol = symtab_find(&kernel->kallsyms.table, address);
		}
	}
	if (symbol)
		*offset = address - symbol->start;
	return symbol;
}

void kernel_locate(struct kernel *kernel, u64 address, struct location *location)
{
	if (jit_code_locate(&kernel->generated, address, location)) {
		location->dso = "[bpf]";
		return;
	}

	const struct range *range = ranges_find(&kernel->part_ranges, address);
	const struct kernel_part *part = range ? (const struct kernel_part *)range->owner : NULL;
	struct symbol *symbol = find(kernel, range, address, &location->offset);

	location->dso = KERNEL_DSO;
	if (symbol) {
		location->name = symtab_readable(&kernel->kallsyms.table, symbol);
		location->dso = kernel->kallsyms.modules[symbol->module].name;
		location->cacheable = !symbol->module || part;
	} else if (part && part->anchor) {
		location->offset = address - part->anchor;
	}
	if (part && part->module)
		location->dso = part->file;
}

const char *kernel_symbol(struct kernel *kernel, u64 address, u64 *offset)
{
	const struct symbol *symbol =
		find(kernel, ranges_find(&kernel->part_ranges, address), address, offset);

	return symbol ? symtab_name(&kernel->kallsyms.table, symbol) : NULL;
}
