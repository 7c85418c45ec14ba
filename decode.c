#include "decode.h"

#include "lib/record/body.h"
#include "lib/record/compat.h"
#include "lib/record/synthetic.h"
#include "lib/trace/payload.h"

/* What the decoder works out once for a source, at the source's first sample. */
struct source_plan {
	const struct attr *attr; /* the source's, or ->own_attr */
	struct attr *own_attr;
	struct payload_check payload;
	struct readable_plan *readable;
	u64 payload_shown; /* PERF_SAMPLE_RAW, SAMPLE_DATA or both, as --raw says */
};

struct decoder {
	struct decode_options options;
	struct source_plan **plans; /* by source */
	size_t plan_count;
	struct buffer member_names;
	struct values members; /* of the last record */
	struct compat_tasks compat;
};

struct decoder *decoder_new(const struct decode_options *options)
{
	struct decoder *decoder = mem_alloc(sizeof(*decoder));

	decoder->options = *options;
	return decoder;
}

void decoder_free(struct decoder *decoder)
{
	if (!decoder)
		return;
	for (size_t i = 0; i < decoder->plan_count; i++) {
		if (!decoder->plans[i])
			continue;
		payload_check_free(&decoder->plans[i]->payload);
		readable_plan_free(decoder->plans[i]->readable);
		free(decoder->plans[i]->own_attr);
		free(decoder->plans[i]);
	}
	free(decoder->plans);
	values_free(&decoder->members);
	buffer_free(&decoder->member_names);
	compat_free(&decoder->compat);
	free(decoder);
}

static bool group_has_branch_counters(const struct source *source)
{
	for (const struct source *member = source->leader; member; member = member->sibling)
		if (member->attr.branch_sample_type & PERF_SAMPLE_BRANCH_COUNTERS)
			return true;
	return false;
}

static NOINLINE struct source_plan *add_plan(struct decoder *decoder, const struct source *source)
{
	const struct decode_options *options = &decoder->options;
	struct source_plan *plan = mem_alloc(sizeof(*plan));
	bool by_fields = source->format && options->raw_fields;

	/* The kernel adds branch counters to every member's samples if any member asks for them. */
	if (group_has_branch_counters(source)) {
		plan->own_attr = mem_dup(&source->attr, sizeof(source->attr));
		plan->own_attr->branch_sample_type |= PERF_SAMPLE_BRANCH_COUNTERS;
	}
	plan->attr = plan->own_attr ?: &source->attr;

	if (source->format)
		payload_check_init(&plan->payload, source->format);
	if (source->format && options->names)
		plan->readable = readable_plan_new(source->format, options->catalog->arch);
	plan->payload_shown = (by_fields ? PERF_SAMPLE_RAW : 0) |
			      (!by_fields || options->raw_bytes ? SAMPLE_DATA : 0);

	while (decoder->plan_count <= source->index)
		(void)MEM_PUSH(decoder->plans, decoder->plan_count);
	return decoder->plans[source->index] = plan;
}

static inline struct source_plan *plan_of(struct decoder *decoder, const struct source *source)
{
	if (unlikely(source->index >= decoder->plan_count || !decoder->plans[source->index]))
		return add_plan(decoder, source);
	return decoder->plans[source->index];
}

/*
 * Sets ->members. A body of an unknown type or source is given as bytes under "data", and a damaged
 * one as bytes after the members that fit.
 */
static NOINLINE void decode_body(struct decoder *decoder, struct record *rec)
{
	bool is_understood = rec->source && (!rec->source->opaque || rec->type == PERF_RECORD_LOST);
	bool has_members = is_understood && rec->type && rec->type < PERF_RECORD_MAX;
	struct values *members = &decoder->members;

	members->count = 0;
	values_open(members, "record", VALUE_OBJECT);
	if (has_members && !body_describe(rec, members))
		rec->error = "the record is shorter than its type needs";
	if (!has_members || rec->error)
		values_bytes(members, "data", VALUE_BYTES, rec->body);
	else if (decoder->options.names)
		body_describe_names(rec, members, &decoder->member_names);
	values_close(members, 0);
	rec->members = members->items;
}

static inline void decode_sample(struct decoder *decoder, const u8 *data, struct record *rec)
{
	const struct source *source = rec->source;
	struct source_plan *plan = plan_of(decoder, source);

	record_locate(rec, plan->attr, data);
	rec->shown = rec->sample.fields & source->asked.sample_type;
	rec->members = NULL;
	if (unlikely(rec->error))
		decode_body(decoder, rec);
	if (!(rec->shown & PERF_SAMPLE_RAW))
		return;

	bool surely_fits =
		rec->sample.raw.size >= plan->payload.fixed_size && !plan->payload.dynamic_count;
	const char *misfit = surely_fits ? NULL : payload_misfit(&plan->payload, rec->sample.raw);

	rec->shown = (rec->shown & ~PERF_SAMPLE_RAW) | plan->payload_shown;
	rec->payload_fits = source->format && !misfit;
	if (unlikely(misfit)) {
		rec->shown |= SAMPLE_DATA;
		rec->error = rec->error ?: misfit;
	}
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

/*
 * When one event asks for build ids, the kernel leaves PERF_RECORD_MISC_MMAP_BUILD_ID set in the
 * records of that mapping for other events too, although those records hold an inode.
 */
static bool has_stray_build_id_mark(const struct record *rec)
{
	return rec->type == PERF_RECORD_MMAP ||
	       (rec->type == PERF_RECORD_MMAP2 && !(rec->source->attr.flags & ATTR_BUILD_ID));
}

static NOINLINE void decode_other(struct decoder *decoder, const u8 *data, struct record *rec)
{
	const struct source *source = rec->source;
	u32 type = record_header_at(data).type;
	u64 asked = source->asked.sample_type;

	record_locate(rec, rec->synthetic ? synthetic_attr(type) : &source->attr, data);
	if (decoder->options.live && has_stray_build_id_mark(rec))
		rec->misc &= ~PERF_RECORD_MISC_MMAP_BUILD_ID;
	if (type == PERF_RECORD_LOST) {
		rec->event = NULL;
		asked = fields_of_any(decoder->options.catalog);
	}
	rec->shown = rec->sample.fields & asked;
	decode_body(decoder, rec);
}

static NOINLINE void decode_as_bytes(struct decoder *decoder, const u8 *data, struct record *rec)
{
	static const struct attr no_fields;

	record_locate(rec, &no_fields, data);
	rec->shown = 0;
	rec->error = rec->source ? NULL : "the record's id belongs to no known event";
	decode_body(decoder, rec);
}

void decoder_decode(struct decoder *decoder, const struct source *source, const u8 *data,
		    bool synthetic, struct record *rec)
{
	rec->source = source;
	rec->event = source ? source->name : NULL;
	rec->sample_count = record_header_at(data).type == PERF_RECORD_SAMPLE;
	rec->synthetic = synthetic;
	rec->payload_fits = false;
	rec->cgroup_path = rec->frames_cut = NULL;
	rec->branch_ends = NULL;
	if (unlikely(!source || source->opaque))
		decode_as_bytes(decoder, data, rec);
	else if (record_header_at(data).type == PERF_RECORD_SAMPLE)
		decode_sample(decoder, data, rec);
	else
		decode_other(decoder, data, rec);
}

void decoder_observe(struct decoder *decoder, const struct record *rec)
{
	if (decoder->options.names)
		compat_observe(&decoder->compat, rec);
}

void decoder_add_names(struct decoder *decoder, struct record *rec)
{
	const struct kernel_lookup *kernel = &decoder->options.kernel;

	if (!(rec->shown & (PERF_SAMPLE_RAW | SAMPLE_DATA)))
		return;

	struct readable_plan *readable = plan_of(decoder, rec->source)->readable;

	if (!readable)
		return;
	kernel = kernel->find ? kernel : NULL;
	rec->names = compat_has(&decoder->compat, rec)
			     ? readable_names_compat(readable, rec->sample.raw, kernel)
			     : readable_names(readable, rec->sample.raw, kernel);
	rec->shown |= SAMPLE_NAMES;
}
