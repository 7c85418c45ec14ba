/* Rewrites each record to fit its event in the recording; see translate.h. */
#include "lib/perfdata/encode.h"
#include "lib/perfdata/translate.h"

static u64 trailer_fields(const struct attr *attr)
{
	return attr->flags & ATTR_SAMPLE_ID_ALL ? attr->sample_type & PERF_SAMPLE_TRAILER : 0;
}

/* Returns false, having added nothing, if the record would be too large. */
static bool add_with_trailer(struct buffer *out, const struct attr *attr, u32 type, u16 misc,
			     struct bytes body, const struct sample *trailer)
{
	u64 fields = trailer_fields(attr);
	size_t size = body.size + 8 * (size_t)__builtin_popcountll(fields);

	if (sizeof(struct record_header) + size > UINT16_MAX)
		return false;
	encode_header(out, type, misc, size);
	encode_bytes(out, body);
	if (fields & PERF_SAMPLE_TID) {
		encode_u32(out, trailer->pid);
		encode_u32(out, trailer->tid);
	}
	if (fields & PERF_SAMPLE_TIME)
		encode_u64(out, trailer->time);
	if (fields & PERF_SAMPLE_ID)
		encode_u64(out, trailer->id);
	if (fields & PERF_SAMPLE_STREAM_ID)
		encode_u64(out, trailer->stream_id);
	if (fields & PERF_SAMPLE_CPU)
		encode_u64(out, trailer->cpu);
	if (fields & PERF_SAMPLE_IDENTIFIER)
		encode_u64(out, trailer->id);
	return true;
}

void translate_made_up(const struct writer_event *event, u32 type, u16 misc, struct bytes body,
		       struct buffer *out)
{
	add_with_trailer(out, &event->attr, type, misc, body,
			 &(struct sample){ .id = event->ids[0] });
}

/* The record's own trailer, with a stand-in for each field that it lacks. */
static struct sample trailer_for(const struct translation *translation, const struct record *rec,
				 const struct writer_event *event)
{
	const struct sample *own = &rec->sample;
	u64 fields = own->fields;
	struct sample trailer = { .time = translation->time, .id = event->ids[0] };

	if (!source_is_listed(rec->source))
		fields &= ~(PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_STREAM_ID);
	if (fields & PERF_SAMPLE_ID && own->id)
		trailer.id = own->id;
	if (fields & PERF_SAMPLE_IDENTIFIER && own->identifier)
		trailer.id = own->identifier;
	trailer.stream_id = fields & PERF_SAMPLE_STREAM_ID ? own->stream_id : trailer.id;
	trailer.pid = fields & PERF_SAMPLE_TID ? own->pid : -1;
	trailer.tid = fields & PERF_SAMPLE_TID ? own->tid : -1;
	trailer.cpu = fields & PERF_SAMPLE_CPU ? own->cpu : 0;
	if (fields & PERF_SAMPLE_TIME)
		trailer.time = own->time;
	return trailer;
}

/* Writes one of perf2json's totals as the body of a kernel READ, with -1 for the pid and tid. */
static void add_total(struct buffer *body, const struct record *rec, u64 format, u64 id)
{
	struct cursor c = cursor_over(rec->body);
	struct counts counts = counts_open(&c, rec->attr->read_format);
	struct count count = counts_next(&counts);

	encode_u64(body, ~0ULL);
	encode_u64(body, format & PERF_FORMAT_GROUP ? 1 : count.value);
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		encode_u64(body, counts.time_enabled);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		encode_u64(body, counts.time_running);
	if (format & PERF_FORMAT_GROUP)
		encode_u64(body, count.value);
	if (format & PERF_FORMAT_ID)
		encode_u64(body, id);
	if (format & PERF_FORMAT_LOST)
		encode_u64(body, count.lost);
}

static bool fits_event(const struct record *rec, const struct writer_event *event)
{
	if (!rec->source || rec->source->opaque)
		return true; /* its attr is unknown, so its bytes are kept */
	if (rec->type == PERF_RECORD_SAMPLE)
		return HAS_SAMPLED(rec->attr, IDENTIFIER) == HAS_SAMPLED(&event->attr, IDENTIFIER);
	return !rec->synthetic && !rec->source->hidden &&
	       trailer_fields(rec->attr) == trailer_fields(&event->attr);
}

static bool add_reshaped(struct buffer *out, const struct record *rec, struct bytes wire_body,
			 const struct writer_event *event, const struct sample *trailer)
{
	AUTO_BUFFER struct buffer total = { 0 };

	if (rec->type == PERF_RECORD_SAMPLE) {
		if (sizeof(struct record_header) + 8 + wire_body.size > UINT16_MAX)
			return false;
		encode_header(out, rec->type, rec->misc, 8 + wire_body.size);
		encode_u64(out, trailer->id);
		encode_bytes(out, wire_body);
		return true;
	}
	if (rec->synthetic && rec->type == PERF_RECORD_READ)
		add_total(&total, rec, event->attr.read_format, trailer->id);
	return add_with_trailer(out, &event->attr, rec->type, rec->misc,
				buffer_size(&total) ? buffer_view(&total) : rec->body, trailer);
}

/* Whether the kernel gave this sample another event's IDENTIFIER; see attr_may_share_samples(). */
static bool has_shared_identifier(const struct record *rec)
{
	if (rec->type != PERF_RECORD_SAMPLE || !rec->source || !attr_may_share_samples(rec->attr) ||
	    !HAS_SAMPLED(&rec->source->attr, IDENTIFIER))
		return false;

	const struct source *owner = idmap_get(&rec->source->catalog->ids, rec->sample.identifier);

	return owner && owner != rec->source;
}

bool translate_record(struct translation *translation, const struct record *rec, struct buffer *out)
{
	const struct writer_event *event = translate_event_of(translation, rec->source);
	const size_t skip = sizeof(struct record_header);
	struct bytes wire_body = { rec->wire + skip, record_header_at(rec->wire).size - skip };

	if (rec->sample.fields & PERF_SAMPLE_TIME)
		translation->time = max_u64(translation->time, rec->sample.time);
	if (fits_event(rec, event)) {
		encode_header(out, rec->type, rec->misc, wire_body.size);
		if (has_shared_identifier(rec)) {
			encode_u64(out, event->ids[0]);
			wire_body = (struct bytes){ wire_body.data + 8, wire_body.size - 8 };
		}
		encode_bytes(out, wire_body);
		return true;
	}

	struct sample trailer = trailer_for(translation, rec, event);
	u64 lost[] = { trailer.id, 1 };

	if (add_reshaped(out, rec, wire_body, event, &trailer))
		return true;
	translation->too_large++;
	add_with_trailer(out, &event->attr, PERF_RECORD_LOST, 0,
			 (struct bytes){ (const u8 *)lost, sizeof(lost) }, &trailer);
	return false;
}
