#include "decode.h"

#include "lib/abi/names.h"
#include "lib/emit/emit.h"
#include "lib/trace/payload.h"
#include "lib/trace/readable.h"

#define SAMPLE_HEAD_FIELDS (PERF_SAMPLE_IDENTIFIER | (2 * PERF_SAMPLE_RAW - 1))

/* What is worked out once for a source, at its first sample. */
struct source_plan {
	struct payload_plan *payload;
	struct readable_plan *readable;

	/* How its samples' lines start, by CPU mode. */
	struct opening {
		struct buffer text;
		u16 misc;
	} openings[4];
};

struct decoder {
	struct decode_options options;
	struct emitter emitter;
	struct kernel_lookup kernel;
	struct buffer tags;
	struct source_plan **plans; /* by source */
	size_t plan_count;
};

static const char *find_kernel_symbol(void *symbolizer, u64 address, u64 *offset)
{
	return symbolizer ? symbolizer_kernel(symbolizer, address, offset) : NULL;
}

struct decoder *decoder_new(const struct decode_options *options)
{
	struct decoder *decoder = mem_alloc(sizeof(*decoder));

	decoder->options = *options;
	decoder->emitter = (struct emitter){ .arch = options->arch, .catalog = options->catalog };
	decoder->kernel = (struct kernel_lookup){ find_kernel_symbol, options->symbolizer };
	if (options->tags) {
		jsonw_key(&decoder->tags, "tags");
		jsonw_value(&decoder->tags, options->tags);
	}
	return decoder;
}

static void source_plan_free(struct source_plan *plan)
{
	if (plan->payload)
		payload_plan_free(plan->payload);
	if (plan->readable)
		readable_plan_free(plan->readable);
	for (size_t i = 0; i < ARRAY_SIZE(plan->openings); i++)
		buffer_free(&plan->openings[i].text);
	free(plan);
}

void decoder_free(struct decoder *decoder)
{
	if (!decoder)
		return;
	for (size_t i = 0; i < decoder->plan_count; i++)
		if (decoder->plans[i])
			source_plan_free(decoder->plans[i]);
	free(decoder->plans);
	buffer_free(&decoder->tags);
	free(decoder);
}

void decoder_set_origin(struct decoder *decoder, u64 origin)
{
	decoder->emitter.origin = origin;
	decoder->emitter.epoch.size = 0;
}

static struct source_plan *plan_of(struct decoder *decoder, const struct source *source)
{
	while (unlikely(decoder->plan_count <= source->index))
		(void)MEM_PUSH(decoder->plans, decoder->plan_count);

	struct source_plan **plan = &decoder->plans[source->index];

	if (*plan)
		return *plan;
	*plan = mem_alloc(sizeof(**plan));
	if (source->format && decoder->options.raw_fields)
		(*plan)->payload = payload_plan_new(source->format);
	if (source->format && decoder->options.names)
		(*plan)->readable = readable_plan_new(source->format, decoder->options.arch);
	return *plan;
}

static void emit_constant(struct buffer *w, const struct names *names, u32 value)
{
	const char *name = names_name(names, value);

	if (name)
		jsonw_string(w, name);
	else
		buffer_printf(w, "\"%s%u\",", names->prefix, value);
}

static void emit_misc_flags(struct buffer *w, const struct record *rec)
{
	buffer_literal(w, "\"misc_flags\":[");
	for (u32 bits = rec->misc & ~PERF_RECORD_MISC_CPUMODE_MASK; bits; bits &= bits - 1) {
		const char *name = names_misc_flag(rec->type, __builtin_ctz(bits));

		if (name)
			jsonw_string(w, name);
		else
			buffer_printf(w, "\"0x%x\",", bits & -bits);
	}
	jsonw_close(w, ']');
}

static NOINLINE void emit_opening(struct buffer *w, const struct record *rec, const char *event)
{
	buffer_literal(w, "{\"type\":");
	emit_constant(w, &record_names, rec->type);
	jsonw_key(w, "misc");
	emit_constant(w, &cpu_mode_names, rec->misc & PERF_RECORD_MISC_CPUMODE_MASK);
	if (rec->misc & ~PERF_RECORD_MISC_CPUMODE_MASK)
		emit_misc_flags(w, rec);
	if (event) {
		jsonw_key(w, "event");
		jsonw_string(w, event);
	}
}

static unsigned int mode_of_context(u64 marker)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	}
}

static void emit_frames(struct symbolizer *symbolizer, s32 pid, unsigned int mode,
			struct bytes callchain, struct buffer *w)
{
	buffer_literal(w, "\"frames\":[");
	for (size_t at = 0; at < callchain.size; at += 8) {
		u64 entry = load_u64(callchain.data + at);

		if (entry == PERF_CONTEXT_USER_DEFERRED)
			at += 8; /* past the cookie */
		else if (entry >= PERF_CONTEXT_MAX)
			mode = mode_of_context(entry);
		else
			symbolizer_emit(symbolizer, pid, mode, entry, w);
	}
	jsonw_close(w, ']');
}

static NOINLINE void emit_symbols(struct symbolizer *symbolizer, const struct record *rec,
				  u64 fields, struct buffer *w)
{
	const struct sample *s = &rec->sample;
	unsigned int mode = rec->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool has_task = s->fields & PERF_SAMPLE_TID;
	const char *comm = has_task ? symbolizer_comm(symbolizer, s->pid, s->tid) : NULL;

	jsonw_key(w, "comm");
	if (!comm) {
		jsonw_string(w, NULL);
	} else if (!jsonw_bytes_as_string(w, bytes_of(comm))) {
		jsonw_key(w, "comm_hex");
		jsonw_hex(w, bytes_of(comm));
	}
	if (fields & PERF_SAMPLE_IP) {
		jsonw_key(w, "symbol");
		symbolizer_emit(symbolizer, has_task ? s->pid : -1, mode, s->ip, w);
	}
	if (fields & PERF_SAMPLE_CALLCHAIN)
		emit_frames(symbolizer, has_task ? s->pid : -1, mode, s->callchain, w);
}

/* Returns what did not fit the format, if anything. */
static const char *emit_payload(struct decoder *decoder, struct source_plan *plan, struct bytes raw,
				struct buffer *w)
{
	const char *error = NULL;

	if (plan->payload) {
		jsonw_key(w, "raw");
		error = payload_emit(plan->payload, raw, w);
	}
	if (!plan->payload || error || decoder->options.raw_bytes) {
		jsonw_key(w, "data");
		jsonw_byte_array(w, raw);
	}
	if (plan->readable) {
		jsonw_key(w, "names");
		readable_emit(plan->readable, raw, &decoder->kernel, w);
	}
	return error;
}

static NOINLINE void emit_bytes_as_record(struct buffer *w, const struct record *rec)
{
	buffer_literal(w, "\"record\":{\"data\":");
	jsonw_byte_array(w, rec->body);
	jsonw_close(w, '}');
}

static const char *emit_sample(struct decoder *decoder, const struct source *source,
			       const struct record *rec, struct buffer *w)
{
	struct source_plan *plan = plan_of(decoder, source);
	struct opening *opening = &plan->openings[rec->misc % ARRAY_SIZE(plan->openings)];
	u64 fields = rec->sample.fields & source->asked.sample_type;
	const char *error = NULL;

	if (unlikely(opening->misc != rec->misc || !opening->text.start)) {
		opening->misc = rec->misc;
		opening->text.pos = opening->text.start;
		emit_opening(&opening->text, rec, source->name);
		buffer_literal(&opening->text, "\"sample\":{");
	}
	buffer_add(w, opening->text.start, buffer_size(&opening->text));
	emit_sample_head(&decoder->emitter, source, &rec->sample, fields);
	if (fields & PERF_SAMPLE_RAW)
		error = emit_payload(decoder, plan, rec->sample.raw, w);
	if (fields & ~SAMPLE_HEAD_FIELDS)
		emit_sample_tail(&decoder->emitter, source, &rec->sample, fields);
	if (decoder->options.symbols)
		emit_symbols(decoder->options.symbolizer, rec, fields, w);
	jsonw_close(w, '}');
	if (!rec->error)
		return error;
	emit_bytes_as_record(w, rec);
	return rec->error;
}

/* A LOST record speaks for a whole ring, so it shows what any event asked for. */
static u64 fields_of_any(const struct catalog *catalog)
{
	u64 fields = 0;

	for (size_t i = 0; i < catalog->count; i++)
		if (!catalog->sources[i]->hidden)
			fields |= catalog->sources[i]->asked.sample_type;
	return fields;
}

static NOINLINE const char *emit_other(struct decoder *decoder, const struct source *source,
				       const struct record *rec, bool synthetic, struct buffer *w)
{
	bool is_lost = rec->type == PERF_RECORD_LOST;
	bool known = rec->type && rec->type < PERF_RECORD_MAX;
	u64 asked = is_lost ? fields_of_any(decoder->options.catalog) : source->asked.sample_type;
	const char *error = rec->error;

	emit_opening(w, rec, is_lost ? NULL : source->name);
	if (synthetic)
		buffer_literal(w, "\"synthetic\":true,");
	buffer_literal(w, "\"record\":{");
	if (known && !emit_body(&decoder->emitter, source, rec, synthetic))
		error = "the record is shorter than its type needs";
	if (!known || error) {
		jsonw_key(w, "data");
		jsonw_byte_array(w, rec->body);
	}
	jsonw_close(w, '}');
	buffer_literal(w, "\"sample\":{");
	emit_sample_head(&decoder->emitter, source, &rec->sample, rec->sample.fields & asked);
	jsonw_close(w, '}');
	return error;
}

static NOINLINE const char *emit_stranger(const struct record *rec, struct buffer *w)
{
	emit_opening(w, rec, NULL);
	emit_bytes_as_record(w, rec);
	buffer_literal(w, "\"sample\":{},");
	return "the record's id belongs to no known event";
}

bool decoder_emit(struct decoder *decoder, const struct source *source, const struct record *rec,
		  bool synthetic, struct buffer *w)
{
	const char *error;

	decoder->emitter.w = w;
	if (!source)
		error = emit_stranger(rec, w);
	else if (rec->type == PERF_RECORD_SAMPLE)
		error = emit_sample(decoder, source, rec, w);
	else
		error = emit_other(decoder, source, rec, synthetic, w);
	if (error) {
		jsonw_key(w, "error");
		jsonw_string(w, error);
	}
	if (decoder->tags.start)
		buffer_add(w, decoder->tags.start, buffer_size(&decoder->tags));
	jsonw_end_line(w);
	return !error;
}
