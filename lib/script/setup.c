#include "lib/script/setup.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "lib/host/cgroup.h"
#include "lib/host/processes.h"
#include "lib/host/workload.h"
#include "lib/live/filter.h"
#include "lib/script/bpf.h"

/* The runner has a table entry for every mapping that the script could make. */
#define MAPPINGS_MAX (1 << 20)

/* The most fds or mappings that one step in a repeat is given room for. */
#define REPEATED_MAX (1 << 16)

#define LOG_SIZE_MIN (64 << 10)
#define LOG_SIZE_MAX (16 << 20)
#define LOG_SIZE_FOR_RECORDS (1 << 20)

/* A long repeat keeps its log full, and perf2json then holds several copies of the log. */
#define LOG_SIZE_FOR_REPEAT (256 << 10)

static bool may_count_faults(const struct planned *p)
{
	const char *tracepoint = p->event->tracepoint;

	return attr_counts_faults(&p->attr) || (tracepoint && strstr(tracepoint, "fault"));
}

static bool opens_late(const struct script_event *notes)
{
	return notes->opened_by_step && !notes->closed_first;
}

/* Whether a step inside @repeat undoes what @step, an open or an mmap, does. */
static bool is_undone(const struct script *script, const struct step *repeat,
		      const struct step *step)
{
	for (const struct step *other = repeat + 1; other < script->steps + repeat->end; other++)
		if (other->event == step->event &&
		    (other->id == STEP_close ||
		     (other->id == STEP_munmap && step->id == STEP_mmap)))
			return true;
	return false;
}

/* How many of the fds or mappings that @step makes may exist at once, for each pid and cpu. */
static size_t count_repeats(const struct script *script, const struct step *step)
{
	size_t count = 1;

	for (const struct step *outer = step; (outer = step_parent(script, outer));) {
		u64 rounds = outer->id == STEP_repeat ? step_rounds(outer) : REPEATED_MAX;

		if (!is_undone(script, outer, step))
			count = min_u64(count * min_u64(rounds, REPEATED_MAX), REPEATED_MAX);
	}
	return count;
}

/* A member that has no open step of its own is opened with each copy of its leader. */
static size_t count_copies(const struct script *script, size_t event, size_t leader, size_t places)
{
	size_t opened = script->events[event].opened_by_step ? event : leader, copies = 1;

	for (const struct step *step = script->steps;
	     script->events[opened].opened_by_step &&
	     (script->has[STEP_repeat] || script->has_handler) &&
	     step < script->steps + script->count;
	     step++)
		if (step->id == STEP_open && step->event == opened && step->parent != NO_PARENT)
			copies += count_repeats(script, step);
	return min_u64(copies, 1 + REPEATED_MAX / max_u64(places, 1));
}

static bool is_in_mmap_step(const struct script *script, size_t event)
{
	for (const struct step *step = script->steps; step < script->steps + script->count; step++)
		if (step->id == STEP_mmap && step->event == event)
			return true;
	return false;
}

static void add_event(struct runner_setup *setup, const struct plan *plan, const struct planned *p)
{
	size_t index = p - plan->events, leader = p->leader - plan->events;
	const struct script_event *notes = setup->script->events;

	setup->events[index] = (struct runner_event){
		.attr = p->attr,
		.probe_text = p->event->probe_text,
		.first_fd = setup->fd_count,
		.fd_count = p->slot_count,
		.copies = count_copies(setup->script, index, leader, p->slot_count),
		.leader = leader == index ? NO_EVENT : leader,
		.next_member = p->sibling ? (size_t)(p->sibling - plan->events) : NO_EVENT,
		.is_cgroup = p->event->target->kind == TARGET_CGROUP,
		.size_is_written = p->event->written.size,
		.opens_first = !opens_late(&notes[index]) && !opens_late(&notes[leader]),
		.maps_at_open = plan_writes_records(p) && !notes[index].mapped_by_step,
		.maps_aux_at_open = p->event->has_aux && !is_in_mmap_step(setup->script, index),
		.overwrites_aux = p->overwrites_aux,
		.may_lack_ring = p->attr.flags & ATTR_INHERIT && notes[index].is_for_signals,
	};
	for (size_t copy = 0; copy < setup->events[index].copies; copy++) {
		plan_for_each_slot(slot, p) {
			*MEM_PUSH(setup->places, setup->fd_count) =
				(struct runner_place){ index, slot->subject, slot->cpu };
			setup->watches_others |= slot->subject != 0;
		}
	}
	setup->sees_faults |= may_count_faults(p);
}

static size_t mappings_at_open(const struct runner_event *event)
{
	return event->maps_at_open ? event->fd_count * (1 + event->maps_aux_at_open) : 0;
}

static size_t mappings_of_step(const struct runner_setup *setup, const struct step *step)
{
	if (step->id != STEP_mmap && step->id != STEP_open)
		return 0;

	const struct runner_event *event = &setup->events[step->event];
	size_t count = step->id == STEP_mmap ? event->fd_count : mappings_at_open(event);

	if (step->id == STEP_open && event->leader == NO_EVENT)
		for (size_t m = event->next_member; m != NO_EVENT; m = setup->events[m].next_member)
			count += mappings_at_open(&setup->events[m]);
	if (step->id == STEP_mmap)
		count *=
			event->copies * (step->parent == NO_PARENT ? 1 : setup->script->task_count);
	if (step->parent == NO_PARENT)
		return count;
	return min_u64(count * count_repeats(setup->script, step), count + REPEATED_MAX);
}

static struct error *open_cgroup(const struct step *step, struct runner_step *prepared)
{
	AUTO_FREE char *path = NULL;
	struct error *err = step->cgroup ? cgroup_find(step->cgroup, &path) : NULL;

	if (path && (prepared->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
		err = error_errno(ERROR_SYSTEM, errno, "cannot open %s", path);
	return error_in_key(err, "cgroup");
}

static struct error *find_own_program(struct runner_setup *setup, const struct step *step)
{
	if (step->id != STEP_exec || setup->own_path ||
	    (setup->own_path = realpath(PROCESSES_OWN_PROGRAM, NULL)))
		return NULL;
	return error_hint(error_errno(ERROR_SYSTEM, errno, "cannot follow " PROCESSES_OWN_PROGRAM),
			  "an exec step needs /proc to be mounted");
}

static struct error *find_workload(struct runner_setup *setup, const struct step *step)
{
	if (setup->workload_path || !step->actions || !workload_find(step->actions, "exec"))
		return NULL;
	setup->workload_path = workload_find_own() ?: workload_find_program(WORKLOAD_NAME);
	if (setup->workload_path)
		return NULL;
	return error_hint(error_errno(ERROR_NOT_FOUND, ENOENT, "exec cannot run " WORKLOAD_NAME),
			  "put it beside perf2json, or on PATH");
}

static struct error *survey_steps(struct runner_setup *setup)
{
	const struct script *script = setup->script;
	struct error *err = NULL;

	for (size_t i = 0; i < setup->event_count; i++)
		setup->mappings_max += mappings_at_open(&setup->events[i]);
	for (size_t i = 0; !err && i < script->count; i++) {
		const struct step *step = &script->steps[i];

		setup->mappings_max += mappings_of_step(setup, step);
		setup->watches_others |= step->pid.value || step->cgroup || step->async;
		err = step_blame(find_workload(setup, step) ?: find_own_program(setup, step) ?: open_cgroup(step, &setup->steps[i]), script, i);
		if (!err && setup->mappings_max > MAPPINGS_MAX)
			err = error_hint(error_new(ERROR_REQUEST,
						   "the script may make more than %d mappings",
						   MAPPINGS_MAX),
					 "split it into several runs");
	}
	setup->drains_itself =
		!script->has[STEP_drain] && !script->has[STEP_poll] && !script->has[STEP_page];
	return err;
}

struct error *setup_make(struct runner_setup *setup, struct session *s, const struct script *script)
{
	size_t rings = 0;

	*setup = (struct runner_setup){
		.script = script,
		.events = mem_array(s->plan.event_count, sizeof(*setup->events)),
		.event_count = s->plan.event_count,
		.steps = mem_array(script->count + 1, sizeof(*setup->steps)),
		.pages_may_shrink = !s->options->pages,
		.aux_may_shrink = !s->options->aux_pages,
		.has_command = s->command.pid,
		.stays_for_symbols = s->options->symbols,
		.socket = -1,
	};
	plan_for_each(p, &s->plan) {
		add_event(setup, &s->plan, p);
		if (plan_writes_records(p) || script->events[p - s->plan.events].mapped_by_step)
			rings += (1 + p->event->has_aux) * p->slot_count *
				 setup->events[p - s->plan.events].copies;
	}
	setup->pages = !rings ? 0 : s->options->pages ?: rings_default_pages(rings, &s->limits);
	setup->aux_pages = s->options->aux_pages ?: rings_default_pages(rings, &s->limits);

	struct error *err = survey_steps(setup) ?: bpf_load_steps(setup, &s->plan);

	return err ? err : setup_filters(setup, s, getpid());
}

/* Builds @text, an event's filter or a filter step's, as the filter of the event at @index. */
static struct error *make_filter(const struct session *s, size_t index, const char *text,
				 int runner_pid, char **filter)
{
	struct planned p = s->plan.events[index];
	struct event event = *p.event;
	struct filter_facts facts = { s->command.pid, s->options };

	if (!facts.command_pid && event.target->kind != TARGET_TASKS &&
	    !facts.options->target.pids.count)
		facts.command_pid = runner_pid;
	event.filter = (char *)text;
	p.event = &event;
	p.filter = NULL;

	struct error *err = filter_build(&p, &facts);

	free(*filter);
	*filter = p.filter;
	return err;
}

struct error *setup_filters(struct runner_setup *setup, struct session *s, int runner_pid)
{
	struct error *err = NULL;

	for (size_t i = 0; !err && i < setup->event_count; i++) {
		const struct event *event = s->plan.events[i].event;

		err = event_blame(event, make_filter(s, i, event->filter, runner_pid,
						     &setup->events[i].filter));
	}
	for (size_t i = 0; !err && i < setup->script->count; i++) {
		const struct step *step = &setup->script->steps[i];

		if (step->id == STEP_filter)
			err = step_blame(make_filter(s, step->event, step->text, runner_pid,
						     &setup->steps[i].filter),
					 setup->script, i);
	}
	return err;
}

size_t setup_log_size(const struct runner_setup *setup)
{
	size_t wanted = 2 * sizeof(struct log_entry) * (setup->script->count + setup->fd_count);
	size_t size = setup->mappings_max ? LOG_SIZE_FOR_RECORDS : LOG_SIZE_MIN;

	if (setup->script->has[STEP_repeat])
		size = LOG_SIZE_FOR_REPEAT;
	while (size < wanted && size < LOG_SIZE_MAX)
		size *= 2;
	return size;
}

void setup_free(struct runner_setup *setup)
{
	for (size_t i = 0; i < setup->event_count; i++)
		free(setup->events[i].filter);
	for (size_t i = 0; setup->steps && i < setup->script->count; i++) {
		free(setup->steps[i].filter);
		if (setup->steps[i].fd > 0)
			close(setup->steps[i].fd);
	}
	if (setup->channel_fd > 0)
		close(setup->channel_fd);
	free(setup->events);
	free(setup->places);
	free(setup->steps);
	free(setup->own_path);
	free(setup->workload_path);
	*setup = (struct runner_setup){ 0 };
}
