#include "lib/perfdata/kernel.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "lib/base/file.h"
#include "lib/host/procfs.h"
#include "lib/perfdata/encode.h"
#include "lib/symbols/kernel.h"

#define MODULES_MAX (16 << 20)

/* 0 if it is unknown or hidden. */
static u64 running_address(const char *symbol)
{
	FILE *kallsyms = fopen(PROCFS "/kallsyms", "re");
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	u64 address = 0;

	if (!kallsyms)
		return 0;
	while (getline(&line, &capacity, kallsyms) > 0) {
		const char *name = strrchr(text_trim(line), ' ');

		if (name && !strcmp(name + 1, symbol)) {
			address = strtoull(line, NULL, 16);
			break;
		}
	}
	fclose(kallsyms);
	return address;
}

/* Whether @records say where the kernel was and, unless it @may_have_moved, it is there now. */
static bool has_address(struct bytes records, bool may_have_moved)
{
	const struct attr no_trailer = { 0 };
	const size_t prefix = strlen(KERNEL_PATH);

	for (size_t at = 0; at < records.size; at += record_header_at(records.data + at).size) {
		struct mapping map;
		struct record rec;

		record_locate(&rec, &no_trailer, records.data + at);

		/* It might be printed before the mapping, and so under a wrong name. */
		may_have_moved &= rec.type != PERF_RECORD_SAMPLE;
		if ((rec.type != PERF_RECORD_MMAP && rec.type != PERF_RECORD_MMAP2) ||
		    !record_mapping(&rec, &map) || map.filename.size <= prefix ||
		    memcmp(map.filename.data, KERNEL_PATH, prefix))
			continue;

		AUTO_FREE char *symbol = mem_strndup((const char *)map.filename.data + prefix,
						     map.filename.size - prefix);

		return map.pgoff && (may_have_moved || map.pgoff == running_address(symbol));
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
	struct build_id id = kernel_build_id("/sys", NULL);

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

void kernel_add_mappings(struct buffer *out, const struct writer_event *event)
{
	AUTO_BUFFER struct buffer modules = { 0 };
	AUTO_FREE char *list = NULL;
	u64 text = running_address("_text"), end = ~0ULL;

	if (!text)
		return;
	error_free(file_read(AT_FDCWD, PROCFS "/modules", MODULES_MAX, &list, NULL));
	for (char *rest = list; rest;) {
		char name[64];
		u64 size, start;

		if (sscanf(strsep(&rest, "\n"), "%63s %llu %*s %*s %*s %llx", name, &size,
			   &start) != 3 ||
		    !start)
			continue;

		AUTO_FREE char *bracketed = mem_printf("[%s]", name);

		add_mapping(&modules, event, bracketed, start, size, 0);
		if (start > text)
			end = min_u64(end, start);
	}

	/* Finding the kernel's real end would take a slow read of all of kallsyms. */
	add_mapping(out, event, KERNEL_PATH "_text", text, end - text, text);
	encode_bytes(out, buffer_view(&modules));
}
