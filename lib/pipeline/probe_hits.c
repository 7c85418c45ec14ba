#include "lib/pipeline/probe_hits.h"

#include "lib/probe/points.h"

/* An exception leaves its tail call's mark behind. Past this many, the marks are forgotten. */
#define MARKS_MAX (1 << 20)

/* In the payload of a probe on an exit, as in a return probe's. */
#define FUNCTION_AT 8
#define RETURN_ADDRESS_AT 16

static u64 word_at(const struct sample *s, u32 offset)
{
	return offset && offset + 8 <= s->raw.size ? load_u64(s->raw.data + offset) : 0;
}

/* A call is known by its thread and its stack pointer. A goroutine's stack can move. */
static u64 call_key(const struct source *source, const struct probe_point *point,
		    const struct sample *s)
{
	const struct probe_points *points = source->points;
	u64 key = idmap_mix(idmap_mix((u64)source->index << 48, point->function), (u32)s->pid);

	key = idmap_mix(key, points->goroutine_at ? word_at(s, points->goroutine_at) : (u32)s->tid);
	return idmap_mix(key, word_at(s, points->stack_at) - word_at(s, points->stack_top_at));
}

/* Notes or takes the mark of the call that @s is in. Returns whether @s is a call or a return. */
static bool follow_marks(struct probe_hits *hits, const struct source *source,
			 const struct probe_point *point, const struct sample *s)
{
	u64 key = call_key(source, point, s);
	u64 jump_key = idmap_mix(key, 1); /* is in the map between a jump and the callee's entry */
	void *caller = (void *)(uintptr_t)word_at(s, RETURN_ADDRESS_AT);

	if (hits->marks.count >= MARKS_MAX)
		probe_hits_forget(hits);
	switch (point->role) {
	case POINT_LOOP_JUMP:
		idmap_put(&hits->marks, key, hits);
		return false;
	case POINT_LOOP_END:
		idmap_remove(&hits->marks, key);
		return false;
	case POINT_ENTRY:
		return !idmap_remove(&hits->marks, key);
	case POINT_TAIL_CALL:
		idmap_put(&hits->marks, key, caller ?: hits);
		idmap_put(&hits->marks, jump_key, hits);
		return false;
	case POINT_CALLEE_JUMP:
		if (idmap_get(&hits->marks, key))
			idmap_put(&hits->marks, jump_key, hits);
		return false;
	case POINT_CALLEE_ENTRY:
		if (!idmap_remove(&hits->marks, jump_key))
			idmap_remove(&hits->marks, key);
		return false;
	case POINT_CALLEE_RETURN:
		idmap_remove(&hits->marks, jump_key);
		return caller && idmap_remove(&hits->marks, key) == caller;
	case POINT_RETURN:
		idmap_remove(&hits->marks, jump_key);
		idmap_remove(&hits->marks, key);
		return true;
	default:
		return true;
	}
}

/* @at is in the copy that is being rewritten. */
static void store_word(const u8 *at, u64 value)
{
	memcpy((u8 *)at, &value, sizeof(value));
}

static void return_in_registers(const struct arch *arch, u64 mask, struct bytes values, u64 caller,
				u16 popped)
{
	for (const u8 *at = values.data; mask && at < values.data + values.size; at += 8) {
		u64 bit = mask & -mask;
		const char *name = arch_reg_name(arch, __builtin_ctzll(bit)) ?: "";

		if (bit == arch->stack_reg)
			store_word(at, load_u64(at) + popped);
		else if (!strcmp(name, "ip") || !strcmp(name, "pc"))
			store_word(at, caller);
		mask -= bit;
	}
}

/* At a ret, the frame pointer is the caller's already, so only the first address differs. */
static void return_in_callchain(struct bytes chain, u64 exit, u64 caller)
{
	for (size_t at = 0; at < chain.size; at += 8) {
		if (load_u64(chain.data + at) == exit) {
			store_word(chain.data + at, caller);
			return;
		}
	}
}

static void return_in_stack(const struct sample *s, u16 popped)
{
	u64 size = min_u64(s->stack_user.size, s->stack_dyn_size);

	if (size < popped || !popped)
		return;
	memmove((u8 *)s->stack_user.data, s->stack_user.data + popped, size - popped);
	store_word(s->stack_user.data + s->stack_user.size, size - popped);
}

/* Changes the bytes of @rec to what they would be had the ret at @point run. */
static void run_return(const struct record *rec, const struct probe_point *point,
		       const struct arch *arch)
{
	const struct sample *s = &rec->sample;
	const struct attr *attr = rec->attr;
	u64 exit = word_at(s, FUNCTION_AT), caller = word_at(s, RETURN_ADDRESS_AT);

	store_word(s->raw.data + FUNCTION_AT, exit - point->address + point->function);
	if (s->fields & PERF_SAMPLE_IP)
		store_word(rec->body.data + 8 * HAS_SAMPLED(attr, IDENTIFIER), caller);
	if (s->fields & PERF_SAMPLE_CALLCHAIN)
		return_in_callchain(s->callchain, exit, caller);
	if (s->fields & PERF_SAMPLE_REGS_USER)
		return_in_registers(arch, attr->sample_regs_user, s->regs_user.values, caller,
				    point->popped);
	if (s->fields & PERF_SAMPLE_REGS_INTR)
		return_in_registers(arch, attr->sample_regs_intr, s->regs_intr.values, caller,
				    point->popped);
	if (s->fields & PERF_SAMPLE_STACK_USER)
		return_in_stack(s, point->popped);
}

/*
 * At a function's entry the frame pointer is still the caller's, so the kernel's callchain skips
 * the caller. Inserts @caller into @rec, which is at @copy. In a recursion the next address
 * is @caller too, so that is taken for the caller only if the callchain @may_have_it.
 */
static void add_caller(u8 *copy, const struct record *rec, u64 caller, bool may_have_it)
{
	struct record_header header = record_header_at(copy);
	struct bytes chain = rec->sample.callchain;
	size_t at = 0;

	while (at < chain.size && load_u64(chain.data + at) != PERF_CONTEXT_USER)
		at += 8;
	at += 16; /* past that marker, and the function */
	if (!caller || at > chain.size || header.size > UINT16_MAX - 8 ||
	    (may_have_it && at < chain.size && load_u64(chain.data + at) == caller))
		return;

	u8 *place = copy + (chain.data + at - copy);

	memmove(place + 8, place, copy + header.size - place);
	store_word(place, caller);
	store_word(chain.data - 8, chain.size / 8 + 1);
	header.size += 8;
	memcpy(copy, &header, sizeof(header));
}

const u8 *probe_hits_take(struct probe_hits *hits, struct source *source, const u8 *data)
{
	const struct probe_points *points = source->points;
	struct record rec;

	hits->sample = hits->sample ?: mem_alloc(UINT16_MAX);
	record_locate(&rec, &source->attr, memcpy(hits->sample, data, record_header_at(data).size));
	if (rec.error || !(rec.sample.fields & PERF_SAMPLE_RAW) ||
	    rec.sample.raw.size < points->index_at + 8 ||
	    word_at(&rec.sample, points->index_at) >= points->count)
		return data;

	const struct probe_point *point = &points->items[word_at(&rec.sample, points->index_at)];

	if (points->has_marks && !follow_marks(hits, source, point, &rec.sample)) {
		source->marks++;
		return NULL;
	}
	if (point->role == POINT_RETURN || point->role == POINT_CALLEE_RETURN)
		run_return(&rec, point, source->catalog->arch);
	else if (point->role == POINT_ENTRY && points->adds_caller)
		add_caller(hits->sample, &rec, word_at(&rec.sample, points->return_at),
			   points->kernel_adds_caller);
	else
		return data;
	return hits->sample;
}

void probe_hits_forget(struct probe_hits *hits)
{
	idmap_clear(&hits->marks, NULL);
}

void probe_hits_free(struct probe_hits *hits)
{
	probe_hits_forget(hits);
	free(hits->sample);
}
