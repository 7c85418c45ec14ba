#include "lib/request/steps_parse.h"

#include <limits.h>

#include "attr_parse.h"
#include "lib/json/jsonw.h"
#include "lib/request/steps_expect.h"

#define AMBIGUOUS (-1)

struct parser {
	struct script *script;
	const struct events *events;
	const struct name_sources *sources;
	json_t *by_name; /* each event's index, or AMBIGUOUS */
	bool has_command;
	bool has_held; /* an earlier `work` step has a "hold" action */
};

static struct error *refuse(const char *message, const char *hint)
{
	return error_hint(error_new(ERROR_REQUEST, "%s", message), "%s", hint);
}

static struct error *find_kind(const json_t *json, enum step_id *id)
{
	struct suggestion nearest = { .typed = json_string_value(json) };
	AUTO_FREE char *all = NULL;

	if (!json)
		return refuse("the step has no \"do\"", "a step looks like {\"do\": \"enable\"}");
	if (!nearest.typed)
		return error_in_key(json_expected(json, "the name of a step"), "do");
	for (*id = 0; *id < STEP_KIND_COUNT; ++*id)
		if (!strcmp(step_kinds[*id].name, nearest.typed))
			return NULL;
	for (size_t i = 0; i < STEP_KIND_COUNT; i++) {
		suggest_offer(&nearest, step_kinds[i].name);
		mem_append(&all, "%s %s", i ? "," : "the steps are", step_kinds[i].name);
	}

	struct error *err = error_new(ERROR_REQUEST, "no step is named \"%s\"", nearest.typed);

	return error_in_key(suggest_hint(&nearest, err, all), "do");
}

static struct error *parse_key(const struct step_kind *kind, const char *name, const json_t *value,
			       struct step *step)
{
	const struct key *const tables[] = { kind->keys, step_common_keys, step_event_keys };
	size_t count = ARRAY_SIZE(tables) - (kind->scope == ON_RUNNER);
	struct suggestion nearest = { .typed = name };

	for (size_t i = 0; i < count; i++)
		if (keys_find(tables[i], name))
			return key_parse(keys_find(tables[i], name), value, step);

	AUTO_FREE char *hint = mem_printf("the step %s takes do", kind->name);

	for (size_t i = 0; i < count; i++) {
		keys_offer(tables[i], &nearest);
		for (const struct key *key = tables[i]; key->name; key++)
			mem_append(&hint, ", %s", key->name);
	}
	return keys_unknown(kind->keys, &nearest, hint);
}

static struct error *find_event(const struct parser *p, const char *name, size_t *index)
{
	const json_t *found = json_object_get(p->by_name, name);
	struct suggestion nearest = { .typed = name };
	AUTO_FREE char *all = NULL;

	if (found && json_integer_value(found) == AMBIGUOUS)
		return error_hint(error_new(ERROR_REQUEST, "several events are named \"%s\"", name),
				  "give each a \"name\" of its own");
	if (found) {
		*index = json_integer_value(found);
		return NULL;
	}
	for (size_t i = 0; i < p->events->count; i++) {
		suggest_offer(&nearest, p->events->items[i]->name);
		if (i < 8)
			mem_append(&all, "%s \"%s\"", i ? "," : "the request has",
				   p->events->items[i]->name);
	}
	return suggest_hint(&nearest, error_new(ERROR_REQUEST, "no event is named \"%s\"", name),
			    all);
}

static struct error *settle_event(const struct parser *p, struct step *step)
{
	if (step->event_name)
		return error_in_key(find_event(p, step->event_name, &step->event), "event");
	if (step_kinds[step->id].scope == ON_RUNNER)
		return NULL;
	if (p->events->count > 1)
		return error_hint(
			error_new(ERROR_REQUEST,
				  "the step does not say which of the %zu events it is for",
				  p->events->count),
			"add \"event\": \"%s\", or another's name", p->events->items[0]->name);
	step->event = 0;
	return NULL;
}

/* "to" and "group_fd" name an event, or give an fd as a number. */
static struct error *settle_other(const struct parser *p, struct step *step)
{
	const char *name = json_string_value(step->other_json);
	s64 fd = -1;

	if (name && (json_object_get(p->by_name, name) || !strchr("-0123456789", *name)))
		return find_event(p, name, &step->other);

	struct error *err =
		json_is_null(step->other_json)
			? NULL
			: number_from_json_signed(step->other_json, INT_MIN, INT_MAX, &fd);

	step->group_fd = (struct step_number){ fd, true };
	return err;
}

static struct error *settle_change(const struct parser *p, struct step *step)
{
	const struct attr *base = &p->events->items[step->event]->attr;
	struct event *scratch = event_new();

	scratch->attr = *base;

	struct error *err = attr_parse(step->attr_json, p->sources, scratch);

	step->change = mem_alloc(sizeof(*step->change));
	*step->change = (struct attr_change){ scratch->attr, scratch->written };

	/* A key can imply a type or a flag that was not written, so put those in the mask too. */
	step->change->mask.type |= scratch->attr.type == base->type ? 0 : ~0U;
	step->change->mask.flags |= scratch->attr.flags ^ base->flags;
	event_free(scratch);
	return error_in_key(err, "attr");
}

static struct error *refuse_workload(struct workload_error problem)
{
	struct suggestion nearest = { .typed = problem.word };

	for (const struct action_kind *known = action_kinds; known->name; known++)
		if (problem.is_unknown)
			suggest_offer(&nearest, known->name);
	return suggest_hint(&nearest, error_new(ERROR_REQUEST, problem.format, problem.word),
			    "`perf2json-workload --help` lists the actions");
}

static struct error *settle_work(struct parser *p, struct step *step)
{
	AUTO_FREE char *copy = mem_strdup(step->text);

	for (char *rest = copy, *word; (word = strsep(&rest, " \t\r\n"));)
		if (*word)
			strings_add(&step->words, mem_strdup(word));
	if (!step->words.count)
		return refuse("there are no workload actions", "write some, such as \"calls 100\"");
	step->actions = mem_array(step->words.count + 1, sizeof(*step->actions));

	struct workload_error problem = workload_parse(step->words.items, step->actions);

	if (problem.format)
		return refuse_workload(problem);

	const struct action *exec = workload_find(step->actions, "exec");
	const struct action *forks = workload_find(step->actions, "forks");

	if (exec && (!forks || forks > exec))
		return refuse("exec would replace the runner, and end the script",
			      "do it in a child: \"forks 1 exec ...\"");
	p->has_held |= !!workload_find(step->actions, "hold");
	return NULL;
}

/* Refuses a step that, at this point of the script, would do nothing or wait for ever. */
static struct error *check_order(const struct parser *p, const struct step *step)
{
	bool started = p->script->has[STEP_start];

	if ((step->id == STEP_start || step->id == STEP_wait) && !p->has_command)
		return refuse("the step is about the command, and there is none",
			      "give a \"command\", or use a work step to run in the runner");
	if (step->id == STEP_start && started)
		return refuse("the command has been started already", "keep one start step");
	if (step->id == STEP_wait && !started)
		return refuse("the command is still held, so it would never end",
			      "put {\"do\": \"start\"} before this step");
	if (step->id == STEP_work && !step->text && !p->has_held)
		return refuse("a work step without \"run\" ends a hold, and no step before has one",
			      "add \"run\", such as \"calls 100\"");
	return NULL;
}

static void note_effects(struct script *script, const struct step *step)
{
	bool opens_into_ring = step->id == STEP_open && step->flags.value & PERF_FLAG_FD_OUTPUT;

	script->has[step->id] = true;
	if (step->id == STEP_open)
		script->events[step->event].opened_by_step = true;
	if (step->id == STEP_close && !script->events[step->event].opened_by_step)
		script->events[step->event].closed_first = true;
	if (step->id == STEP_mmap)
		script->events[step->event].mapped_by_step = true;
	if (step->id == STEP_signal || step->id == STEP_refresh)
		script->events[step->event].is_for_signals = true;
	if (step->id != STEP_output && !opens_into_ring)
		return;
	script->events[step->event].mapped_by_step = true;
	script->events[step->event].shares_ring = true;
	if (step->other != NO_EVENT)
		script->events[step->other].shares_ring = true;
}

static struct error *parse_keys(const json_t *json, struct step *step)
{
	const struct step_kind *kind = &step_kinds[step->id];
	struct error *err = NULL;
	const char *name;
	json_t *value;

	json_object_foreach((json_t *)json, name, value)
		if (!err && strcmp(name, "do"))
			err = parse_key(kind, name, value, step);
	if (err || !kind->required || json_object_get(json, kind->required))
		return err;
	return error_hint(
		error_new(ERROR_REQUEST, "the step %s needs \"%s\"", kind->name, kind->required),
		"`perf2json schema request` says what each step takes");
}

static struct error *parse_step(struct parser *p, const json_t *json, struct step *step)
{
	*step = (struct step){ .event = NO_EVENT, .other = NO_EVENT, .munmap = true };
	if (!json_is_object(json))
		return json_expected(json, "a step, such as {\"do\": \"enable\"}");

	struct error *err = find_kind(json_object_get(json, "do"), &step->id);

	if (!err)
		err = parse_keys(json, step);
	if (!err && step->expect)
		err = error_in_key(expect_vet(step->expect, step->id), "expect");
	if (!err)
		err = settle_event(p, step);
	if (!err && step->other_json)
		err = error_in_key(settle_other(p, step),
				   step->id == STEP_open ? "group_fd" : "to");
	if (!err && step->attr_json)
		err = settle_change(p, step);
	if (!err && step->id == STEP_work && step->text)
		err = error_in_key(settle_work(p, step), "run");
	if (!err && step->id == STEP_mmap && !json_object_get(json, "writable"))
		step->writable = !(p->events->items[step->event]->attr.flags & ATTR_WRITE_BACKWARD);
	if (!err)
		err = check_order(p, step);
	if (!err)
		note_effects(p->script, step);
	return err;
}

struct error *steps_parse(struct script *script, const json_t *steps, const struct events *events,
			  const struct name_sources *sources, bool has_command)
{
	AUTO_JSON json_t *by_name = json_object();
	struct parser p = { script, events, sources, by_name, has_command };
	struct error *err = json_is_array(steps) ? NULL : json_expected(steps, "an array of steps");

	script->json = json_incref((json_t *)steps);
	script->steps = mem_array(json_array_size(steps) + 1, sizeof(*script->steps));
	script->events = mem_array(events->count, sizeof(*script->events));
	for (size_t i = 0; i < events->count; i++) {
		const char *name = events->items[i]->name;

		script->events[i].is_for_signals = events->items[i]->attr.flags & ATTR_SIGTRAP;
		json_object_set_new_nocheck(
			by_name, name,
			json_integer(json_object_get(by_name, name) ? AMBIGUOUS : (s64)i));
	}
	while (!err && script->count < json_array_size(steps)) {
		size_t i = script->count++;

		err = error_in_index(parse_step(&p, json_array_get(steps, i), &script->steps[i]),
				     i);
	}
	return error_in_key(err, "steps");
}

void steps_free(struct script *script)
{
	for (size_t i = 0; i < script->count; i++) {
		free(script->steps[i].change);
		free(script->steps[i].actions);
		strings_free(&script->steps[i].words);
	}
	free(script->steps);
	free(script->events);
	json_decref(script->json);
	*script = (struct script){ 0 };
}
