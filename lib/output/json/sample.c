#include "lib/output/json/sample.h"

#include "lib/abi/names.h"
#include "lib/output/json/number_step.h"
#include "lib/output/json/payload.h"
#include "lib/output/json/regs.h"
#include "lib/record/frame.h"
#include "lib/record/sample_values.h"

#define FRAME_SLOTS 4096

/* A field that no op names takes STEP_GENERAL, so a new one needs no code here. */
enum step_op {
	STEP_NUMBER,
	STEP_PAYLOAD,
	STEP_CALLCHAIN,
	STEP_REGS,
	STEP_DATA_SRC,
	STEP_COMM,
	STEP_SYMBOL,
	STEP_FRAMES,
	STEP_GENERAL,
};

struct step {
	struct number_step number; /* for the other ops, it prints the key */
	enum step_op op;
	const struct sample_field *field;
};

/* The steps for one source, which hold for records that show ->fields. */
struct plan {
	u64 fields;
	struct step *steps;
	size_t count;
	struct json_payload *payload;
	struct json_regs regs;
};

/* Profiles return to the same few frames, so their JSON is kept. */
struct frame_text {
	u64 serial;
	struct buffer json;
};

/* One sample often has the name, stack and data_src of the last, so their JSON is kept too. */
struct kept_text {
	struct buffer value; /* the bytes that it was made from */
	struct buffer json;
};

struct json_samples {
	const struct json_style *style;
	struct plan *plans; /* by source */
	size_t plan_count;
	struct values values;
	struct frame_text *frames; /* FRAME_SLOTS of them, once there is a frame */

	struct kept_text kept[STEP_GENERAL]; /* by op */
	struct buffer serials;		     /* of the frames of the sample in hand */
};

struct json_samples *json_samples_new(const struct json_style *style)
{
	struct json_samples *samples = mem_alloc(sizeof(*samples));

	samples->style = style;
	return samples;
}

void json_samples_free(struct json_samples *samples)
{
	for (size_t i = 0; i < samples->plan_count; i++) {
		free(samples->plans[i].steps);
		json_payload_free(samples->plans[i].payload);
		json_regs_free(&samples->plans[i].regs);
	}
	for (size_t i = 0; samples->frames && i < FRAME_SLOTS; i++)
		buffer_free(&samples->frames[i].json);
	values_free(&samples->values);
	for (size_t i = 0; i < ARRAY_SIZE(samples->kept); i++) {
		buffer_free(&samples->kept[i].value);
		buffer_free(&samples->kept[i].json);
	}
	buffer_free(&samples->serials);
	free(samples->frames);
	free(samples->plans);
	free(samples);
}

static enum step_op choose_op(const struct sample_field *field, struct number_step *number)
{
	static const char *const keys[] = {
		[STEP_PAYLOAD] = "raw",	   [STEP_CALLCHAIN] = "callchain",
		[STEP_REGS] = "regs_user", [STEP_DATA_SRC] = "data_src",
		[STEP_COMM] = "comm",	   [STEP_SYMBOL] = "symbol",
		[STEP_FRAMES] = "frames"
	};
	AUTO_BUFFER struct buffer key = { 0 };

	jsonw_name(&key, field->key);
	if (number_step_of_sample(number, buffer_view(&key), field))
		return STEP_NUMBER;
	for (enum step_op op = STEP_PAYLOAD; op < STEP_GENERAL; op++)
		if (!strcmp(field->key, keys[op]) &&
		    number_step_of_constant(number, buffer_view(&key)))
			return op;
	return STEP_GENERAL;
}

static NOINLINE struct plan *compile(struct json_samples *samples, const struct record *rec)
{
	while (samples->plan_count <= rec->source->index)
		(void)MEM_PUSH(samples->plans, samples->plan_count);

	struct plan *plan = &samples->plans[rec->source->index];

	free(TAKE(plan->steps));
	plan->count = 0;
	plan->fields = rec->shown;
	for (const struct sample_field *field = sample_fields; field->key; field++) {
		if (!(rec->shown & field->bit))
			continue;

		struct step *step = MEM_PUSH(plan->steps, plan->count);

		step->op = choose_op(field, &step->number);
		step->field = field;
	}
	if (rec->shown & PERF_SAMPLE_RAW && !plan->payload)
		plan->payload = json_payload_new(rec->source->format, samples->style);
	return plan;
}

static inline char *put_key(char *p, const struct step *step)
{
	return put_step_text(p, &step->number, step->number.size);
}

static void write_callchain(struct bytes words, struct buffer *w)
{
	char *p = put_literal(buffer_reserve(w, (words.size / 8 + 1) * PUT_NUMBER_MAX), "[");

	for (size_t at = 0; at < words.size; at += 8) {
		u64 entry = load_u64(words.data + at);
		const char *marker =
			entry >= PERF_CONTEXT_MAX ? names_name(&context_names, entry) : NULL;

		p = marker ? put_literal(stpcpy(put_literal(p, "\""), marker), "\",")
			   : put_address(p, entry);
	}
	w->pos = put_close(p, ']');
}

static inline void write_frame(struct json_samples *samples, const struct frame *frame,
			       struct buffer *w)
{
	if (unlikely(!samples->frames))
		samples->frames = mem_array(FRAME_SLOTS, sizeof(*samples->frames));

	struct frame_text *kept = &samples->frames[frame->serial % FRAME_SLOTS];

	if (unlikely(kept->serial != frame->serial || !kept->json.start)) {
		kept->serial = frame->serial;
		buffer_clear(&kept->json);
		samples->values.count = 0;
		frame_describe(frame, NULL, &samples->values);
		json_write_value(&kept->json, samples->values.items, samples->style);
	}
	buffer_add(w, kept->json.start, buffer_size(&kept->json));
}

static void write_general(struct json_samples *samples, const struct step *step,
			  const struct record *rec, struct buffer *w)
{
	samples->values.count = 0;
	sample_field_describe(step->field, rec, &samples->values);
	json_write_members(w, &samples->values, samples->style);
}

static NOINLINE void write_afresh(struct json_samples *samples, const struct step *step,
				  const struct record *rec, struct buffer *w)
{
	if (step->op != STEP_CALLCHAIN && step->op != STEP_FRAMES) {
		write_general(samples, step, rec, w);
		return;
	}
	w->pos = put_key(buffer_reserve(w, NUMBER_STEP_ROOM), step);
	if (step->op == STEP_CALLCHAIN) {
		write_callchain(rec->sample.callchain, w);
		return;
	}
	jsonw_open(w, '[');
	for (size_t i = 0; i < rec->frame_count; i++)
		write_frame(samples, rec->frames[i], w);
	jsonw_close(w, ']');
}

/* Bytes that differ whenever the step's text does. */
static inline struct bytes value_of(struct json_samples *samples, const struct step *step,
				    const struct record *rec)
{
	if (step->op == STEP_CALLCHAIN)
		return rec->sample.callchain;
	if (step->op == STEP_DATA_SRC)
		return (struct bytes){ (const u8 *)&rec->sample.data_src, sizeof(u64) };
	if (step->op == STEP_COMM)
		return (struct bytes){ (const u8 *)rec->comm,
				       rec->comm ? strlen(rec->comm) + 1 : 0 };

	char *serials = buffer_reserve(&samples->serials, (rec->frame_count + 1) * sizeof(u64));

	for (size_t i = 0; i < rec->frame_count; i++)
		memcpy(serials + i * sizeof(u64), &rec->frames[i]->serial, sizeof(u64));
	return (struct bytes){ (const u8 *)serials, rec->frame_count * sizeof(u64) };
}

/* Keeping a text costs a copy, so a value must come twice in a row to be kept. */
static NOINLINE void write_other(struct json_samples *samples, const struct step *step,
				 const struct record *rec, struct buffer *w)
{
	if (step->op == STEP_GENERAL || step->op == STEP_PAYLOAD) {
		write_general(samples, step, rec, w);
		return;
	}
	if (step->op == STEP_SYMBOL) {
		w->pos = put_key(w->pos, step);
		write_frame(samples, rec->symbol, w);
		return;
	}

	struct kept_text *kept = &samples->kept[step->op];
	struct bytes value = value_of(samples, step, rec);

	if (value.size != buffer_size(&kept->value) ||
	    (value.size && memcmp(value.data, kept->value.start, value.size))) {
		buffer_clear(&kept->value);
		buffer_clear(&kept->json);
		if (value.size)
			buffer_add(&kept->value, value.data, value.size);
		write_afresh(samples, step, rec, w);
		return;
	}
	if (!buffer_size(&kept->json))
		write_afresh(samples, step, rec, &kept->json);
	buffer_add(w, kept->json.start, buffer_size(&kept->json));
}

void json_samples_write(struct json_samples *samples, const struct record *rec, struct buffer *w)
{
	size_t index = rec->source->index;
	bool is_compiled =
		index < samples->plan_count && samples->plans[index].fields == rec->shown;
	struct plan *plan = is_compiled ? &samples->plans[index] : compile(samples, rec);
	const struct json_style *style = samples->style;
	const size_t room = plan->count * NUMBER_STEP_ROOM;
	char *p = buffer_reserve(w, room);
	struct step *step = plan->steps;

	for (size_t left = plan->count; left; left--, step++) {
		if (step->op == STEP_NUMBER) {
			p = put_number_step(p, &step->number, &rec->sample, style);
		} else if (step->op == STEP_PAYLOAD && rec->payload_fits) {
			w->pos = put_key(p, step);
			json_payload_write(plan->payload, rec->sample.raw, w);
			p = buffer_reserve(w, room);
		} else if (step->op == STEP_REGS) {
			w->pos = p;
			json_regs_write(&plan->regs, step->field, rec, w);
			p = buffer_reserve(w, room);
		} else {
			w->pos = p;
			write_other(samples, step, rec, w);
			p = buffer_reserve(w, room);
		}
	}
	w->pos = p;
}
