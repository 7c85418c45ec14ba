#include "lib/diff/answers.h"

#include "lib/diff/reasons.h"
#include "lib/diff/step_results.h"

static const char *text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

/* The answer for @line's variant, {"variant", "steps", "error", "ended"}, which is made if new. */
static json_t *answer_for(json_t *answers, const json_t *line)
{
	AUTO_JSON json_t *variant = json_incref(json_object_get(line, "variant")) ?: json_object();
	AUTO_FREE char *key = json_dumps(variant, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);

	if (!json_object_get(answers, key))
		json_object_set_new(answers, key,
				    json_pack("{sO s{}}", "variant", variant, "steps"));
	return json_object_get(answers, key);
}

/* A bad request or a missing command says nothing about a kernel, and so is an error of diff. */
static struct error *note_error(json_t *answer, const json_t *error)
{
	static const enum error_stage own_faults[] = { STAGE_REQUEST, STAGE_TRACEFS, STAGE_EXEC };
	const char *stage = text_at(error, "stage"), *where = text_at(error, "where");

	for (size_t i = 0; i < ARRAY_SIZE(own_faults); i++) {
		if (strcmp(stage, error_stage_name(own_faults[i])) ||
		    json_is_true(json_object_get(error, "kernel_lacks")))
			continue;

		struct error *err = error_new(ERROR_REQUEST, "%s", text_at(error, "message"));

		if (*text_at(error, "hint"))
			error_hint(err, "%s", text_at(error, "hint"));
		return *where ? error_context(err, "at %s", where) : err;
	}
	json_object_set_new(answer, "error",
			    json_pack("{ss sO? sO?}", "stage", stage, "errno",
				      json_object_get(error, "errno"), "event",
				      json_object_get(error, "event")));
	return NULL;
}

static struct error *read_answer(json_t *line, void *answers)
{
	const char *type = text_at(line, "type");
	const json_t *record = json_object_get(line, "record");
	bool is_explained = json_is_array(json_object_get(line, "events"));
	const json_t *error =
		!strcmp(type, "PERF2JSON_ERROR") ? record : json_object_get(line, "error");

	if (!is_explained && !*type)
		return error_hint(error_new(ERROR_REQUEST, "this is not a line of explain"),
				  "save answers with `perf2json explain -f REQUEST`, or a script's "
				  "with `perf2json --meta -f REQUEST`");
	if (!is_explained && strncmp(type, "PERF2JSON_", strlen("PERF2JSON_")))
		return NULL;

	json_t *answer = answer_for(answers, line);

	if (is_explained || error || !strcmp(type, "PERF2JSON_SUMMARY"))
		json_object_set_new(answer, "ended", json_true());
	if (!strcmp(type, "PERF2JSON_STEP"))
		step_results_add(json_object_get(answer, "steps"), record);
	return error ? note_error(answer, error) : NULL;
}

/* Fails unless @answers, from @side, has a complete answer for each variant in @others. */
static struct error *vet_variants(const struct side *side, const json_t *answers, json_t *others)
{
	const char *key;
	json_t *other;

	json_object_foreach(others, key, other)
		if (!json_object_get(json_object_get(answers, key), "ended"))
			return error_hint(error_new(ERROR_REQUEST,
						    "%s has no whole answer for the variant %s",
						    side->name, key),
					  "both sides must answer one request to its end, and a "
					  "script's lines must be saved with --meta");
	return NULL;
}

/*
 * The error of @answer, and its steps that differ from those of @other. The error names the refused
 * event only if @other was refused for a different event.
 */
static json_t *own_part(const json_t *answer, const json_t *other)
{
	json_t *error = json_deep_copy(json_object_get(answer, "error"));
	const json_t *other_error = json_object_get(other, "error");
	const json_t *other_steps = json_object_get(other, "steps");

	if (error && (!other_error || json_equal(json_object_get(error, "event"),
						 json_object_get(other_error, "event"))))
		json_object_del(error, "event");

	/* If @other was refused before any step, do not list every step here as a difference. */
	json_t *steps =
		other_error && !json_object_size(other_steps)
			? json_array()
			: step_results_differing(json_object_get(answer, "steps"), other_steps);

	return json_pack("{so? so}", "error", error, "steps", steps);
}

static json_t *reason_for(const json_t *old, const json_t *new)
{
	AUTO_JSON json_t *old_part = own_part(old, new);
	AUTO_JSON json_t *new_part = own_part(new, old);

	return json_equal(old_part, new_part)
		       ? json_boolean(!json_object_get(old, "error"))
		       : json_pack("{sO sO}", "old", old_part, "new", new_part);
}

struct error *answers_compare(const struct side sides[SIDES], json_t *differences)
{
	AUTO_JSON json_t *old = json_object();
	AUTO_JSON json_t *new = json_object();
	AUTO_JSON json_t *variants = json_array();
	AUTO_JSON json_t *reasons = json_array();
	struct error *err =
		side_visit(&sides[0], read_answer, old) ?: side_visit(&sides[1], read_answer, new);
	const char *key;
	json_t *answer;

	if (!err &&
	    side_starts_with_key(&sides[0], "events") != side_starts_with_key(&sides[1], "events"))
		err = error_hint(error_new(ERROR_REQUEST, "one side has the lines of explain, and "
							  "the other those of a run"),
				 "save a script's answers with `perf2json --meta -f REQUEST`, and "
				 "any other request's with `perf2json explain -f REQUEST`");
	if (!err && !json_object_size(old) && !json_object_size(new))
		err = error_hint(
			error_new(ERROR_REQUEST, "the sides have records, and no answers"),
			"save the lines of describe or explain, or of a script under --meta");
	if (!err)
		err = vet_variants(&sides[1], new, old) ?: vet_variants(&sides[0], old, new);
	if (err)
		return err;
	json_object_foreach(old, key, answer) {
		json_array_append(variants, json_object_get(answer, "variant"));
		json_array_append_new(reasons, reason_for(answer, json_object_get(new, key)));
	}
	reasons_group(variants, reasons, differences);
	return NULL;
}

static void write_answer(struct textw *tw, const json_t *answer, const json_t *other)
{
	const json_t *error = json_object_get(answer, "error"), *step;
	const char *separator = "";
	size_t i;

	json_array_foreach(json_object_get(answer, "steps"), i, step) {
		textw_puts(tw, STYLE_PLAIN, separator);
		step_results_write_text(tw, step);
		separator = "; ";
	}
	if (json_is_null(error)) {
		bool other_has_steps = json_array_size(json_object_get(other, "steps"));

		if (!*separator)
			textw_puts(tw, STYLE_PLAIN, other_has_steps ? "not run" : "opens");
		return;
	}
	textw_printf(tw, STYLE_ALARM, "%s%s at %s", separator,
		     *text_at(error, "errno") ? text_at(error, "errno") : "fails",
		     text_at(error, "stage"));
	if (*text_at(error, "event"))
		textw_printf(tw, STYLE_ALARM, " of %s", text_at(error, "event"));
}

void answers_write_text(struct textw *tw, const json_t *difference)
{
	json_int_t count = json_integer_value(json_object_get(difference, "variants"));
	const char *key;
	json_t *value;

	textw_printf(tw, STYLE_FAINT, "%lld variant%s", count, count == 1 ? "" : "s");
	json_object_foreach(json_object_get(difference, "variant"), key, value) {
		AUTO_FREE char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);

		textw_printf(tw, STYLE_TITLE, " %s=%s", key, text);
	}
	textw_puts(tw, STYLE_PLAIN, ": ");
	write_answer(tw, json_object_get(difference, "old"), json_object_get(difference, "new"));
	textw_puts(tw, STYLE_PLAIN, " -> ");
	write_answer(tw, json_object_get(difference, "new"), json_object_get(difference, "old"));
}
