#include "lib/host/kallsyms.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/cursor.h"
#include "lib/base/file.h"
#include "lib/base/retry.h"

#define MODULES_LIMIT (16 << 20)
#define NOTES_LIMIT (1 << 16)

/* The value of the eight hex digits at @text. Only a letter has bit 6 set. */
static u32 parse_eight_hex(const u8 *text)
{
	u64 x = __builtin_bswap64(load_u64(text));

	x = (x & 0x0f0f0f0f0f0f0f0f) + 9 * (x >> 6 & 0x0101010101010101);
	x = (x | x >> 4) & 0x00ff00ff00ff00ff;
	x = (x | x >> 8) & 0x0000ffff0000ffff;
	return x | x >> 16;
}

/*
 * "ADDRESS TYPE NAME", then perhaps a tab and "[MODULE]". The address has 8 or 16 digits. sscanf()
 * is too slow for 100,000 lines.
 */
static bool parse_line(const u8 *line, const u8 *end, struct kallsyms_entry *entry)
{
	u64 address = 0;

	for (; end - line >= 8 && *line != ' '; line += 8)
		address = address << 32 | parse_eight_hex(line);
	if (end - line < 4)
		return false;

	const u8 *name = line + 3, *tab = memchr(name, '\t', end - name);

	*entry = (struct kallsyms_entry){ address, (char)line[1], { name, (tab ?: end) - name } };
	if (tab)
		entry->module = (struct bytes){ tab + 1, end - tab - 1 };
	return true;
}

struct error *kallsyms_visit(const char *procfs,
			     bool (*visit)(const struct kallsyms_entry *entry, void *context),
			     void *context)
{
	AUTO_FREE char *path = mem_printf("%s/kallsyms", procfs);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	u8 block[1 << 16];
	size_t partial = 0; /* the size of the unfinished line at the start of the block */
	ssize_t got = -1;

	while (fd >= 0 &&
	       (got = TEMP_FAILURE_RETRY(read(fd, block + partial, sizeof(block) - partial))) > 0) {
		const u8 *line = block, *end = block + partial + got, *newline;
		struct kallsyms_entry entry;

		for (; (newline = memchr(line, '\n', end - line)); line = newline + 1)
			if (parse_line(line, newline, &entry) && !visit(&entry, context))
				return NULL;
		partial = end - line;
		memmove(block, line, partial);
	}
	return got < 0 ? error_errno(ERROR_SYSTEM, errno, "cannot read %s", path) : NULL;
}

static bool find_address(const struct kallsyms_entry *entry, void *context)
{
	struct kallsyms_entry *wanted = context;

	if (entry->module.size || entry->name.size != wanted->name.size ||
	    memcmp(entry->name.data, wanted->name.data, entry->name.size))
		return true;
	wanted->address = entry->address;
	return false;
}

u64 kallsyms_address(const char *procfs, const char *name)
{
	struct kallsyms_entry wanted = { .name = bytes_of(name) };

	error_free(kallsyms_visit(procfs, find_address, &wanted));
	return wanted.address;
}

void kallsyms_visit_modules(const char *procfs,
			    void (*visit)(const char *name, u64 start, u64 size, void *context),
			    void *context)
{
	AUTO_FREE char *path = mem_printf("%s/modules", procfs);
	AUTO_FREE char *text = NULL;

	error_free(file_read(AT_FDCWD, path, MODULES_LIMIT, &text, NULL));
	for (char *rest = text; rest;) {
		const char *line = strsep(&rest, "\n");
		char name[64];
		u64 size, start;

		if (sscanf(line, "%63s %llu %*s %*s %*s %llx", name, &size, &start) != 3)
			continue;

		AUTO_FREE char *bracketed = mem_printf("[%s]", name);

		visit(bracketed, start, size, context);
	}
}

char *kallsyms_read_notes(const char *sysfs, const char *module, size_t *size)
{
	AUTO_FREE char *path = module ? mem_printf("%s/module/%.*s/notes/.note.gnu.build-id", sysfs,
						   (int)strlen(module) - 2, module + 1)
				      : mem_printf("%s/kernel/notes", sysfs);
	char *notes = NULL;

	*size = 0;
	error_free(file_read(AT_FDCWD, path, NOTES_LIMIT, &notes, size));
	return notes;
}
