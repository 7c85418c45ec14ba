#include "lib/record/sample_fields.h"

#include "lib/json/schema.h"
#include "lib/record/sample_values.h"
#include "lib/record/source.h"
#include "lib/trace/payload.h"

/* For a key whose bytes an earlier row has taken, or that the kernel does not write. */
static void locate_nothing(struct cursor *c, const struct attr *attr, struct sample *s)
{
	(void)c, (void)attr, (void)s;
}

static void locate_read(struct cursor *c, const struct attr *attr, struct sample *s)
{
	struct cursor after = *c;

	counts_open(&after, attr->read_format);
	s->read = (struct bytes){ c->pos, after.pos - c->pos };
	*c = after;
}

static void locate_callchain(struct cursor *c, const struct attr *attr, struct sample *s)
{
	(void)attr;
	s->callchain = cursor_array(c, cursor_u64(c), 8);
}

static inline void locate_raw(struct cursor *c, const struct attr *attr, struct sample *s)
{
	(void)attr;
	s->raw = cursor_bytes(c, cursor_u32(c));
}

static void locate_branches(struct cursor *c, const struct attr *attr, struct sample *s)
{
	u64 count = cursor_u64(c), kind = attr->branch_sample_type;

	s->branch_hw_idx = kind & PERF_SAMPLE_BRANCH_HW_INDEX ? cursor_u64(c) : 0;
	s->branches = cursor_array(c, count, BRANCH_ENTRY_SIZE);
	s->branch_counters = cursor_array(c, kind & PERF_SAMPLE_BRANCH_COUNTERS ? count : 0, 8);
}

static NOINLINE struct bytes locate_simd(struct cursor *c)
{
	const u8 *start = c->pos;
	u64 counts[4]; /* the number of vectors and their length, then the same for predicates */

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		counts[i] = cursor_u64(c);
		c->overrun |= counts[i] > UINT16_MAX;
	}
	cursor_array(c, counts[0] * counts[1] + counts[2] * counts[3], 8);
	return (struct bytes){ start, c->overrun ? 0 : c->pos - start };
}

static void locate_regs(struct cursor *c, u64 mask, struct sample_regs *regs)
{
	u64 abi = cursor_u64(c);

	regs->abi = abi & ~PERF_SAMPLE_REGS_ABI_SIMD;
	regs->values = cursor_array(c, abi ? __builtin_popcountll(mask) : 0, 8);
	regs->simd =
		unlikely(abi & PERF_SAMPLE_REGS_ABI_SIMD) ? locate_simd(c) : (struct bytes){ 0 };
}

static void locate_regs_user(struct cursor *c, const struct attr *attr, struct sample *s)
{
	locate_regs(c, attr->sample_regs_user, &s->regs_user);
}

static void locate_regs_intr(struct cursor *c, const struct attr *attr, struct sample *s)
{
	locate_regs(c, attr->sample_regs_intr, &s->regs_intr);
}

static void locate_stack(struct cursor *c, const struct attr *attr, struct sample *s)
{
	(void)attr;
	s->stack_user = cursor_bytes(c, cursor_u64(c));
	s->stack_dyn_size = s->stack_user.size ? cursor_u64(c) : 0;
}

/* WEIGHT and WEIGHT_STRUCT are two views of one word. */
static void locate_weight_struct(struct cursor *c, const struct attr *attr, struct sample *s)
{
	if (!(attr->sample_type & PERF_SAMPLE_WEIGHT))
		s->weight = cursor_u64(c);
}

static void locate_aux(struct cursor *c, const struct attr *attr, struct sample *s)
{
	(void)attr;
	s->aux = cursor_bytes(c, cursor_u64(c));
}

static void describe_entry(const struct record *rec, const char *key, struct values *out)
{
	sample_describe(rec->entry, key, rec->entry->shown, out);
}

static void describe_true(const struct record *rec, const char *key, struct values *out)
{
	(void)rec;
	values_number(out, key, VALUE_BOOL, true);
}

/* clang-format off */
#define NUMBER(member, value_kind) offsetof(struct sample, member), value_kind
#define OTHER(locator, describer) .locate = (locator), .describe = (describer)
#define DERIVED(describer) OTHER(locate_nothing, describer)

const struct sample_field sample_fields[] = {
	{ "identifier", PERF_SAMPLE_IDENTIFIER, "The event's id, at a fixed place in every record.",
	  NUMBER(identifier, VALUE_U64) },
	{ "ip", PERF_SAMPLE_IP, "The instruction's address.", NUMBER(ip, VALUE_ADDRESS) },
	{ "pid", PERF_SAMPLE_TID, "The process.", NUMBER(pid, VALUE_SIGNED) },
	{ "tid", PERF_SAMPLE_TID, "The thread.", NUMBER(tid, VALUE_SIGNED), locate_nothing },
	{ "time", PERF_SAMPLE_TIME, "Nanoseconds on the event's clock.", NUMBER(time, VALUE_TIME) },
	{ "addr", PERF_SAMPLE_ADDR, "The data address.", NUMBER(addr, VALUE_ADDRESS) },
	{ "id", PERF_SAMPLE_ID, "The id of the event that was opened.", NUMBER(id, VALUE_U64) },
	{ "stream_id", PERF_SAMPLE_STREAM_ID, "The id of its inherited copy.",
	  NUMBER(stream_id, VALUE_U64) },
	{ "cpu", PERF_SAMPLE_CPU, "The CPU.", NUMBER(cpu, VALUE_UNSIGNED) },
	{ "period", PERF_SAMPLE_PERIOD, "How many events the sample stands for.",
	  NUMBER(period, VALUE_U64) },
	{ "read", PERF_SAMPLE_READ, "The count, or the group's counts, as read_format says.",
	  OTHER(locate_read, describe_read), SCHEMA_OBJECT("", SCHEMA_COUNTS) },
	{ "callchain", PERF_SAMPLE_CALLCHAIN, "Return addresses and context markers, innermost first.",
	  OTHER(locate_callchain, describe_callchain), SCHEMA_DEF("callchain") },
	{ "raw", PERF_SAMPLE_RAW, "The payload, field by field.",
	  OTHER(locate_raw, describe_payload), "{'type': 'object'}" },
	{ "data", SAMPLE_DATA, "The payload's bytes: with no format, a misfit, or --raw bytes.",
	  DERIVED(describe_data), SCHEMA_DEF("bytes") },
	{ "names", SAMPLE_NAMES, "With --names, the readable forms of payload fields.",
	  DERIVED(describe_names),
	  "{'type': 'object', 'additionalProperties': " SCHEMA_STRING "}" },
	{ "branch_stack", PERF_SAMPLE_BRANCH_STACK, "The last branches, newest first.",
	  OTHER(locate_branches, describe_branches),
	  SCHEMA_ARRAY(SCHEMA_OBJECT("", SCHEMA_BRANCH)), branch_parts },
	{ "branch_hw_idx", PERF_SAMPLE_BRANCH_STACK, "The hardware's index of the newest, or -1.",
	  DERIVED(describe_branch_index), SCHEMA_INT64 },
	{ "regs_user", PERF_SAMPLE_REGS_USER, "The task's registers in user mode.",
	  OTHER(locate_regs_user, describe_regs_user), SCHEMA_DEF("regs") },
	{ "stack_user", PERF_SAMPLE_STACK_USER, "A copy of the top of the user stack.",
	  OTHER(locate_stack, describe_stack),
	  SCHEMA_OBJECT("'size', 'dyn_size', 'hex'",
		"'size': " SCHEMA_INT64 ", 'dyn_size': " SCHEMA_INT64 ", 'hex': " SCHEMA_HEX) },
	{ "weight", PERF_SAMPLE_WEIGHT, "The event's cost, such as a latency.",
	  NUMBER(weight, VALUE_U64) },
	{ "weight_struct", PERF_SAMPLE_WEIGHT_STRUCT, "The same word as three costs.",
	  OTHER(locate_weight_struct, describe_weight_struct), SCHEMA_OBJECT("", ""), weight_parts },
	{ "data_src", PERF_SAMPLE_DATA_SRC, "Where in the memory hierarchy the data was.",
	  offsetof(struct sample, data_src), .describe = describe_data_src,
	  SCHEMA_OBJECT("", "'val': " SCHEMA_INT64), data_src_parts },
	{ "transaction", PERF_SAMPLE_TRANSACTION, "Why a memory transaction aborted.",
	  NUMBER(transaction, VALUE_U64) },
	{ "transaction_flags", PERF_SAMPLE_TRANSACTION, "The names of the bits of transaction.",
	  DERIVED(describe_transaction_flags), SCHEMA_ARRAY(SCHEMA_STRING) },
	{ "regs_intr", PERF_SAMPLE_REGS_INTR, "The registers at the event.",
	  OTHER(locate_regs_intr, describe_regs_intr), SCHEMA_DEF("regs") },
	{ "phys_addr", PERF_SAMPLE_PHYS_ADDR, "The physical data address.",
	  NUMBER(phys_addr, VALUE_ADDRESS) },
	{ "cgroup", PERF_SAMPLE_CGROUP, "The id of the task's cgroup.", NUMBER(cgroup, VALUE_U64) },
	{ "data_page_size", PERF_SAMPLE_DATA_PAGE_SIZE, "The size of the page at addr.",
	  NUMBER(data_page_size, VALUE_U64) },
	{ "code_page_size", PERF_SAMPLE_CODE_PAGE_SIZE, "The size of the page at ip.",
	  NUMBER(code_page_size, VALUE_U64) },
	{ "aux", PERF_SAMPLE_AUX, "A snapshot of the AUX area.", OTHER(locate_aux, describe_aux),
	  SCHEMA_OBJECT("'size', 'hex'", "'size': " SCHEMA_INT64 ", 'hex': " SCHEMA_HEX) },
	{ "comm", SAMPLE_COMM, "With --symbols, the thread's name.",
	  DERIVED(describe_comm), SCHEMA_STRING_OR_NULL },
	{ "symbol", SAMPLE_SYMBOL, "With --symbols, the function at ip.",
	  DERIVED(describe_symbol), SCHEMA_DEF("symbol") },
	{ "frames", SAMPLE_FRAMES, "With --symbols, the functions of the stack, innermost first.",
	  DERIVED(describe_frames), SCHEMA_ARRAY(SCHEMA_DEF("symbol")) },
	{ "frames_cut", SAMPLE_FRAMES, "With --unwind, why the frames end before the outermost.",
	  DERIVED(describe_frames_cut), "{'enum': ['stack', 'file', 'tables', 'depth']}" },
	{ "entry", SAMPLE_ENTRY, "With --pair, the sample that began the pair.",
	  DERIVED(describe_entry), SCHEMA_DEF("sample") },
	{ "duration", SAMPLE_DURATION, "With --pair, the nanoseconds from entry to exit, or to the end of the run.",
	  NUMBER(duration, VALUE_U64), locate_nothing },
	{ "unpaired", SAMPLE_UNPAIRED, "With --pair, true for an entry whose exit never came.",
	  DERIVED(describe_true), "{'const': true}" },
	{ "unfinished", SAMPLE_UNFINISHED,
	  "With --pair, true for a call or wait that was still going on when the run ended.",
	  DERIVED(describe_true), "{'const': true}" },
	{ "context", SAMPLE_CONTEXT,
	  "With --before or --after, true for a sample that is only near one that --where selects.",
	  DERIVED(describe_true), "{'const': true}" },
	{ NULL },
};
/* clang-format on */

const struct sample_field *sample_field_find(const char *key)
{
	for (const struct sample_field *field = sample_fields; field->key; field++)
		if (!strcmp(field->key, key))
			return field;
	return NULL;
}

/* Walks the fields one by one, to learn which of them lie before the end of a short sample. */
static NOINLINE void locate_short(struct record *rec, const struct attr *attr)
{
	struct cursor c = cursor_over(rec->body);
	u64 fields = 0;

	for (const struct sample_field *f = sample_fields; f->key && !c.overrun; f++) {
		if (!(attr->sample_type & f->bit))
			continue;
		if (f->locate)
			f->locate(&c, attr, &rec->sample);
		else
			cursor_u64(&c);
		fields |= c.overrun ? 0 : f->bit;
	}
	rec->sample.fields = fields & PERF_SAMPLE_KNOWN;
	rec->error = "the sample is shorter than its sample_type needs";
}

/*
 * Returns false if the field overruns. ->locate gets a copy of @c, so that the address of @c is
 * never taken and the compiler can keep it in registers.
 */
static ALWAYS_INLINE bool locate_field(const struct sample_field *f, struct cursor *c,
				       const struct attr *attr, struct sample *s)
{
	if (!f->locate) {
		memcpy((u8 *)s + f->offset, cursor_number(c, 8), 8);
	} else {
		struct cursor copy = *c;

		f->locate(&copy, attr, s);
		c->pos = copy.pos;
		c->overrun = copy.overrun;
	}
	return !c->overrun;
}

/* The fields of the table's first rows, which have one word each. */
#define LEADING_FIELDS \
	(PERF_SAMPLE_TRAILER | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD)
#define LEADING_ROWS 10
#define LEADING_SIZE (sizeof(u64) * __builtin_popcountll(LEADING_FIELDS))

/* Unrolled over a constant table, such a loop becomes the code that one would write by hand. */
static ALWAYS_INLINE void locate_leading(struct cursor *c, u64 wanted, struct sample *s,
					 bool surely_fit)
{
#pragma GCC unroll 16
	for (size_t i = 0; i < LEADING_ROWS; i++) {
		const struct sample_field *f = &sample_fields[i];

		if (f->locate || !(wanted & f->bit))
			continue;
		memcpy((u8 *)s + f->offset, surely_fit ? (c->pos += 8) - 8 : cursor_number(c, 8),
		       8);
	}
}

static inline void end_sample(struct record *rec, const struct attr *attr, struct cursor c)
{
	rec->sample.fields = attr->sample_type & PERF_SAMPLE_KNOWN;
	if (unlikely(c.overrun))
		locate_short(rec, attr);
	else if (unlikely(attr->sample_type & ~PERF_SAMPLE_KNOWN))
		rec->error = "sample_type has bits whose layout is unknown";
	else if (unlikely(cursor_left(&c)) && !attr_may_share_samples(attr))
		rec->error = "the sample is longer than its sample_type accounts for";
}

/* Locates the fields in @left, which follow the leading ones, from @pos. */
static NOINLINE void locate_rest(struct record *rec, const struct attr *attr, u64 left,
				 const u8 *pos)
{
	struct cursor c = { pos, rec->body.data + rec->body.size };

#pragma GCC unroll 64
	for (size_t i = LEADING_ROWS; i < ARRAY_SIZE(sample_fields); i++) {
		const struct sample_field *f = &sample_fields[i];

		if (!(left & f->bit))
			continue;
		if (!locate_field(f, &c, attr, &rec->sample) || !(left &= ~f->bit))
			break;
	}
	end_sample(rec, attr, c);
}

void sample_locate(struct record *rec, const struct attr *attr)
{
	const u64 rest = attr->sample_type & PERF_SAMPLE_KNOWN & ~LEADING_FIELDS;
	struct cursor c = { rec->body.data, rec->body.data + rec->body.size };

	if (rec->body.size >= LEADING_SIZE)
		locate_leading(&c, attr->sample_type, &rec->sample, true);
	else
		locate_leading(&c, attr->sample_type, &rec->sample, false);

	/* Most tracepoints' samples have only a payload left, and then no call is made. */
	if (rest & ~PERF_SAMPLE_RAW && !c.overrun) {
		locate_rest(rec, attr, rest, c.pos);
		return;
	}
	if (rest)
		locate_raw(&c, attr, &rec->sample);
	end_sample(rec, attr, c);
}

bool sample_is_flat(const struct record *rec)
{
	const struct trace_format *format = rec->source->format;

	for (size_t i = 0; format && i < format->field_count; i++)
		if (payload_field_is_dynamic(&format->fields[i]))
			return false;
	return !rec->error && !rec->source->opaque &&
	       !(rec->attr->sample_type & ~(LEADING_FIELDS | PERF_SAMPLE_RAW));
}

size_t sample_wire_offset(const struct attr *attr, size_t offset)
{
	size_t at = sizeof(struct record_header);

	for (const struct sample_field *f = sample_fields; f < sample_fields + LEADING_ROWS; f++) {
		if (f->locate || !(attr->sample_type & f->bit))
			continue;
		if (f->offset == offset)
			return at;
		at += sizeof(u64);
	}
	return 0;
}

void sample_field_describe(const struct sample_field *field, const struct record *rec,
			   struct values *out)
{
	if (field->describe)
		field->describe(rec, field->key, out);
	else
		values_number(out, field->key, field->kind,
			      sample_field_number(field, &rec->sample));
}

void sample_describe(const struct record *rec, const char *key, u64 fields, struct values *out)
{
	size_t object = values_open(out, key, VALUE_OBJECT);

	fields &= rec->shown;
	for (const struct sample_field *field = sample_fields; fields && field->key; field++) {
		if (!(fields & field->bit))
			continue;
		sample_field_describe(field, rec, out);

		/*
		 * Rows with the same bit are adjacent, so the bit is done after the last of them.
		 */
		if (field[1].bit != field->bit)
			fields &= ~field->bit;
	}
	values_close(out, object);
}
