#include "lib/output/json/sample.h"

#include "lib/abi/names.h"
#include "lib/output/json/regs.h"
#include "lib/record/frame.h"
#include "lib/record/header_names.h"

#define FRAME_SLOTS 4096

/* A profile returns to the same few frames, so the JSON of each is cached by its serial. */
struct cached_frame {
	u64 serial;
	struct buffer json;
};

/* The JSON of a member that often has the same value as in the sample before. */
struct cached_member {
	struct buffer value; /* bytes that differ whenever the JSON does */
	struct buffer json;  /* empty until the value has come twice in a row */
};

enum {
	CACHED_CALLCHAIN,
	CACHED_DATA_SRC,
	CACHED_COMM,
	CACHED_FRAMES,
	CACHED_COUNT
};

struct json_samples {
	struct rows rows;
	struct cached_member members[CACHED_COUNT];
	struct cached_frame *frames; /* FRAME_SLOTS of them, once there is a frame */
	struct json_regs *regs;	     /* by source */
	size_t regs_count;
	struct values values;  /* scratch */
	struct buffer serials; /* scratch */
};

/* Every print_*() is a row_printer, whose arguments are a json_samples and a sample_field. */

static void print_described(void *context, const void *field, const struct record *rec,
			    struct buffer *w)
{
	struct json_samples *samples = context;

	samples->values.count = 0;
	sample_field_describe(field, rec, &samples->values);
	json_write_members(w, &samples->values, samples->rows.style);
}

/* Caching costs a copy, so only a @value that comes twice in a row has its JSON cached. */
static ALWAYS_INLINE void write_cached(struct json_samples *samples, size_t which,
				       struct bytes value, row_printer *print, const void *field,
				       const struct record *rec, struct buffer *w)
{
	struct cached_member *cached = &samples->members[which];

	if (value.size != buffer_size(&cached->value) ||
	    (value.size && memcmp(value.data, cached->value.start, value.size))) {
		buffer_clear(&cached->value);
		buffer_clear(&cached->json);
		if (value.size)
			buffer_add(&cached->value, value.data, value.size);
		print(samples, field, rec, w);
		return;
	}
	if (!buffer_size(&cached->json))
		print(samples, field, rec, &cached->json);
	buffer_add(w, cached->json.start, buffer_size(&cached->json));
}

static void print_new_callchain(void *context, const void *field, const struct record *rec,
				struct buffer *w)
{
	const struct bytes words = rec->sample.callchain;
	char *p = put_literal(buffer_reserve(w, (words.size / 8 + 1) * PUT_NUMBER_MAX), "[");

	(void)context, (void)field;
	for (size_t at = 0; at < words.size; at += 8) {
		u64 entry = load_u64(words.data + at);
		const char *marker =
			entry >= PERF_CONTEXT_MAX ? names_name(&context_names, entry) : NULL;

		p = marker ? put_literal(stpcpy(put_literal(p, "\""), marker), "\",")
			   : put_address(p, entry);
	}
	w->pos = put_close(p, ']');
}

static void print_callchain(void *context, const void *field, const struct record *rec,
			    struct buffer *w)
{
	write_cached(context, CACHED_CALLCHAIN, rec->sample.callchain, print_new_callchain, field,
		     rec, w);
}

static void print_data_src(void *context, const void *field, const struct record *rec,
			   struct buffer *w)
{
	struct bytes word = { (const u8 *)&rec->sample.data_src, sizeof(u64) };

	write_cached(context, CACHED_DATA_SRC, word, print_described, field, rec, w);
}

static void print_comm(void *context, const void *field, const struct record *rec, struct buffer *w)
{
	struct bytes comm = { (const u8 *)rec->comm, rec->comm ? strlen(rec->comm) + 1 : 0 };

	write_cached(context, CACHED_COMM, comm, print_described, field, rec, w);
}

static inline void write_frame(struct json_samples *samples, const struct frame *frame,
			       struct buffer *w)
{
	if (unlikely(!samples->frames))
		samples->frames = mem_array(FRAME_SLOTS, sizeof(*samples->frames));

	struct cached_frame *cached = &samples->frames[frame->serial % FRAME_SLOTS];

	if (unlikely(cached->serial != frame->serial || !cached->json.start)) {
		cached->serial = frame->serial;
		buffer_clear(&cached->json);
		samples->values.count = 0;
		frame_describe(frame, NULL, &samples->values);
		json_write_value(&cached->json, samples->values.items, samples->rows.style);
	}
	buffer_add(w, cached->json.start, buffer_size(&cached->json));
}

static void print_symbol(void *context, const void *field, const struct record *rec,
			 struct buffer *w)
{
	(void)field;
	write_frame(context, rec->symbol, w);
}

static void print_new_frames(void *context, const void *field, const struct record *rec,
			     struct buffer *w)
{
	(void)field;
	jsonw_open(w, '[');
	for (size_t i = 0; i < rec->frame_count; i++)
		write_frame(context, rec->frames[i], w);
	jsonw_close(w, ']');
}

static void print_frames(void *context, const void *field, const struct record *rec,
			 struct buffer *w)
{
	struct json_samples *samples = context;
	const size_t size = rec->frame_count * sizeof(u64);
	char *serials = buffer_reserve(&samples->serials, size);

	for (size_t i = 0; i < rec->frame_count; i++)
		memcpy(serials + i * sizeof(u64), &rec->frames[i]->serial, sizeof(u64));
	write_cached(samples, CACHED_FRAMES, (struct bytes){ (const u8 *)serials, size },
		     print_new_frames, field, rec, w);
}

static void print_regs(void *context, const void *field, const struct record *rec, struct buffer *w)
{
	struct json_samples *samples = context;

	json_regs_write(&samples->regs[rec->source->index], field, rec, w);
}

bool json_sample_add_stack(struct rows *rows, struct row *row, struct bytes key,
			   const struct sample_field *field)
{
	row_printer *print = !strcmp(field->key, "callchain") ? print_callchain
			     : !strcmp(field->key, "symbol")  ? print_symbol
			     : !strcmp(field->key, "frames")  ? print_frames
							      : NULL;

	if (!print)
		return false;
	row_add_text(row, key);
	row_add_call(row, print, rows->context, field);
	return true;
}

/* These print the key too. A new field gets print_described(), so it needs no code here. */
static row_printer *printer_of(const struct sample_field *field)
{
	switch (field->bit) {
	case PERF_SAMPLE_REGS_USER:
		return print_regs;
	case PERF_SAMPLE_DATA_SRC:
		return print_data_src;
	case SAMPLE_COMM:
		return print_comm;
	default:
		return print_described;
	}
}

void json_write_header(struct buffer *w, const struct record *rec)
{
	struct name_room room;

	buffer_literal(w, "{\"type\":");
	jsonw_string(w, record_type_name(rec, &room));
	jsonw_key(w, "misc");
	jsonw_string(w, record_mode_name(rec, &room));
	if (record_flags(rec)) {
		buffer_literal(w, "\"misc_flags\":[");
		for (u32 flags = record_flags(rec); flags; flags &= flags - 1)
			jsonw_string(w, record_flag_name(rec, flags, &room));
		jsonw_close(w, ']');
	}
	if (rec->event) {
		jsonw_key(w, "event");
		jsonw_string(w, rec->event);
	}
}

static void compile_sample(void *context, struct row *row, const struct record *rec)
{
	struct json_samples *samples = context;
	AUTO_BUFFER struct buffer key = { 0 };

	json_write_header(&key, rec);
	buffer_literal(&key, "\"sample\":{");
	row_add_text(row, buffer_view(&key));
	while (rec->shown & PERF_SAMPLE_REGS_USER && samples->regs_count <= rec->source->index)
		(void)MEM_PUSH(samples->regs, samples->regs_count);
	for (const struct sample_field *field = sample_fields; field->key; field++) {
		if (!(rec->shown & field->bit))
			continue;
		buffer_clear(&key);
		jsonw_name(&key, field->key);
		if (json_sample_add_stack(&samples->rows, row, buffer_view(&key), field))
			continue;
		if (!(field->bit == PERF_SAMPLE_RAW
			      ? row_add_payload(row, buffer_view(&key))
			      : row_add_sample_number(row, buffer_view(&key), field)))
			row_add_call(row, printer_of(field), samples, field);
	}
}

struct rows *json_sample_rows_new(const struct json_style *style)
{
	struct json_samples *samples = mem_alloc(sizeof(*samples));

	samples->rows = (struct rows){ compile_sample, samples, style };
	return &samples->rows;
}

void json_sample_rows_free(struct rows *rows)
{
	struct json_samples *samples = rows->context;

	rows_free(rows);
	for (size_t i = 0; i < CACHED_COUNT; i++) {
		buffer_free(&samples->members[i].value);
		buffer_free(&samples->members[i].json);
	}
	for (size_t i = 0; samples->frames && i < FRAME_SLOTS; i++)
		buffer_free(&samples->frames[i].json);
	for (size_t i = 0; i < samples->regs_count; i++)
		json_regs_free(&samples->regs[i]);
	values_free(&samples->values);
	buffer_free(&samples->serials);
	free(samples->frames);
	free(samples->regs);
	free(samples);
}
