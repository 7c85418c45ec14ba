/*
 * The tracing data: copies of files from the recording machine's tracefs.
 *
 *	magic, version, byte order, width of perf's own long, page size
 *	"header_page" and that file, "header_event" and that file
 *	the formats of the ftrace system
 *	a count of other systems, each with its name and its formats
 *	kallsyms, printk formats and command names, which are not used here
 */
#include <limits.h>

#include "lib/base/cursor.h"
#include "lib/perfdata/header.h"

static char *copy_text(struct bytes text)
{
	return mem_strndup(text.size ? (const char *)text.data : "", text.size);
}

static char *take_file(struct cursor *c)
{
	return copy_text(cursor_bytes(c, cursor_u64(c)));
}

/*
 * The commit field of a trace page is a long. That tells the kernel's width even
 * for an architecture that is unknown here, or under a 32-bit personality.
 */
static void learn_long_size(struct header *header, const char *header_page)
{
	const char *field = strstr(header_page, " commit;");
	const char *size = field ? strstr(field, "size:") : NULL;
	unsigned long bytes = size ? strtoul(size + strlen("size:"), NULL, 10) : 0;

	if ((bytes != 4 && bytes != 8) || bytes == header->arch->long_size)
		return;
	header->adjusted_arch = *header->arch;
	header->adjusted_arch.long_size = bytes;
	header->arch = &header->adjusted_arch;
}

/* A format that does not parse is left out, and its event's payloads are printed as bytes. */
static void take_formats(struct header *header, struct cursor *c, const char *system)
{
	for (u32 count = cursor_u32(c); count && !c->overrun; count--) {
		AUTO_FREE char *text = take_file(c);
		struct trace_format *format = NULL;
		AUTO_ERROR struct error *err =
			trace_format_parse(system, text, header->arch, &format);

		if (err)
			continue;
		if (idmap_get(&header->formats, format->id))
			trace_format_free(format);
		else
			idmap_put(&header->formats, format->id, format);
	}
}

bool header_add_tracing_data(struct header *header, struct bytes data)
{
	struct cursor c = cursor_over(data);
	struct bytes magic = cursor_bytes(&c, strlen(TRACING_MAGIC));

	if (!magic.size || memcmp(magic.data, TRACING_MAGIC, magic.size))
		return false;
	cursor_string(&c);
	cursor_bytes(&c, 1 + 1 + 4);
	cursor_string(&c);

	AUTO_FREE char *header_page = take_file(&c);

	learn_long_size(header, header_page);
	cursor_string(&c);
	free(take_file(&c));
	take_formats(header, &c, "ftrace");
	for (u32 count = cursor_u32(&c); count && !c.overrun; count--) {
		AUTO_FREE char *system = copy_text(cursor_string(&c));

		/* Each format copies the system's name, so a long name could exhaust memory. */
		if (strlen(system) > NAME_MAX)
			return false;
		take_formats(header, &c, system);
	}
	return !c.overrun;
}
