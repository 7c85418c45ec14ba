#include "lib/request/steps_parse.h"

#include <limits.h>

#include "attr_parse.h"
#include "lib/json/jsonw.h"
#include "lib/request/steps_expect.h"
#include "lib/request/steps_record.h"
#include "lib/request/steps_tasks.h"
#include "lib/request/steps_values.h"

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

static struct error *add_page_write(struct step *step, const char *name, const json_t *json)
{
	struct suggestion nearest = { .typed = name };
	struct step_number number = { 0 };

	for (const struct page_field *f = page_fields; f->name; f++) {
		if (f->kind == VALUE_BOOL)
			continue;
		suggest_offer(&nearest, f->name);
		if (strcmp(f->name, name))
			continue;

		struct error *err = step_key_word(json, &number);

		if (!err && f->size < sizeof(u64) && number.value >> 8 * f->size)
			return error_new(ERROR_REQUEST, "%s has only %d bits", name, 8 * f->size);
		*MEM_PUSH(step->writes, step->write_count) =
			(struct page_write){ f->offset, f->size, number.value };
		return err;
	}
	return suggest_hint(&nearest,
			    error_new(ERROR_REQUEST, "the page has no number named \"%s\"", name),
			    "a page step prints the fields; the cap_* bits are in capabilities");
}

static struct error *settle_writes(struct step *step)
{
	const char *name;
	json_t *value;

	json_object_foreach((json_t *)step->set_json, name, value) {
		struct error *err = add_page_write(step, name, value);

		if (err)
			return error_in_key(error_in_key(err, name), "set");
	}
	return NULL;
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

	if (step->cgroup && (step->pid.given || step->task_name))
		return refuse("a cgroup takes the place of the pid", "keep \"cgroup\" or \"pid\"");
	if (step->id == STEP_repeat && !step->value.given && !step->until)
		return refuse("the repeat would never end", "give \"times\", \"until\" or both");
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
	script->has_handler |= step->id == STEP_signal && step->inner_json;
	script->has_until |= !!step->until;
	script->has_async |= step->async;
	if (step->id == STEP_open)
		script->events[step->event].opened_by_step = true;
	if (step->id == STEP_close && !script->events[step->event].opened_by_step)
		script->events[step->event].closed_first = true;
	if (step->id == STEP_mmap && !step->aux && !step->offset.value)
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
	if (!json_is_object(json))
		return json_expected(json, "a step, such as {\"do\": \"enable\"}");

	struct error *err = find_kind(json_object_get(json, "do"), &step->id);

	if (!err)
		err = parse_keys(json, step);
	if (!err && step->expect)
		err = error_in_key(expect_vet(step->expect, step->id), "expect");
	if (!err)
		err = settle_event(p, step) ?: steps_settle_tasks(p->script, step) ?: settle_writes(step);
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

static struct error *check_until(const struct script *script, const struct step *repeat)
{
	const struct step *last = repeat + 1;

	while (last->end != repeat->end)
		last = &script->steps[last->end];
	if (last->async)
		return refuse("the round's last step is async, so its record comes too late",
			      "end the round with another step");
	return expect_vet_until(repeat->until, last->id);
}

/* Appends the steps of @list, each followed by the steps inside it. */
static struct error *parse_list(struct parser *p, const json_t *list, size_t parent)
{
	struct script *script = p->script;

	for (size_t i = 0; i < json_array_size(list); i++) {
		size_t index = script->count++;
		struct step *step = &script->steps[index];

		*step = (struct step){ .json = json_array_get(list, i),
				       .parent = parent,
				       .position = i,
				       .event = NO_EVENT,
				       .other = NO_EVENT,
				       .munmap = true };

		struct error *err = step_blame(parse_step(p, step->json, step), script, index);

		if (!err)
			err = parse_list(p, step->inner_json, index);
		step->end = script->count;
		if (!err && step->until)
			err = step_blame(error_in_key(check_until(script, step), "until"), script,
					 index);
		if (err)
			return err;
	}
	return NULL;
}

static size_t count_steps(const json_t *list)
{
	size_t count = json_array_size(list), i;
	json_t *step;

	json_array_foreach(list, i, step)
		count += count_steps(json_object_get(step, "steps")) +
			 count_steps(json_object_get(step, "handler"));
	return count;
}

struct error *steps_parse(struct script *script, const json_t *steps, const struct events *events,
			  const struct name_sources *sources, bool has_command)
{
	AUTO_JSON json_t *by_name = json_object();
	struct parser p = { script, events, sources, by_name, has_command };
	struct error *err = json_is_array(steps) ? NULL : json_expected(steps, "an array of steps");

	script->json = json_incref((json_t *)steps);
	script->steps = mem_array(count_steps(steps) + 1, sizeof(*script->steps));
	script->task_names[script->task_count++] = "runner";
	script->events = mem_array(events->count, sizeof(*script->events));
	for (size_t i = 0; i < events->count; i++) {
		const char *name = events->items[i]->name;

		script->events[i].is_for_signals = events->items[i]->attr.flags & ATTR_SIGTRAP;
		json_object_set_new_nocheck(
			by_name, name,
			json_integer(json_object_get(by_name, name) ? AMBIGUOUS : (s64)i));
	}
	return error_in_key(err, "steps") ?: parse_list(&p, steps, NO_PARENT);
}

void steps_free(struct script *script)
{
	for (size_t i = 0; i < script->count; i++) {
		free(script->steps[i].change);
		free(script->steps[i].writes);
		free(script->steps[i].actions);
		strings_free(&script->steps[i].words);
	}
	free(script->steps);
	free(script->events);
	json_decref(script->json);
	*script = (struct script){ 0 };
}
