#include "lib/abi/names.h"
#include "lib/emit/emit.h"
#include "lib/record/layouts.h"

/* Room for every fixed-size member of the head, with its key. */
#define HEAD_MAX (10 * (16 + PUT_NUMBER_MAX))

#define put_key(p, name) put_literal(p, "\"" name "\":")

static void emit_count(struct buffer *w, const struct count *count, u64 shown)
{
	if (shown & PERF_FORMAT_ID) {
		jsonw_key(w, "id");
		jsonw_u64(w, count->id);
	}
	if (shown & PERF_FORMAT_LOST) {
		jsonw_key(w, "lost");
		jsonw_u64(w, count->lost);
	}
}

/* Members are known by their ids if the record has those, and otherwise by their order. */
static void emit_group(const struct emitter *e, const struct source *member, struct counts *counts,
		       u64 shown)
{
	struct buffer *w = e->w;

	jsonw_key(w, "values");
	jsonw_open(w, '[');
	for (u64 i = 0; i < counts->members; i++, member = member ? member->sibling : NULL) {
		struct count count = counts_next(counts);
		const struct source *by_id = idmap_get(&e->catalog->ids, count.id);
		const struct source *source = count.id && by_id ? by_id : member;

		jsonw_open(w, '{');
		if (source) {
			jsonw_key(w, "event");
			jsonw_string(w, source->name);
		}
		jsonw_key(w, "value");
		jsonw_u64(w, count.value);
		emit_count(w, &count, shown);
		jsonw_close(w, '}');
	}
	jsonw_close(w, ']');
}

void emit_counts(const struct emitter *e, const struct source *source, struct counts *counts,
		 u64 shown)
{
	struct buffer *w = e->w;
	struct count count = { 0 };

	shown &= counts->format;
	if (counts->format & PERF_FORMAT_GROUP) {
		emit_group(e, source->leader, counts, shown);
	} else {
		count = counts_next(counts);
		jsonw_key(w, "value");
		jsonw_u64(w, count.value);
	}
	if (shown & PERF_FORMAT_TOTAL_TIME_ENABLED) {
		jsonw_key(w, "time_enabled");
		jsonw_u64(w, counts->time_enabled);
	}
	if (shown & PERF_FORMAT_TOTAL_TIME_RUNNING) {
		jsonw_key(w, "time_running");
		jsonw_u64(w, counts->time_running);
	}
	if (!(counts->format & PERF_FORMAT_GROUP))
		emit_count(w, &count, shown);
}

void emit_callchain(struct buffer *w, struct bytes words)
{
	jsonw_open(w, '[');
	for (size_t at = 0; at < words.size; at += 8) {
		u64 entry = load_u64(words.data + at);
		const char *marker =
			entry >= PERF_CONTEXT_MAX ? names_name(&context_names, entry) : NULL;

		if (marker)
			jsonw_string(w, marker);
		else
			jsonw_address(w, entry);
	}
	jsonw_close(w, ']');
}

static inline char *put_task(char *p, struct emitter *e, s32 pid, s32 tid)
{
	char *start = p;

	if (e->task.size && pid == e->task.pid && tid == e->task.tid)
		return (char *)memcpy(p, e->task.text, sizeof(e->task.text)) + e->task.size;
	p = put_signed(put_key(p, "pid"), pid, false);
	p = put_signed(put_key(p, "tid"), tid, false);
	e->task.pid = pid;
	e->task.tid = tid;
	e->task.size = p - start;
	memcpy(e->task.text, start, sizeof(e->task.text));
	return p;
}

static inline char *put_sample_time(char *p, struct emitter *e, u64 time)
{
	const u64 eight = 100000000;
	u64 shown = time - e->origin;
	char *start = p;

	if (e->epoch.size && shown - e->epoch.floor < eight) {
		p = (char *)memcpy(p, e->epoch.text, sizeof(e->epoch.text)) + e->epoch.size;
		return put_literal(put_eight_digits(p, shown - e->epoch.floor), ",");
	}
	p = put_time(put_key(p, "time"), e, time);
	if (time && shown >= eight && shown < eight * eight * 100 && !e->w->int64_string) {
		e->epoch.floor = shown - shown % eight;
		e->epoch.size = p - start - sizeof("12345678");
		memcpy(e->epoch.text, start, sizeof(e->epoch.text));
	}
	return p;
}

static NOINLINE void emit_read_and_callchain(const struct emitter *e, const struct source *source,
					     const struct sample *s, u64 fields)
{
	struct buffer *w = e->w;

	if (fields & PERF_SAMPLE_READ) {
		struct cursor c = cursor_over(s->read);
		struct counts counts = counts_open(&c, source->attr.read_format);

		buffer_literal(w, "\"read\":{");
		emit_counts(e, source, &counts, source->asked.read_format);
		jsonw_close(w, '}');
	}
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		jsonw_key(w, "callchain");
		emit_callchain(w, s->callchain);
	}
}

void emit_sample_head(struct emitter *e, const struct source *source, const struct sample *s,
		      u64 fields)
{
	struct buffer *w = e->w;
	const bool quoted = w->int64_string;
	char *p = buffer_reserve(w, HEAD_MAX);

	if (fields & PERF_SAMPLE_IDENTIFIER)
		p = put_unsigned(put_key(p, "identifier"), s->identifier, quoted);
	if (fields & PERF_SAMPLE_IP)
		p = put_address(put_key(p, "ip"), s->ip);
	if (fields & PERF_SAMPLE_TID)
		p = put_task(p, e, s->pid, s->tid);
	if (fields & PERF_SAMPLE_TIME)
		p = put_sample_time(p, e, s->time);
	if (fields & PERF_SAMPLE_ADDR)
		p = put_address(put_key(p, "addr"), s->addr);
	if (fields & PERF_SAMPLE_ID)
		p = put_unsigned(put_key(p, "id"), s->id, quoted);
	if (fields & PERF_SAMPLE_STREAM_ID)
		p = put_unsigned(put_key(p, "stream_id"), s->stream_id, quoted);
	if (fields & PERF_SAMPLE_CPU)
		p = put_unsigned(put_key(p, "cpu"), s->cpu, false);
	if (fields & PERF_SAMPLE_PERIOD)
		p = put_unsigned(put_key(p, "period"), s->period, quoted);
	w->pos = p;

	if (fields & (PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN))
		emit_read_and_callchain(e, source, s, fields);
}

/* A constant's name, or its number as a string where it has none. */
static void emit_name(struct buffer *w, const char *name, u64 value)
{
	if (name)
		jsonw_string(w, name);
	else
		w->pos = put_unsigned(buffer_reserve(w, PUT_NUMBER_MAX), value, true);
}

static void emit_parts(struct buffer *w, const struct part *parts, u64 word)
{
	for (const struct part *part = parts; part->name; part++) {
		u32 value = word >> part->shift & low_bits(part->width);

		jsonw_name(w, part->name);
		if (part->kind == PART_NUMBER) {
			jsonw_u32(w, value);
		} else if (part->kind == PART_BIT) {
			jsonw_bool(w, value);
		} else if (part->kind == PART_CHOICE) {
			emit_name(w, part->names[value], value);
		} else {
			jsonw_open(w, '[');
			for (; value; value &= value - 1)
				jsonw_string(w, part->names[__builtin_ctz(value)]);
			jsonw_close(w, ']');
		}
	}
}

static void emit_branches(struct buffer *w, const struct sample *s, u64 kind)
{
	buffer_literal(w, "\"branch_stack\":[");
	for (size_t i = 0; i < s->branches.size / BRANCH_ENTRY_SIZE; i++) {
		const u8 *entry = s->branches.data + i * BRANCH_ENTRY_SIZE;

		buffer_literal(w, "{\"from\":");
		jsonw_address(w, load_u64(entry));
		jsonw_key(w, "to");
		jsonw_address(w, load_u64(entry + 8));
		emit_parts(w, branch_parts, load_u64(entry + 16));
		if (s->branch_counters.size) {
			jsonw_key(w, "counters");
			jsonw_u64(w, load_u64(s->branch_counters.data + 8 * i));
		}
		jsonw_close(w, '}');
	}
	jsonw_close(w, ']');
	if (kind & PERF_SAMPLE_BRANCH_HW_INDEX) {
		jsonw_key(w, "branch_hw_idx");
		jsonw_s64(w, (s64)s->branch_hw_idx); /* -1 if the hardware has none */
	}
}

static void emit_regs(const struct emitter *e, const struct sample_regs *regs, u64 mask)
{
	struct buffer *w = e->w;

	buffer_literal(w, "{\"abi\":");
	emit_name(w, names_name(&regs_abi_names, regs->abi), regs->abi);
	buffer_literal(w, "\"regs\":{");
	for (size_t at = 0; at < regs->values.size; at += 8, mask &= mask - 1) {
		const char *name = arch_reg_name(e->arch, __builtin_ctzll(mask));

		if (name) {
			jsonw_name(w, name);
		} else {
			char *p = put_literal(buffer_reserve(w, PUT_NUMBER_MAX), "\"reg");

			w->pos = put_literal(put_digits(p, __builtin_ctzll(mask)), "\":");
		}
		jsonw_address(w, load_u64(regs->values.data + at));
	}
	jsonw_close(w, '}');
	jsonw_close(w, '}');
}

/* Past dyn_size the kernel copied nothing, and the bytes are whatever the ring held. */
static void emit_stack(struct buffer *w, const struct sample *s)
{
	buffer_literal(w, "\"stack_user\":{\"size\":");
	jsonw_u64(w, s->stack_user.size);
	jsonw_key(w, "dyn_size");
	jsonw_u64(w, s->stack_dyn_size);
	jsonw_key(w, "hex");
	jsonw_hex(w, (struct bytes){ s->stack_user.data,
				     min_u64(s->stack_user.size, s->stack_dyn_size) });
	jsonw_close(w, '}');
}

static void emit_number(struct buffer *w, bool wanted, const char *name, u64 value)
{
	if (!wanted)
		return;
	jsonw_name(w, name);
	jsonw_u64(w, value);
}

void emit_sample_tail(const struct emitter *e, const struct source *source, const struct sample *s,
		      u64 fields)
{
	struct buffer *w = e->w;

	if (fields & PERF_SAMPLE_BRANCH_STACK)
		emit_branches(w, s, source->attr.branch_sample_type);
	if (fields & PERF_SAMPLE_REGS_USER) {
		jsonw_key(w, "regs_user");
		emit_regs(e, &s->regs_user, source->attr.sample_regs_user);
	}
	if (fields & PERF_SAMPLE_STACK_USER)
		emit_stack(w, s);
	emit_number(w, fields & PERF_SAMPLE_WEIGHT, "weight", s->weight);
	if (fields & PERF_SAMPLE_WEIGHT_STRUCT) {
		buffer_literal(w, "\"weight_struct\":{");
		emit_parts(w, weight_parts, s->weight);
		jsonw_close(w, '}');
	}
	if (fields & PERF_SAMPLE_DATA_SRC) {
		buffer_literal(w, "\"data_src\":{\"val\":");
		jsonw_u64(w, s->data_src);
		emit_parts(w, data_src_parts, s->data_src);
		jsonw_close(w, '}');
	}
	emit_number(w, fields & PERF_SAMPLE_TRANSACTION, "transaction", s->transaction);
	if (fields & PERF_SAMPLE_REGS_INTR) {
		jsonw_key(w, "regs_intr");
		emit_regs(e, &s->regs_intr, source->attr.sample_regs_intr);
	}
	if (fields & PERF_SAMPLE_PHYS_ADDR) {
		jsonw_key(w, "phys_addr");
		jsonw_address(w, s->phys_addr);
	}
	emit_number(w, fields & PERF_SAMPLE_CGROUP, "cgroup", s->cgroup);
	emit_number(w, fields & PERF_SAMPLE_DATA_PAGE_SIZE, "data_page_size", s->data_page_size);
	emit_number(w, fields & PERF_SAMPLE_CODE_PAGE_SIZE, "code_page_size", s->code_page_size);
	if (fields & PERF_SAMPLE_AUX) {
		buffer_literal(w, "\"aux\":{\"size\":");
		jsonw_u64(w, s->aux.size);
		jsonw_key(w, "hex");
		jsonw_hex(w, s->aux);
		jsonw_close(w, '}');
	}
}
