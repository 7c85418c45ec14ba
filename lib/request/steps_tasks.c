#include "lib/request/steps_tasks.h"

#include <string.h>

static struct error *refuse(const char *message, const char *hint)
{
	return error_hint(error_new(ERROR_REQUEST, "%s", message), "%s", hint);
}

static struct error *find_task(const struct script *script, const char *name, size_t *task)
{
	struct suggestion nearest = { .typed = name };

	for (*task = 0; *task < script->task_count; ++*task) {
		if (!strcmp(script->task_names[*task], name))
			return NULL;
		suggest_offer(&nearest, script->task_names[*task]);
	}
	return suggest_hint(&nearest, error_new(ERROR_REQUEST, "no task is named \"%s\"", name),
			    "put a fork or thread step with that \"task\" before this step");
}

/* A name may be used again once its task has ended. */
static struct error *add_task(struct script *script, struct step *step)
{
	AUTO_ERROR struct error *unknown = find_task(script, step->task_name, &step->task);
	bool is_thread = step->id == STEP_thread;

	if (!unknown &&
	    (step->task == THE_RUNNER || is_thread != !!(script->threads & BIT(step->task))))
		return refuse("the name is that of another kind of task", "choose another name");
	if (!unknown)
		return NULL;
	if (strchr("-0123456789", *step->task_name))
		return refuse("a task's name cannot start like a number", "start it with a letter");
	if (script->task_count == SCRIPT_TASKS_MAX)
		return error_hint(error_new(ERROR_REQUEST, "a script may name at most %d tasks",
					    SCRIPT_TASKS_MAX - 1),
				  "a work step starts any number, as in \"forks 100 hold\"");
	script->task_names[script->task_count++] = step->task_name;
	script->threads |= is_thread ? BIT(step->task) : 0;
	return NULL;
}

static bool waits_for_others(enum step_id id)
{
	return id == STEP_join || id == STEP_exit || id == STEP_kill || id == STEP_start ||
	       id == STEP_wait;
}

static bool fits_in_handler(enum step_id id)
{
	return !waits_for_others(id) && id != STEP_fork && id != STEP_thread && id != STEP_exec &&
	       id != STEP_work && id != STEP_signal;
}

static struct error *check_nesting(const struct script *script, const struct step *step)
{
	bool is_handed_out = false, is_in_handler = false;

	for (const struct step *outer = step; (outer = step_parent(script, outer));) {
		is_handed_out |= outer->in != THE_RUNNER;
		is_in_handler |= outer->id == STEP_signal;
	}
	if (is_in_handler && !fits_in_handler(step->id))
		return refuse(
			"a handler cannot take this step",
			"give a handler only steps on events, and drain, prctl, sleep and repeat");
	if (step->in_name && (is_handed_out || is_in_handler))
		return error_in_key(
			refuse("the step around this one already says which task takes it",
			       "take \"in\" out of one of them; a handler's task is its \"owner\""),
			"in");
	if (waits_for_others(step->id) && (is_handed_out || step->in != THE_RUNNER))
		return refuse("only the runner can take this step",
			      "take \"in\" out; \"task\" names the task to join, end or signal");
	if (step->parent != NO_PARENT && step->id == STEP_start)
		return refuse("the command can be started only once",
			      "put the step before the repeat");
	if (step->parent != NO_PARENT && step->id == STEP_exec && step->in == THE_RUNNER)
		return refuse("exec would end the repeat that its own task is in",
			      "give the exec step \"in\", and let the runner take the repeat");
	return NULL;
}

static struct error *check_tasks(const struct script *script, const struct step *step)
{
	bool is_thread = script->threads & BIT(step->task);

	if (step->async && step->in == THE_RUNNER)
		return error_in_key(
			refuse("an async step needs another task to take it",
			       "add \"in\", with the name of a fork or thread step's task"),
			"async");
	if (step->id == STEP_exec && script->threads & BIT(step->in))
		return refuse("exec in a thread would replace its whole process",
			      "let the runner or a forked task take the step");
	if (waits_for_others(step->id) && step->task_name && step->task == THE_RUNNER)
		return refuse("the runner cannot join, end or signal itself",
			      "name the task of a fork or thread step");
	if (step->id == STEP_exit && is_thread && step->value.given)
		return error_in_key(refuse("a thread has no exit status", "take \"value\" out"),
				    "value");
	if (step->id == STEP_kill && is_thread && signal_is_fatal(step_signal(step)))
		return refuse("the signal would end the thread's whole process",
			      "end a thread with an exit step");
	return NULL;
}

struct error *steps_settle_tasks(struct script *script, struct step *step)
{
	const char *key = step->id == STEP_open	    ? "pid"
			  : step->id == STEP_signal ? "owner"
						    : "task";
	struct error *err = NULL;

	if (step->in_name)
		err = error_in_key(find_task(script, step->in_name, &step->in), "in");
	if (!err && (step->id == STEP_fork || step->id == STEP_thread))
		err = error_in_key(add_task(script, step), key);
	else if (!err && step->task_name)
		err = error_in_key(find_task(script, step->task_name, &step->task), key);
	return err ?: check_nesting(script, step) ?: check_tasks(script, step);
}
