#include "lib/diff/step_results.h"

#include "lib/json/jsonw.h"

/* The keys that tell one step's lines apart. An absent key counts as 0, so a result omits a 0. */
static const char *const places[] = { "round", "copy", "cpu" };

static char *path_of(const json_t *record)
{
	char *path = mem_printf("%lld", json_integer_value(json_object_get(record, "step")));
	const json_t *position;
	size_t i;

	json_array_foreach(json_object_get(record, "inner"), i, position)
		mem_append(&path, ".%lld", json_integer_value(position));
	return path;
}

static json_t *result_of(const json_t *record)
{
	json_t *result = json_pack("{sO? sO* ss sO? sb}", "step", json_object_get(record, "step"),
				   "inner", json_object_get(record, "inner"), "do",
				   json_string_value(json_object_get(record, "do")) ?: "", "errno",
				   json_object_get(record, "errno"), "unmet",
				   json_is_true(json_object_get(record, "unmet")));

	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		if (json_integer_value(json_object_get(record, places[i])))
			json_object_set(result, places[i], json_object_get(record, places[i]));
	return result;
}

void step_results_add(json_t *steps, const json_t *record)
{
	AUTO_FREE char *path = path_of(record);
	AUTO_FREE char *outcome =
		mem_printf("%s %d", json_string_value(json_object_get(record, "errno")) ?: "",
			   json_is_true(json_object_get(record, "unmet")));

	if (!json_object_get(steps, path))
		json_object_set_new(steps, path, json_pack("{s{}}", "results"));

	json_t *step = json_object_get(steps, path), *results = json_object_get(step, "results");

	if (json_object_get(record, "matched"))
		json_object_set_new(step, "has_until", json_true());
	if (!json_object_get(results, outcome))
		json_object_set_new(results, outcome, result_of(record));
}

/* Under "until", the round of a result may depend on timing, and so is not compared. */
static bool is_under_until(const json_t *steps, const char *path)
{
	const char *dot = strrchr(path, '.');
	AUTO_FREE char *parent = mem_printf("%.*s", dot ? (int)(dot - path) : 0, path);

	return json_object_get(json_object_get(steps, parent), "has_until");
}

static json_t *results_at(const json_t *steps, const char *path, bool cuts_round)
{
	json_t *results = json_deep_copy(json_object_get(json_object_get(steps, path), "results"));
	const char *outcome;
	json_t *result;

	if (cuts_round)
		json_object_foreach(results, outcome, result)
			json_object_del(result, "round");
	return results;
}

json_t *step_results_differing(json_t *steps, const json_t *others)
{
	json_t *differing = json_array(), *step, *result;
	const char *path, *outcome;

	json_object_foreach(steps, path, step) {
		bool cuts_round = is_under_until(steps, path) || is_under_until(others, path);
		AUTO_JSON json_t *own = results_at(steps, path, cuts_round);
		AUTO_JSON json_t *other = results_at(others, path, cuts_round);

		if (!json_equal(own, other))
			json_object_foreach(own, outcome, result)
				json_array_append(differing, result);
	}
	return differing;
}

void step_results_write_text(struct textw *tw, const json_t *result)
{
	AUTO_FREE char *path = path_of(result);

	textw_printf(tw, STYLE_PLAIN, "step %s (%s", path,
		     json_string_value(json_object_get(result, "do")));
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		if (json_object_get(result, places[i]))
			textw_printf(tw, STYLE_PLAIN, ", %s %lld", places[i],
				     json_integer_value(json_object_get(result, places[i])));
	textw_printf(tw, STYLE_PLAIN, ") %s%s",
		     json_string_value(json_object_get(result, "errno")) ?: "works",
		     json_is_true(json_object_get(result, "unmet")) ? ", unmet" : "");
}
