#include "lib/perfdata/kernel.h"

#include <sys/utsname.h>

#include "lib/host/kallsyms.h"
#include "lib/host/procfs.h"
#include "lib/perfdata/encode.h"
#include "lib/symbols/kernel.h"

/*
 * Whether @records have the kernel's mapping with its address. Unless @may_have_moved, that address
 * must also be the running kernel's.
 */
static bool has_address(struct bytes records, bool may_have_moved)
{
	const struct attr no_trailer = { 0 };
	const size_t prefix = strlen(KERNEL_PATH);

	for (size_t at = 0; at < records.size; at += record_header_at(records.data + at).size) {
		struct mapping map;
		struct record rec;

		record_locate(&rec, &no_trailer, records.data + at);

		/* A sample ahead of the kernel's mapping would be named without relocation. */
		may_have_moved &= rec.type != PERF_RECORD_SAMPLE;
		if ((rec.type != PERF_RECORD_MMAP && rec.type != PERF_RECORD_MMAP2) ||
		    !record_mapping(&rec, &map) || map.filename.size <= prefix ||
		    memcmp(map.filename.data, KERNEL_PATH, prefix))
			continue;

		AUTO_FREE char *symbol = mem_strndup((const char *)map.filename.data + prefix,
						     map.filename.size - prefix);

		return map.pgoff &&
		       (may_have_moved || map.pgoff == kallsyms_address(PROCFS, symbol));
	}
	return false;
}

enum build {
	BUILD_UNKNOWN,
	BUILD_SAME,
	BUILD_OTHER,
};

bool kernel_running_build(struct header_build_id *entry)
{
	struct build_id id = kernel_build_id(SYSFS, NULL);

	*entry = (struct header_build_id){ KERNEL_PATH, PERF_RECORD_MISC_KERNEL,
					   .size = min_u64(id.size, BUILD_ID_MAX) };
	memcpy(entry->id, id.data, entry->size);
	return entry->size;
}

static enum build compare_builds(const struct header *header)
{
	struct header_build_id running;

	for (size_t i = 0; i < header->build_id_count; i++) {
		const struct header_build_id *entry = &header->build_ids[i];

		if (strcmp(entry->path, KERNEL_PATH) || !entry->size)
			continue;
		if (!kernel_running_build(&running))
			break;
		return memcmp(running.id, entry->id, entry->size) ? BUILD_OTHER : BUILD_SAME;
	}
	return BUILD_UNKNOWN;
}

bool kernel_is_running(const struct header *header, struct bytes records, bool can_relocate)
{
	struct utsname host;

	if (header->kernel && (uname(&host) || strcmp(host.release, header->kernel)))
		return false;

	enum build build = compare_builds(header);

	return build != BUILD_OTHER && has_address(records, can_relocate && build == BUILD_SAME);
}

static void add_mapping(struct buffer *out, const struct writer_event *event, const char *name,
			u64 start, u64 size, u64 offset)
{
	AUTO_BUFFER struct buffer body = { 0 };

	encode_u32(&body, -1); /* the pid that stands for the kernel */
	encode_u32(&body, 0);
	encode_u64(&body, start);
	encode_u64(&body, size);
	encode_u64(&body, offset);
	encode_padded(&body, name);
	translate_made_up(event, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, buffer_view(&body),
			  out);
}

struct module_mappings {
	const struct writer_event *event;
	struct buffer records;
	u64 text, text_end; /* the kernel's text ends before the first module above it */
};

static void add_module(const char *name, u64 start, u64 size, void *context)
{
	struct module_mappings *modules = context;

	if (start)
		add_mapping(&modules->records, modules->event, name, start, size, 0);
	if (start > modules->text)
		modules->text_end = min_u64(modules->text_end, start);
}

void kernel_add_mappings(struct buffer *out, const struct writer_event *event)
{
	u64 text = kallsyms_address(PROCFS, "_text");
	struct module_mappings modules = { event, .text = text, .text_end = ~0ULL };

	if (!text)
		return;
	kallsyms_visit_modules(PROCFS, add_module, &modules);

	/* Finding the kernel's real end would take a slow read of all of kallsyms. */
	add_mapping(out, event, KERNEL_PATH "_text", text, modules.text_end - text, text);
	encode_bytes(out, buffer_view(&modules.records));
	buffer_free(&modules.records);
}
