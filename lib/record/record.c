#include "lib/record/record.h"

#define RARE_FIELDS \
	(PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | \
	 PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC | \
	 PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_PHYS_ADDR | \
	 PERF_SAMPLE_CGROUP | PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE | \
	 PERF_SAMPLE_AUX)

/* A walk over the fields of a sample. */
struct walk {
	struct cursor c;
	u64 wanted, missing;
	bool roomy; /* the words to come are known to be there */
};

/* Notes that @field is missing, if the bytes ran out in it or before. */
static inline void check(struct walk *walk, u64 field)
{
	if (unlikely(walk->c.overrun))
		walk->missing |= field;
}

static ALWAYS_INLINE void take_word(struct walk *walk, u64 field, u64 *value)
{
	if (walk->wanted & field && walk->roomy) {
		*value = load_u64(walk->c.pos);
		walk->c.pos += 8;
	} else if (walk->wanted & field) {
		*value = cursor_u64(&walk->c);
		check(walk, field);
	}
}

/* A 64-bit count, then that many elements of @size bytes. */
static inline void take_array(struct walk *walk, u64 field, size_t size, struct bytes *array)
{
	if (walk->wanted & field) {
		*array = cursor_array(&walk->c, cursor_u64(&walk->c), size);
		check(walk, field);
	}
}

static ALWAYS_INLINE void take_task(struct walk *walk, struct sample *s)
{
	u64 word = 0;

	take_word(walk, PERF_SAMPLE_TID, &word);
	s->pid = (s32)word;
	s->tid = (s32)(word >> 32);
}

static ALWAYS_INLINE void take_ids_and_cpu(struct walk *walk, struct sample *s)
{
	u64 word = 0;

	take_word(walk, PERF_SAMPLE_ID, &s->id);
	take_word(walk, PERF_SAMPLE_STREAM_ID, &s->stream_id);
	take_word(walk, PERF_SAMPLE_CPU, &word);
	s->cpu = word;
}

static void take_regs(struct walk *walk, u64 field, u64 mask, struct sample_regs *regs)
{
	if (!(walk->wanted & field))
		return;
	regs->abi = cursor_u64(&walk->c);
	regs->values = cursor_array(&walk->c, regs->abi ? __builtin_popcountll(mask) : 0, 8);
	check(walk, field);
}

static void take_branches(struct walk *walk, u64 kind, struct sample *s)
{
	if (!(walk->wanted & PERF_SAMPLE_BRANCH_STACK))
		return;

	u64 count = cursor_u64(&walk->c);

	s->branch_hw_idx = kind & PERF_SAMPLE_BRANCH_HW_INDEX ? cursor_u64(&walk->c) : 0;
	s->branches = cursor_array(&walk->c, count, BRANCH_ENTRY_SIZE);
	s->branch_counters =
		cursor_array(&walk->c, kind & PERF_SAMPLE_BRANCH_COUNTERS ? count : 0, 8);
	check(walk, PERF_SAMPLE_BRANCH_STACK);
}

static void take_stack(struct walk *walk, struct sample *s)
{
	if (!(walk->wanted & PERF_SAMPLE_STACK_USER))
		return;
	s->stack_user = cursor_bytes(&walk->c, cursor_u64(&walk->c));
	s->stack_dyn_size = s->stack_user.size ? cursor_u64(&walk->c) : 0;
	check(walk, PERF_SAMPLE_STACK_USER);
}

/* The order is the one that the kernel writes, which is neither bit order nor its header's. */
static NOINLINE struct walk take_rare_fields(struct walk walk, const struct attr *attr,
					     struct sample *s)
{
	take_branches(&walk, attr->branch_sample_type, s);
	take_regs(&walk, PERF_SAMPLE_REGS_USER, attr->sample_regs_user, &s->regs_user);
	take_stack(&walk, s);
	take_word(&walk, PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, &s->weight);
	take_word(&walk, PERF_SAMPLE_DATA_SRC, &s->data_src);
	take_word(&walk, PERF_SAMPLE_TRANSACTION, &s->transaction);
	take_regs(&walk, PERF_SAMPLE_REGS_INTR, attr->sample_regs_intr, &s->regs_intr);
	take_word(&walk, PERF_SAMPLE_PHYS_ADDR, &s->phys_addr);
	take_word(&walk, PERF_SAMPLE_CGROUP, &s->cgroup);
	take_word(&walk, PERF_SAMPLE_DATA_PAGE_SIZE, &s->data_page_size);
	take_word(&walk, PERF_SAMPLE_CODE_PAGE_SIZE, &s->code_page_size);
	take_array(&walk, PERF_SAMPLE_AUX, 1, &s->aux);
	return walk;
}

/* The nine words that can start a sample. Most samples are long enough to need no checks here. */
#define HEAD_SIZE 72

static ALWAYS_INLINE void take_head(struct walk *walk, struct sample *s, bool roomy)
{
	walk->roomy = roomy;
	take_word(walk, PERF_SAMPLE_IDENTIFIER, &s->identifier);
	take_word(walk, PERF_SAMPLE_IP, &s->ip);
	take_task(walk, s);
	take_word(walk, PERF_SAMPLE_TIME, &s->time);
	take_word(walk, PERF_SAMPLE_ADDR, &s->addr);
	take_ids_and_cpu(walk, s);
	take_word(walk, PERF_SAMPLE_PERIOD, &s->period);
	walk->roomy = false;
}

static void locate_sample(struct record *rec, const struct attr *attr)
{
	struct walk walk = { cursor_over(rec->body), attr->sample_type, 0 };
	struct sample *s = &rec->sample;

	if (rec->body.size >= HEAD_SIZE)
		take_head(&walk, s, true);
	else
		take_head(&walk, s, false);
	if (walk.wanted & PERF_SAMPLE_READ) {
		struct cursor after = walk.c;

		counts_open(&after, attr->read_format);
		s->read = (struct bytes){ walk.c.pos, after.pos - walk.c.pos };
		walk.c = after;
		check(&walk, PERF_SAMPLE_READ);
	}
	take_array(&walk, PERF_SAMPLE_CALLCHAIN, 8, &s->callchain);
	if (walk.wanted & PERF_SAMPLE_RAW) {
		s->raw = cursor_bytes(&walk.c, cursor_u32(&walk.c));
		check(&walk, PERF_SAMPLE_RAW);
	}
	if (unlikely(walk.wanted & RARE_FIELDS))
		walk = take_rare_fields(walk, attr, s);
	s->fields = walk.wanted & PERF_SAMPLE_KNOWN & ~walk.missing;
	if (walk.c.overrun)
		rec->error = "the sample is shorter than its sample_type needs";
	else if (walk.wanted & ~PERF_SAMPLE_KNOWN)
		rec->error = "sample_type has bits whose layout is unknown";
}

static NOINLINE void locate_trailer(struct record *rec, const struct attr *attr)
{
	u64 wanted = attr->flags & ATTR_SAMPLE_ID_ALL ? attr->sample_type & PERF_SAMPLE_TRAILER : 0;
	size_t size = 8 * (size_t)__builtin_popcountll(wanted);
	struct sample *s = &rec->sample;

	s->fields = 0;
	if (size > rec->body.size) {
		rec->error = "the record is shorter than its sample_id trailer";
		return;
	}
	rec->body.size -= size;

	struct bytes trailer = { rec->body.data + rec->body.size, size };
	struct walk walk = { cursor_over(trailer), wanted, 0 };

	take_task(&walk, s);
	take_word(&walk, PERF_SAMPLE_TIME, &s->time);
	take_ids_and_cpu(&walk, s);
	take_word(&walk, PERF_SAMPLE_IDENTIFIER, &s->identifier);
	s->fields = walk.wanted & PERF_SAMPLE_KNOWN & ~walk.missing;
}

void record_locate(struct record *rec, const struct attr *attr, const u8 *data)
{
	struct record_header header = record_header_at(data);

	rec->type = header.type;
	rec->misc = header.misc;
	rec->body = (struct bytes){ data + sizeof(header), header.size - sizeof(header) };
	rec->error = NULL;
	if (header.type == PERF_RECORD_SAMPLE)
		locate_sample(rec, attr);
	else
		locate_trailer(rec, attr);
}

u64 record_lost(const struct record *rec)
{
	struct cursor c = cursor_over(rec->body);

	if (rec->type == PERF_RECORD_LOST)
		cursor_u64(&c); /* the id */
	else if (rec->type != PERF_RECORD_LOST_SAMPLES)
		return 0;
	return cursor_u64(&c);
}

bool record_mapping(const struct record *rec, struct mapping *mapping)
{
	struct cursor c = cursor_over(rec->body);

	*mapping = (struct mapping){ 0 };
	mapping->pid = (s32)cursor_u32(&c);
	mapping->tid = (s32)cursor_u32(&c);
	mapping->addr = cursor_u64(&c);
	mapping->len = cursor_u64(&c);
	mapping->pgoff = cursor_u64(&c);
	if (rec->type == PERF_RECORD_MMAP2) {
		if (rec->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
			u8 size = cursor_u32(&c);

			mapping->build_id = cursor_bytes(&c, BUILD_ID_MAX);
			mapping->build_id.size = min_u64(size, mapping->build_id.size);
		} else {
			mapping->maj = cursor_u32(&c);
			mapping->min = cursor_u32(&c);
			mapping->ino = cursor_u64(&c);
			mapping->ino_generation = cursor_u64(&c);
		}
		mapping->prot = cursor_u32(&c);
		mapping->flags = cursor_u32(&c);
	}
	mapping->filename = bytes_text(cursor_bytes(&c, cursor_left(&c)));
	return !c.overrun;
}

struct counts counts_open(struct cursor *c, u64 format)
{
	struct counts counts = { .format = format, .members = 1 };
	size_t words = !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST);

	if (format & PERF_FORMAT_GROUP) {
		counts.members = cursor_u64(c);
		words++;
	} else {
		counts.single = cursor_u64(c);
	}
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		counts.time_enabled = cursor_u64(c);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		counts.time_running = cursor_u64(c);
	counts.rest = cursor_over(cursor_array(c, counts.members, 8 * words));
	if (c->overrun)
		counts.members = 0;
	return counts;
}

struct count counts_next(struct counts *counts)
{
	struct count count = { .value = counts->single };

	if (counts->format & PERF_FORMAT_GROUP)
		count.value = cursor_u64(&counts->rest);
	if (counts->format & PERF_FORMAT_ID)
		count.id = cursor_u64(&counts->rest);
	if (counts->format & PERF_FORMAT_LOST)
		count.lost = cursor_u64(&counts->rest);
	return count;
}
