#include "lib/record/synthetic.h"

#include <limits.h>
#include <sys/mman.h>

#include "lib/base/mem.h"

const struct attr *synthetic_attr(u32 type)
{
	static const struct attr of_task = {
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.flags = ATTR_SAMPLE_ID_ALL,
	};
	static const struct attr of_run = {
		.sample_type = PERF_SAMPLE_TIME,
		.read_format = PERF_FORMAT_KNOWN & ~PERF_FORMAT_GROUP,
		.flags = ATTR_SAMPLE_ID_ALL,
	};

	return type == PERF_RECORD_READ || type == PERF_RECORD_LOST ? &of_run : &of_task;
}

static u64 pair(u32 first, u32 second)
{
	return first | (u64)second << 32;
}

/* Adds a record of @words, then @text if it is not null, then the trailer. */
static void add(struct synthetic *out, struct record_header header, const u64 *words, size_t count,
		const struct bytes *text)
{
	bool has_task = synthetic_attr(header.type)->sample_type & PERF_SAMPLE_TID;
	size_t length = text ? min_u64(text->size, PATH_MAX) : 0;
	size_t padded = text ? (length + 8) & ~7UL : 0;

	header.size = sizeof(header) + 8 * (count + has_task + 1) + padded;
	if (out->size + header.size > out->capacity) {
		out->capacity = 2 * (out->size + header.size);
		out->data = mem_resize(out->data, out->capacity);
	}

	u8 *at = memset(out->data + out->size, 0, header.size);

	at = mempcpy(at, &header, sizeof(header));
	at = mempcpy(at, words, 8 * count);
	if (length)
		memcpy(at, text->data, length);
	at += padded;
	if (has_task)
		at = mempcpy(at, &words[0], 8); /* such a body starts with pid and tid */
	memcpy(at, &out->time, 8);
	out->size += header.size;
}

void synthetic_lost(struct synthetic *out, u64 id, u64 lost)
{
	add(out, (struct record_header){ PERF_RECORD_LOST }, (u64[]){ id, lost }, 2, NULL);
}

void synthetic_comm(struct synthetic *out, s32 pid, s32 tid, const char *comm)
{
	struct bytes text = bytes_of(comm);

	add(out, (struct record_header){ PERF_RECORD_COMM, PERF_RECORD_MISC_USER },
	    (u64[]){ pair(pid, tid) }, 1, &text);
}

void synthetic_mapping(struct synthetic *out, u32 type, const struct mapping *m)
{
	struct record_header header = { type, PERF_RECORD_MISC_USER };
	u64 words[] = {
		pair(m->pid, m->tid),
		m->addr,
		m->len,
		m->pgoff,
		pair(m->maj, m->min),
		m->ino,
		m->ino_generation,
		pair(m->prot, m->flags),
	};

	if (!(m->prot & PROT_EXEC))
		header.misc |= PERF_RECORD_MISC_MMAP_DATA;
	add(out, header, words, type == PERF_RECORD_MMAP2 ? ARRAY_SIZE(words) : 4, &m->filename);
}

void synthetic_read(struct synthetic *out, const struct synthetic_count *total)
{
	struct bytes cgroup = bytes_of(total->cgroup ?: "");
	u64 words[] = {
		total->count.value,
		total->time_enabled,
		total->time_running,
		total->count.id,
		total->count.lost,
		total->delta,
		pair(total->cpu, total->thread),
	};

	add(out, (struct record_header){ PERF_RECORD_READ }, words, ARRAY_SIZE(words), &cgroup);
}
