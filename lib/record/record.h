/*
 * A struct record is a kernel record, decoded once for every later stage to read, from a live ring
 * or from perf.data. The decoder makes every bounds check, so no later stage can fail on input. The
 * struct points into the kernel's bytes, and lasts no longer than they do.
 */
#pragma once

#include "lib/abi/perf.h"
#include "lib/base/cursor.h"
#include "lib/base/value.h"

#define BRANCH_ENTRY_SIZE 24

/*
 * Fields that perf2json adds to a sample. The bits share a mask with PERF_SAMPLE_*, and each has a
 * row in sample_fields[].
 */
#define SAMPLE_DATA BIT(49) /* the payload as bytes; PERF_SAMPLE_RAW shows it field by field */
#define SAMPLE_NAMES BIT(50)
#define SAMPLE_COMM BIT(51)
#define SAMPLE_SYMBOL BIT(52)
#define SAMPLE_FRAMES BIT(53)
#define SAMPLE_ENTRY BIT(58)
#define SAMPLE_DURATION BIT(59)
#define SAMPLE_UNPAIRED BIT(60)
#define SAMPLE_UNFINISHED BIT(61)
#define SAMPLE_CONTEXT BIT(62)

struct sample_regs {
	u64 abi;	     /* without PERF_SAMPLE_REGS_ABI_SIMD */
	struct bytes values; /* one word per bit of the attr's mask; none if abi is 0 */
	struct bytes simd; /* four counts, the vectors and the predicates; empty without that bit */
};

/* A sample, or the trailer of another record. Only the members named in ->fields are set. */
struct sample {
	u64 fields; /* PERF_SAMPLE_* */
	u64 identifier, ip, time, addr, id, stream_id, period;
	s32 pid, tid;
	u32 cpu, cpu_reserved;
	struct bytes read;	/* for counts_open() */
	struct bytes callchain; /* words */
	struct bytes raw;
	u64 branch_hw_idx;
	struct bytes branches, branch_counters;
	struct sample_regs regs_user, regs_intr;
	struct bytes stack_user;
	u64 stack_dyn_size;
	u64 weight, data_src, transaction, phys_addr, cgroup, data_page_size, code_page_size;
	struct bytes aux;
	u64 duration; /* of a pair */
};

struct record {
	/* From record_locate(). */
	u32 type;
	u16 misc;
	struct bytes body; /* between the header and the trailer */
	struct sample sample;
	const char *error;	 /* set if the bytes do not fit; what does fit is still located */
	const u8 *wire;		 /* the whole record, from its header on */
	const struct attr *attr; /* the attr that says which fields the bytes hold */

	/* From decoder_decode(). */
	const struct source *source; /* null if its id belongs to no known event */
	const char *event;	     /* the name to show; a LOST speaks for a ring, and has none */
	u32 sample_count;  /* how many samples the ledger counts for this line; a pair has two */
	bool synthetic;	   /* made by perf2json, not by the kernel */
	bool payload_fits; /* every field of the source's format is in ->sample.raw */
	u64 shown;	   /* the PERF_SAMPLE_* and SAMPLE_* fields to print */
	const char *cgroup_path;     /* null if unknown, or if no option reads it */
	const struct value *members; /* the object under "record"; null for an undamaged sample */

	/* Each of these is set only if its bit is in ->shown. */
	const struct bytes *names;  /* by field of the format; empty where a field has none */
	const struct record *entry; /* the first half of a pair */
	const char *comm;	    /* null if unknown */
	const struct frame *symbol;
	const struct frame *const *frames; /* the innermost first */
	size_t frame_count;
	const char *frames_cut; /* under SAMPLE_FRAMES: why unwinding ended early, or null */
	const struct frame *const *branch_ends; /* under SAMPLE_COMM: each branch's from and to */
};

static inline struct record_header record_header_at(const u8 *data)
{
	struct record_header header;

	memcpy(&header, data, sizeof(header));
	return header;
}

/* A loop over the headers of records of @size outruns the processor's own prefetching. */
static inline void record_prefetch_ahead(const u8 *data, size_t size)
{
	__builtin_prefetch(data + 16 * size);
}

/*
 * The size of the leading records in @records that are whole and have @header, as the first does,
 * which must be whole. Samples come in such runs, and the loop is quick because the next address
 * does not depend on a load.
 */
static inline size_t record_run_size(struct bytes records, struct record_header header)
{
	const size_t size = header.size;
	size_t at = size;

	while (at + size <= records.size && load_u64(records.data + at) == load_u64(&header)) {
		record_prefetch_ahead(records.data + at, size);
		at += size;
	}
	return at;
}

/* For record_locate(): these fill in ->sample from ->body, and set ->error if the size is wrong. */
void sample_locate(struct record *rec, const struct attr *attr);
void trailer_locate(struct record *rec, const struct attr *attr);

/* @data holds a whole record, at least a header long, that an event with @attr wrote. */
static inline void record_locate(struct record *rec, const struct attr *attr, const u8 *data)
{
	struct record_header header = record_header_at(data);

	rec->type = header.type;
	rec->misc = header.misc;
	rec->body = (struct bytes){ data + sizeof(header), header.size - sizeof(header) };
	rec->error = NULL;
	rec->wire = data;
	rec->attr = attr;
	if (header.type == PERF_RECORD_SAMPLE)
		sample_locate(rec, attr);
	else
		trailer_locate(rec, attr);
}

/*
 * Loads one word without locating the record: in a sample the word that has @before words before
 * it, and in a trailer the word that has @after words after it. Returns false if there is none.
 */
static inline bool record_peek(const struct attr *attr, const u8 *data, size_t before, size_t after,
			       u64 *value)
{
	struct record_header header = record_header_at(data);
	bool is_sample = header.type == PERF_RECORD_SAMPLE;
	size_t reach = 8 * (1 + (is_sample ? before : after));

	if (header.size < sizeof(header) + reach ||
	    !(is_sample || attr->flags & ATTR_SAMPLE_ID_ALL))
		return false;
	*value = load_u64(is_sample ? data + reach : data + header.size - reach);
	return true;
}

#define HAS_SAMPLED(attr, field) !!((attr)->sample_type & PERF_SAMPLE_##field)

/* The offset of the timestamp in a sample that has one. */
static inline size_t record_sample_time_at(const struct attr *attr)
{
	return 8 *
	       (1 + HAS_SAMPLED(attr, IDENTIFIER) + HAS_SAMPLED(attr, IP) + HAS_SAMPLED(attr, TID));
}

/* Reads a record's timestamp without locating the rest. If there is none, leaves *@time alone. */
static inline bool record_time(const struct attr *attr, const u8 *data, u64 *time)
{
	size_t after = HAS_SAMPLED(attr, ID) + HAS_SAMPLED(attr, STREAM_ID) +
		       HAS_SAMPLED(attr, CPU) + HAS_SAMPLED(attr, IDENTIFIER);

	return HAS_SAMPLED(attr, TIME) &&
	       record_peek(attr, data, record_sample_time_at(attr) / 8 - 1, after, time);
}

/* The offset of the event's id in a sample, or 0 if it has none. */
static inline size_t record_sample_id_at(const struct attr *attr)
{
	if (HAS_SAMPLED(attr, IDENTIFIER))
		return 8;
	if (!HAS_SAMPLED(attr, ID))
		return 0;
	return record_sample_time_at(attr) +
	       8 * (HAS_SAMPLED(attr, TIME) + HAS_SAMPLED(attr, ADDR));
}

/* Reads the id of a record's event without locating the rest. Returns 0 if there is none. */
static inline u64 record_id(const struct attr *attr, const u8 *data)
{
	u64 id = 0;

	if (HAS_SAMPLED(attr, IDENTIFIER))
		record_peek(attr, data, 0, 0, &id);
	else if (HAS_SAMPLED(attr, ID))
		record_peek(attr, data, record_sample_id_at(attr) / 8 - 1,
			    HAS_SAMPLED(attr, STREAM_ID) + HAS_SAMPLED(attr, CPU), &id);
	return id;
}

/* The number of records that a LOST or LOST_SAMPLES stands for; 0 for any other. */
u64 record_lost(const struct record *rec);

/* MMAP and MMAP2. */
struct mapping {
	s32 pid, tid;
	u64 addr, len, pgoff;
	u32 maj, min; /* MMAP2 without a build id */
	u64 ino, ino_generation;
	struct bytes build_id; /* MMAP2 with one */
	u32 prot, flags;       /* MMAP2 */
	struct bytes filename;
};

/* False if the body is too short. */
bool record_mapping(const struct record *rec, struct mapping *mapping);

/* What read() returns and READ carries: one count, or one for each member of a group. */
struct counts {
	u64 format; /* PERF_FORMAT_* */
	u64 members, time_enabled, time_running;
	u64 single; /* outside a group the value comes before the times */
	struct cursor rest;
};

struct count {
	u64 value, id, lost;
};

/*
 * Reads the counts at @c, and sets ->overrun of @c if they are cut short. Then call counts_next()
 * ->members times.
 */
struct counts counts_open(struct cursor *c, u64 format);
struct count counts_next(struct counts *counts);
