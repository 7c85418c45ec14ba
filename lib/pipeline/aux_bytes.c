#include "lib/pipeline/aux_bytes.h"

#include "lib/record/aux_record.h"

/* perf pads each piece in a recording to a multiple of 8 bytes, without saying by how much. */
#define PADDING_MAX 7

/* The pieces of one AUX area, oldest first. */
struct stream {
	struct batch *first, *last;
};

static void drop_first(struct stream *stream)
{
	struct batch *piece = stream->first;

	stream->first = piece->next;
	free(piece);
}

static void free_stream(void *stream)
{
	while (((struct stream *)stream)->first)
		drop_first(stream);
	free(stream);
}

static void report_truncation(struct aux_bytes *aux, struct ledger *ledger,
			      struct warnings *warnings)
{
	ledger_mark_uncounted(ledger);
	if (aux->warned_of_truncation)
		return;
	aux->warned_of_truncation = true;
	if (aux->is_recording)
		error_hint(warnings_add(warnings,
					"the trace in the AUX area was truncated while recording"),
			   "give perf record a larger AUX area, as in -m ,64M");
	else
		error_hint(warnings_add(warnings, "the trace in an AUX area was truncated; when an "
						  "area is full, the kernel disables its event"),
			   "raise --aux-pages, or trace less with an address filter");
}

void aux_bytes_add(struct aux_bytes *aux, struct batch *piece, struct ledger *ledger,
		   struct warnings *warnings)
{
	struct stream *stream = idmap_get(&aux->streams, piece->aux_stream);

	if (!stream)
		idmap_put(&aux->streams, piece->aux_stream, stream = mem_alloc(sizeof(*stream)));
	*(stream->first ? &stream->last->next : &stream->first) = piece;
	stream->last = piece;
	aux->pieces++;
	aux->last_round = 0;
	if (piece->aux_was_full)
		report_truncation(aux, ledger, warnings);
}

/* A recording does not say which ring a record is from, but perf has one for each CPU or thread. */
static struct stream *stream_of(const struct aux_bytes *aux, const struct record *rec, size_t ring)
{
	struct stream *stream = NULL;

	if (!aux->is_recording)
		return idmap_get(&aux->streams, AUX_OF_RING | ring);
	if (rec->sample.fields & PERF_SAMPLE_CPU)
		stream = idmap_get(&aux->streams, AUX_OF_CPU | rec->sample.cpu);
	if (!stream && rec->sample.fields & PERF_SAMPLE_TID)
		stream = idmap_get(&aux->streams, AUX_OF_THREAD | (u32)rec->sample.tid);
	return stream;
}

/* The piece that has all the bytes of @body, or null. Earlier pieces are dropped. */
static struct batch *find_piece(struct stream *stream, const struct aux_body *body)
{
	struct batch *piece;

	while ((piece = stream->first) &&
	       (piece->aux_is_spent ||
		(piece->next && piece->aux_offset < piece->next->aux_offset &&
		 piece->next->aux_offset <= body->offset)))
		drop_first(stream);
	if (!piece || body->offset < piece->aux_offset || body->size > piece->aux_size ||
	    body->offset - piece->aux_offset > piece->aux_size - body->size)
		return NULL;
	return piece;
}

static bool may_be_padding(const struct batch *piece, const struct aux_body *body)
{
	return !piece->next && piece->aux_size - (body->offset - piece->aux_offset) <= PADDING_MAX;
}

/* perf writes a record's bytes in the same round, or else in the next. */
static bool should_wait(struct aux_bytes *aux)
{
	if (!aux->last_round)
		aux->last_round = aux->round + 2;
	return aux->may_follow && aux->round <= aux->last_round;
}

static void add_data(struct aux_bytes *aux, struct record *rec, struct bytes data)
{
	aux->members.count = 0;
	for (const struct value *value = rec->members; value < value_next(rec->members); value++)
		*values_number(&aux->members, NULL, VALUE_NULL, 0) = *value;
	values_bytes(&aux->members, "data", VALUE_HEX, data);
	values_close(&aux->members, 0);
	rec->members = aux->members.items;
	aux->given += data.size;
}

static void report_absence(struct aux_bytes *aux, const struct record *rec, struct ledger *ledger,
			   struct warnings *warnings)
{
	ledger_mark_uncounted(ledger);
	if (aux->warned_of_absence)
		return;
	aux->warned_of_absence = true;
	error_event(warnings_add(warnings, "an AUX record has no \"data\", since %s",
				 aux->is_recording ? "the recording lacks its bytes"
						   : "its AUX area was not mapped at the drain"),
		    rec->event);
}

bool aux_bytes_join(struct aux_bytes *aux, struct record *rec, size_t ring, struct ledger *ledger,
		    struct warnings *warnings)
{
	struct aux_body body;

	if (rec->error || !rec->source || rec->source->opaque || !aux_body_at(rec->wire, &body))
		return true;
	if (aux_body_names_bytes(&body) && (aux->is_wanted || !aux->is_recording)) {
		struct stream *stream = body.size ? stream_of(aux, rec, ring) : NULL;
		struct batch *piece = stream ? find_piece(stream, &body) : NULL;

		if (body.size && (!piece || may_be_padding(piece, &body)) && should_wait(aux))
			return false;
		if (piece) {
			u64 start = body.offset - piece->aux_offset;

			add_data(aux, rec, (struct bytes){ piece->data + start, body.size });
			piece->aux_is_spent = start + body.size == piece->aux_size;
		} else if (body.size) {
			report_absence(aux, rec, ledger, warnings);
		} else {
			add_data(aux, rec, bytes_of(""));
		}
	}
	aux->named += aux_body_names_bytes(&body) ? body.size : 0;
	if (body.flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL))
		report_truncation(aux, ledger, warnings);
	return true;
}

void aux_bytes_warn_of_rest(const struct aux_bytes *aux, u64 stored, struct warnings *warnings)
{
	u64 rest = (stored || aux->is_wanted ? stored : aux->named) - min_u64(aux->given, stored);

	if (rest <= aux->pieces * PADDING_MAX)
		return;
	error_hint(warnings_add(warnings, "%llu bytes of trace data from the AUX area are left out",
				rest),
		   "%sperf script --itrace decodes them from the original recording",
		   aux->is_wanted ? "no AUX record that was printed names them; "
				  : "--raw bytes puts them in the AUX lines, and ");
}

void aux_bytes_free(struct aux_bytes *aux)
{
	idmap_clear(&aux->streams, free_stream);
	values_free(&aux->members);
}
