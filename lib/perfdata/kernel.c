#include "lib/perfdata/kernel.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "lib/base/file.h"
#include "lib/host/procfs.h"
#include "lib/record/record.h"

#define NOTES_MAX (1 << 20)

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

static enum build compare_builds(const struct header *header)
{
	AUTO_FREE char *notes = NULL;
	size_t size = 0;
	AUTO_ERROR struct error *err =
		file_read(AT_FDCWD, "/sys/kernel/notes", NOTES_MAX, &notes, &size);

	for (size_t i = 0; !err && i < header->build_id_count; i++) {
		const struct header_build_id *entry = &header->build_ids[i];

		if (!strcmp(entry->path, KERNEL_PATH) && entry->size)
			return memmem(notes, size, entry->id, entry->size) ? BUILD_SAME
									   : BUILD_OTHER;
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
