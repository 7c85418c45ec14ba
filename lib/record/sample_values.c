#include "lib/record/sample_values.h"

#include "lib/abi/names.h"
#include "lib/record/frame.h"
#include "lib/record/members.h"
#include "lib/trace/payload.h"

static void add_if(u64 wanted, const char *key, u64 number, struct values *out)
{
	if (wanted)
		values_number(out, key, VALUE_U64, number);
}

/* A group's counts are matched to events by PERF_FORMAT_ID, or without it by their order. */
static void describe_group(const struct source *leader, struct counts *counts, u64 shown,
			   struct values *out)
{
	size_t array = values_open(out, "values", VALUE_ARRAY);
	const struct source *member = leader;

	for (u64 i = 0; i < counts->members; i++, member = member ? member->sibling : NULL) {
		struct count count = counts_next(counts);
		const struct source *by_id = idmap_get(&leader->catalog->ids, count.id);
		const struct source *source = count.id && by_id ? by_id : member;
		size_t object = values_open(out, NULL, VALUE_OBJECT);

		if (source)
			values_text(out, "event", source->name);
		values_number(out, "value", VALUE_U64, count.value);
		add_if(shown & PERF_FORMAT_ID, "id", count.id, out);
		add_if(shown & PERF_FORMAT_LOST, "lost", count.lost, out);
		values_close(out, object);
	}
	values_close(out, array);
}

void describe_counts(const struct source *source, struct counts *counts, u64 shown,
		     struct values *out)
{
	struct count count = { 0 };

	shown &= counts->format;
	if (counts->format & PERF_FORMAT_GROUP) {
		describe_group(source->leader, counts, shown, out);
		shown &= ~(PERF_FORMAT_ID | PERF_FORMAT_LOST);
	} else {
		count = counts_next(counts);
		values_number(out, "value", VALUE_U64, count.value);
	}
	add_if(shown & PERF_FORMAT_TOTAL_TIME_ENABLED, "time_enabled", counts->time_enabled, out);
	add_if(shown & PERF_FORMAT_TOTAL_TIME_RUNNING, "time_running", counts->time_running, out);
	add_if(shown & PERF_FORMAT_ID, "id", count.id, out);
	add_if(shown & PERF_FORMAT_LOST, "lost", count.lost, out);
}

void describe_read(const struct record *rec, const char *key, struct values *out)
{
	struct cursor c = cursor_over(rec->sample.read);
	struct counts counts = counts_open(&c, rec->attr->read_format);
	size_t object = values_open(out, key, VALUE_OBJECT);

	describe_counts(rec->source, &counts, rec->source->asked.read_format, out);
	values_close(out, object);
}

void describe_addresses(struct bytes words, const char *key, struct values *out)
{
	size_t array = values_open(out, key, VALUE_ARRAY);

	for (size_t at = 0; at < words.size; at += 8) {
		u64 entry = load_u64(words.data + at);
		const char *marker =
			entry >= PERF_CONTEXT_MAX ? names_name(&context_names, entry) : NULL;

		if (marker)
			values_text(out, NULL, marker);
		else
			values_number(out, NULL, VALUE_ADDRESS, entry);
	}
	values_close(out, array);
}

void describe_callchain(const struct record *rec, const char *key, struct values *out)
{
	describe_addresses(rec->sample.callchain, key, out);
}

void describe_payload(const struct record *rec, const char *key, struct values *out)
{
	const struct trace_format *format = rec->source->format;
	size_t object = values_open(out, key, VALUE_OBJECT);

	for (size_t i = 0; i < format->field_count; i++)
		payload_describe_field(&format->fields[i], rec->sample.raw, out);
	values_close(out, object);
}

void describe_data(const struct record *rec, const char *key, struct values *out)
{
	values_bytes(out, key, VALUE_BYTES, rec->sample.raw);
}

void describe_names(const struct record *rec, const char *key, struct values *out)
{
	const struct trace_format *format = rec->source->format;
	size_t object = values_open(out, key, VALUE_OBJECT);

	for (size_t i = 0; i < format->field_count; i++)
		if (rec->names[i].size)
			values_bytes(out, format->fields[i].name, VALUE_TEXT, rec->names[i]);
	values_close(out, object);
}

static void add_constant(const char *key, const char *name, u64 number, struct values *out)
{
	if (name)
		values_text(out, key, name);
	else
		values_number(out, key, VALUE_CONSTANT, number);
}

static void add_parts(const struct part *parts, u64 word, struct values *out)
{
	for (const struct part *part = parts; part->name; part++) {
		u32 value = word >> part->shift & low_bits(part->width);

		if (part->kind == PART_CHOICE) {
			add_constant(part->name, part->names[value], value, out);
		} else if (part->kind == PART_NAME) {
			if (part->names[value] && (word & part->only_with) == part->only_with)
				values_text(out, part->name, part->names[value]);
		} else if (part->kind == PART_FLAGS) {
			size_t array = values_open(out, part->name, VALUE_ARRAY);

			for (; value; value &= value - 1)
				values_text(out, NULL, part->names[__builtin_ctz(value)]);
			values_close(out, array);
		} else {
			values_number(out, part->name,
				      part->kind == PART_BIT ? VALUE_BOOL : VALUE_UNSIGNED, value);
		}
	}
}

void describe_branches(const struct record *rec, const char *key, struct values *out)
{
	const struct sample *s = &rec->sample;
	size_t array = values_open(out, key, VALUE_ARRAY);

	for (size_t i = 0; i < s->branches.size / BRANCH_ENTRY_SIZE; i++) {
		const u8 *entry = s->branches.data + i * BRANCH_ENTRY_SIZE;
		size_t object = values_open(out, NULL, VALUE_OBJECT);

		values_number(out, "from", VALUE_ADDRESS, load_u64(entry));
		values_number(out, "to", VALUE_ADDRESS, load_u64(entry + 8));
		if (rec->shown & SAMPLE_COMM) {
			frame_describe(rec->branch_ends[2 * i], "from_symbol", out);
			frame_describe(rec->branch_ends[2 * i + 1], "to_symbol", out);
		}
		add_parts(branch_parts, load_u64(entry + 16), out);
		if (s->branch_counters.size)
			values_number(out, "counters", VALUE_U64,
				      load_u64(s->branch_counters.data + 8 * i));
		values_close(out, object);
	}
	values_close(out, array);
}

void describe_branch_index(const struct record *rec, const char *key, struct values *out)
{
	if (rec->attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		values_number(out, key, VALUE_S64, rec->sample.branch_hw_idx);
}

#define TEN_REGS(tens) \
	"reg" tens "0", "reg" tens "1", "reg" tens "2", "reg" tens "3", "reg" tens "4", \
		"reg" tens "5", "reg" tens "6", "reg" tens "7", "reg" tens "8", "reg" tens "9"

/* Adds @count registers, each as an array of @words words, the least significant first. */
static void add_wide_regs(struct cursor *c, const char *key, u64 count, u64 words,
			  struct values *out)
{
	size_t all = values_open(out, key, VALUE_ARRAY);

	for (u64 i = 0; words && i < count; i++) {
		size_t one = values_open(out, NULL, VALUE_ARRAY);

		for (u64 word = 0; word < words; word++)
			values_number(out, NULL, VALUE_ADDRESS, cursor_u64(c));
		values_close(out, one);
	}
	values_close(out, all);
}

static void add_simd(struct bytes simd, struct values *out)
{
	struct cursor c = cursor_over(simd);
	u64 vectors = cursor_u64(&c), vector_words = cursor_u64(&c);
	u64 predicates = cursor_u64(&c), predicate_words = cursor_u64(&c);
	size_t object = values_open(out, "simd", VALUE_OBJECT);

	values_text(out, "abi", names_name(&regs_abi_names, PERF_SAMPLE_REGS_ABI_SIMD));
	add_wide_regs(&c, "vectors", vectors, vector_words, out);
	add_wide_regs(&c, "predicates", predicates, predicate_words, out);
	values_close(out, object);
}

static void add_regs(const struct record *rec, const char *key, const struct sample_regs *regs,
		     u64 mask, u64 shown, struct values *out)
{
	static const char unnamed[][6] = { TEN_REGS(""),  TEN_REGS("1"), TEN_REGS("2"),
					   TEN_REGS("3"), TEN_REGS("4"), TEN_REGS("5"),
					   TEN_REGS("6") };
	size_t outer = values_open(out, key, VALUE_OBJECT);

	add_constant("abi", names_name(&regs_abi_names, regs->abi), regs->abi, out);

	size_t inner = values_open(out, "regs", VALUE_OBJECT);

	for (size_t at = 0; at < regs->values.size; at += 8, mask &= mask - 1) {
		unsigned int number = __builtin_ctzll(mask);
		const char *name = arch_reg_name(rec->source->catalog->arch, number);

		if (shown & BIT(number))
			values_number(out, name ?: unnamed[number], VALUE_ADDRESS,
				      load_u64(regs->values.data + at));
	}
	values_close(out, inner);
	if (regs->simd.size)
		add_simd(regs->simd, out);
	values_close(out, outer);
}

/* --unwind samples more registers than the user asked for, and those are not shown. */
void describe_regs_user(const struct record *rec, const char *key, struct values *out)
{
	add_regs(rec, key, &rec->sample.regs_user, rec->attr->sample_regs_user,
		 rec->source->asked.sample_regs_user, out);
}

void describe_regs_intr(const struct record *rec, const char *key, struct values *out)
{
	add_regs(rec, key, &rec->sample.regs_intr, rec->attr->sample_regs_intr, ~0ULL, out);
}

/* Past dyn_size the kernel copied nothing, and the bytes are whatever the ring held. */
void describe_stack(const struct record *rec, const char *key, struct values *out)
{
	const struct sample *s = &rec->sample;
	struct bytes copied = { s->stack_user.data,
				min_u64(s->stack_user.size, s->stack_dyn_size) };
	size_t object = values_open(out, key, VALUE_OBJECT);

	values_number(out, "size", VALUE_U64, s->stack_user.size);
	values_number(out, "dyn_size", VALUE_U64, s->stack_dyn_size);
	values_bytes(out, "hex", VALUE_HEX, copied);
	values_close(out, object);
}

void describe_weight_struct(const struct record *rec, const char *key, struct values *out)
{
	size_t object = values_open(out, key, VALUE_OBJECT);

	add_parts(weight_parts, rec->sample.weight, out);
	values_close(out, object);
}

void describe_data_src(const struct record *rec, const char *key, struct values *out)
{
	size_t object = values_open(out, key, VALUE_OBJECT);

	values_number(out, "val", VALUE_U64, rec->sample.data_src);
	add_parts(data_src_parts, rec->sample.data_src, out);
	values_close(out, object);
}

void describe_transaction_flags(const struct record *rec, const char *key, struct values *out)
{
	size_t array = values_open(out, key, VALUE_ARRAY);

	for (size_t i = 0; i < transaction_names.count; i++)
		if (rec->sample.transaction & transaction_names.items[i].value)
			values_text(out, NULL, transaction_names.items[i].name);
	values_close(out, array);
}

void describe_aux(const struct record *rec, const char *key, struct values *out)
{
	size_t object = values_open(out, key, VALUE_OBJECT);

	values_number(out, "size", VALUE_U64, rec->sample.aux.size);
	values_bytes(out, "hex", VALUE_HEX, rec->sample.aux);
	values_close(out, object);
}

void describe_comm(const struct record *rec, const char *key, struct values *out)
{
	struct value *comm = values_number(out, key, VALUE_NULL, 0);

	if (rec->comm)
		*comm = (struct value){ VALUE_TEXT, .key = key, .hex_key = "comm_hex",
					.bytes = bytes_of(rec->comm) };
}

void describe_symbol(const struct record *rec, const char *key, struct values *out)
{
	frame_describe(rec->symbol, key, out);
}

void describe_frames(const struct record *rec, const char *key, struct values *out)
{
	size_t array = values_open(out, key, VALUE_ARRAY);

	for (size_t i = 0; i < rec->frame_count; i++)
		frame_describe(rec->frames[i], NULL, out);
	values_close(out, array);
}

void describe_frames_cut(const struct record *rec, const char *key, struct values *out)
{
	if (rec->frames_cut)
		values_text(out, key, rec->frames_cut);
}
