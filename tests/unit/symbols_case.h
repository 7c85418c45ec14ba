/* Records made to order, for the tests of lib/symbols. Each lasts until the next is made. */
#pragma once

#include "lib/record/record.h"
#include "tests/unit/unit.h"

static inline const struct record *make_record(u32 type, u16 misc, const void *fixed, size_t size,
					       const char *text)
{
	static struct record rec;
	static u8 body[8192];

	memcpy(body, fixed, size);
	strcpy((char *)body + size, text);
	rec = (struct record){ type, misc, { body, size + strlen(text) + 1 } };
	return &rec;
}

/* An MMAP2 that has @m's build id if that is set, and its inode if not. */
static inline const struct record *make_mmap2(u16 misc, const struct mapping *m, const char *path)
{
	u64 words[8] = { (u32)m->pid | (u64)m->pid << 32, m->addr, m->len,	     m->pgoff,
			 m->maj | (u64)m->min << 32,	  m->ino,  m->ino_generation };

	if (m->build_id.size) {
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		words[4] = m->build_id.size;
		memcpy((u8 *)&words[4] + 4, m->build_id.data, m->build_id.size);
	}
	return make_record(PERF_RECORD_MMAP2, misc, words, sizeof(words), path);
}

/* The messages of all waiting warnings, a line each. It lasts until the next call. */
static inline const char *take_warnings(struct warnings *warnings)
{
	static char text[8192];
	size_t size = 0;

	text[0] = '\0';
	for (struct error *warning; (warning = warnings_take(warnings)); error_free(warning)) {
		size += snprintf(text + size, sizeof(text) - size, "%s\n", warning->message);
		CHECK(size < sizeof(text));
	}
	return text;
}

static inline void write_file(const char *path, const char *mode, const void *data, size_t size)
{
	FILE *file = fopen(path, mode);

	CHECK(file && fwrite(data, 1, size, file) == size && !fclose(file));
}

static inline void write_text(const char *path, const char *text)
{
	write_file(path, "w", text, strlen(text));
}
