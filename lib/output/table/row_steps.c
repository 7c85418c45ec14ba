#include "lib/output/table/row_steps.h"

#include "lib/output/json/number_step.h"
#include "lib/output/json/payload.h"
#include "lib/select/selector_parts.h"

enum step_op {
	STEP_SAMPLE,  /* a number in the sample, or a constant */
	STEP_PAYLOAD, /* a number in the payload */
	STEP_WHOLE_PAYLOAD,
	STEP_GENERAL,
};

struct step {
	struct number_step number;
	enum step_op op;
};

/* The steps for one source, which hold for records that agree with the first two members. */
struct plan {
	u64 shown;
	const char *event;
	struct step *steps;
	struct json_payload *payload; /* null until a step needs it */
};

struct row_steps {
	struct selection *selection;
	struct table *table;
	struct plan *plans; /* by source */
	size_t plan_count;
};

struct row_steps *row_steps_new(struct selection *selection, struct table *table)
{
	return mem_dup(&(struct row_steps){ selection, table }, sizeof(struct row_steps));
}

void row_steps_free(struct row_steps *rows)
{
	if (!rows)
		return;
	for (size_t i = 0; i < rows->plan_count; i++) {
		free(rows->plans[i].steps);
		json_payload_free(rows->plans[i].payload);
	}
	free(rows->plans);
	free(rows);
}

static enum step_op compile_cell(struct row_steps *rows, size_t column, const struct record *rec,
				 struct number_step *step)
{
	struct selector *selector = rows->selection->selectors[column];
	struct binding binding = selector_bind(selector, rec->source);
	struct bytes key = buffer_view(&rows->table->columns[column].prefix);
	const struct value *cell = selector_get(selector, rec);
	AUTO_BUFFER struct buffer text = { 0 };

	if (binding.place == PLACE_EVENT || binding.place == PLACE_TYPE) {
		table_write_cell(rows->table, column, cell, &text);
		return number_step_of_constant(step, buffer_view(&text)) ? STEP_SAMPLE
									 : STEP_GENERAL;
	}
	if (rows->table->format == FORMAT_JSON && binding.place == PLACE_SAMPLE &&
	    binding.sample->bit == PERF_SAMPLE_RAW && binding.used == selector->steps.count &&
	    cell->kind == VALUE_OBJECT)
		return STEP_WHOLE_PAYLOAD;
	if (!table_writes_as_json(rows->table, cell))
		return STEP_GENERAL;
	if (binding.place == PLACE_NUMBER && number_step_of_sample(step, key, binding.sample))
		return STEP_SAMPLE;
	if (binding.place == PLACE_PAYLOAD && rec->payload_fits &&
	    number_step_of_payload(step, key, rec->source->format, binding.payload))
		return STEP_PAYLOAD;
	return STEP_GENERAL;
}

static NOINLINE struct plan *compile(struct row_steps *rows, const struct record *rec)
{
	while (rows->plan_count <= rec->source->index)
		(void)MEM_PUSH(rows->plans, rows->plan_count);

	struct plan *plan = &rows->plans[rec->source->index];

	*plan = (struct plan){ rec->shown, rec->event,
			       plan->steps ?: mem_array(rows->table->count, sizeof(*plan->steps)),
			       plan->payload };
	for (size_t i = 0; i < rows->table->count; i++)
		plan->steps[i].op = compile_cell(rows, i, rec, &plan->steps[i].number);
	return plan;
}

static inline struct plan *plan_of(struct row_steps *rows, const struct record *rec)
{
	if (unlikely(rec->source->index >= rows->plan_count))
		return compile(rows, rec);

	struct plan *plan = &rows->plans[rec->source->index];

	return plan->steps && plan->shown == rec->shown && plan->event == rec->event
		       ? plan
		       : compile(rows, rec);
}

static NOINLINE void write_cell(struct row_steps *rows, size_t column, const struct record *rec,
				struct buffer *w)
{
	struct plan *plan = &rows->plans[rec->source->index];
	struct table *table = rows->table;
	struct buffer *key = &table->columns[column].prefix;

	if (plan->steps[column].op != STEP_WHOLE_PAYLOAD || !rec->payload_fits) {
		table_write_cell(table, column,
				 selector_get(rows->selection->selectors[column], rec), w);
		return;
	}
	if (!plan->payload)
		plan->payload = json_payload_new(rec->source->format, &table->sink->style);
	buffer_add(w, key->start, buffer_size(key));
	json_payload_write(plan->payload, rec->sample.raw, w);
}

void row_steps_write(struct row_steps *rows, const struct record *rec)
{
	struct table *table = rows->table;
	const struct json_style style = table_style(table);
	const size_t count = table->count, room = count * NUMBER_STEP_ROOM;
	struct buffer *w = &table->sink->output->w;
	struct step *steps = plan_of(rows, rec)->steps;
	char *p = buffer_reserve(w, room);

	for (size_t i = 0; i < count; i++) {
		if (steps[i].op == STEP_SAMPLE) {
			p = put_number_step(p, &steps[i].number, &rec->sample, &style);
		} else if (steps[i].op == STEP_PAYLOAD) {
			p = put_number_step(p, &steps[i].number, rec->sample.raw.data, &style);
		} else {
			w->pos = p;
			write_cell(rows, i, rec, w);
			p = buffer_reserve(w, room);
		}
	}
	w->pos = p;
	table_end_row(table);
}
