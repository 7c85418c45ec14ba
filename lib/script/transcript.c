#include "lib/script/transcript.h"

#include <errno.h>

#include "lib/base/clock.h"
#include "lib/request/steps_expect.h"
#include "lib/script/lines.h"
#include "lib/script/records.h"
#include "lib/script/refusal.h"

/* Every unmet expectation is marked in its line. Only this many also get a warning. */
#define MISSES_WARNED_OF 10

/* How often the pipeline is told that time has passed, while no record waits in it. */
#define IDLE_TIME (250 * NS_PER_MS)

void transcript_init(struct transcript *t, const struct runner_setup *setup,
		     const struct plan *plan, struct pipeline *pipeline)
{
	*t = (struct transcript){ setup, plan, pipeline,
				  .fds = mem_array(setup->fd_count, sizeof(*t->fds)),
				  .was_made = mem_array(setup->script->count + 1, sizeof(bool)) };
	for (size_t i = 0; i < setup->fd_count; i++)
		t->fds[i].leader = t->fds[i].next_member = NO_FD;
}

/* When a leader is closed, each of its members becomes a group of one. */
static void leave_group(struct transcript *t, s32 fd)
{
	struct known_fd *fds = t->fds;

	if (fds[fd].leader == fd) {
		for (s32 member = fds[fd].next_member, next; member != NO_FD; member = next) {
			next = fds[member].next_member;
			fds[member].leader = member;
			fds[member].next_member = NO_FD;
		}
	}
	for (s32 member = fds[fd].leader; member != NO_FD; member = fds[member].next_member)
		if (fds[member].next_member == fd)
			fds[member].next_member = fds[fd].next_member;
	fds[fd].leader = fds[fd].next_member = NO_FD;
}

static void note_opened(struct transcript *t, const struct log_entry *entry)
{
	s32 fd = entry->fd, leader = (s32)entry->value, last = leader;

	leave_group(t, fd);
	t->fds[fd] = (struct known_fd){ 0, (int)entry->ret, leader == NO_FD ? fd : leader, NO_FD };
	if (leader == NO_FD)
		return;
	while (t->fds[last].next_member != NO_FD)
		last = t->fds[last].next_member;
	t->fds[last].next_member = fd;
}

/*
 * Starts a STEP or SIGNAL line, after printing every record drained before it, whatever its time.
 * Returns false if no more lines are wanted.
 */
static bool start_line(struct transcript *t)
{
	if (t->has_unreleased)
		pipeline_release(t->pipeline, PIPELINE_EVERYTHING);
	t->has_unreleased = false;
	t->values.count = 0;
	values_open(&t->values, NULL, VALUE_OBJECT);
	return !pipeline_is_done(t->pipeline) && !pipeline_is_hurried(t->pipeline);
}

static void print_line(struct transcript *t, const char *type, const char *event,
		       const json_t *step)
{
	values_close(&t->values, 0);
	pipeline_note(t->pipeline, &(struct note){ type, event, t->values.items, step });
}

/* A SIGTRAP names no fd. Returns the name of the only event that could have raised it, or null. */
static const char *find_trapper(const struct transcript *t, const struct perf_trap *trap)
{
	const char *by_type = NULL, *by_data = NULL;
	size_t types = 0, data = 0;

	plan_for_each(p, t->plan) {
		if (!(p->attr.flags & ATTR_SIGTRAP) || p->attr.type != trap->type)
			continue;
		by_type = types++ ? NULL : p->event->name;
		if (p->attr.sig_data == trap->data)
			by_data = data++ ? NULL : p->event->name;
	}
	return by_type ?: by_data;
}

static void print_signal(struct transcript *t, const struct caught_signal *caught)
{
	bool from_fd = caught->number != SIGTRAP && caught->code > 0 && caught->code != SI_KERNEL;
	const struct planned *p = from_fd ? idmap_get(&t->signallers, 1 + caught->fd) : NULL;
	const char *event = p ? p->event->name : NULL;
	char name[SIGNAL_NAME_SIZE];

	if (!start_line(t))
		return;
	if (caught->number == SIGTRAP && caught->code == PERF_TRAP_CODE)
		event = find_trapper(t, &caught->trap);
	lines_describe_signal(caught, name, &t->values);
	print_line(t, "SIGNAL", event, NULL);
}

/* Where an event has several fds, each of its lines says which. */
static void describe_place(struct transcript *t, s32 fd)
{
	const struct runner_place *place = &t->setup->places[fd];
	const struct runner_event *event = &t->setup->events[place->event];

	if (event->fd_count > 1 && place->pid > 0 && !event->is_cgroup)
		values_number(&t->values, "tid", VALUE_SIGNED, place->pid);
	if (event->fd_count > 1 && place->cpu >= 0)
		values_number(&t->values, "cpu", VALUE_SIGNED, place->cpu);
	if (event->copies > 1)
		values_number(&t->values, "copy", VALUE_UNSIGNED,
			      (fd - event->first_fd) / event->fd_count);
}

static void describe_positions(struct transcript *t, const struct step *step)
{
	if (step->parent == NO_PARENT)
		return;
	describe_positions(t, step_parent(t->setup->script, step));
	values_number(&t->values, NULL, VALUE_UNSIGNED, step->position);
}

/*
 * For a nested step, "step" is the outermost step's number, and "inner" the path down from there.
 */
static void describe_step(struct transcript *t, const struct log_entry *entry,
			  const struct step *step)
{
	const struct script *script = t->setup->script;
	const struct step *outermost = step;
	size_t task = step->in != THE_RUNNER ? step->in : entry->task;

	while (outermost->parent != NO_PARENT)
		outermost = step_parent(script, outermost);
	values_number(&t->values, "step", VALUE_UNSIGNED, outermost->position);
	if (step != outermost) {
		size_t array = values_open(&t->values, "inner", VALUE_ARRAY);

		describe_positions(t, step);
		values_close(&t->values, array);
		values_number(&t->values, "round", VALUE_UNSIGNED, entry->round);
	}
	values_text(&t->values, "do", step_kinds[step->id].name);
	if (task != THE_RUNNER)
		values_text(&t->values, "in", script->task_names[task]);
	if (entry->fd != NO_FD)
		describe_place(t, entry->fd);
}

static void warn_of_stale_value(struct transcript *t, s32 fd)
{
	struct error *warning =
		warnings_add(&t->pipeline->warnings,
			     "the event's page lacks cap_user_rdpmc, so rdpmc gives only its "
			     "offset, which may be stale");

	error_hint(error_event(warning, transcript_event(t, fd)->event->name),
		   "use a read step; only a hardware counter can be read in user space, on arm64 "
		   "with config1 2 and kernel.perf_user_access=1");
	t->warned_of_rdpmc = true;
}

/*
 * Builds the chain of sources from which describe_counts() names the members of the group of @fd.
 * The catalog's chains will not do, since a script changes its groups.
 */
static struct source *chain_group(const struct transcript *t, s32 fd, size_t *count)
{
	struct source *chain = NULL;

	*count = 0;
	for (s32 member = t->fds[fd].leader; member != NO_FD; member = t->fds[member].next_member)
		MEM_PUSH(chain, *count)->name = transcript_event(t, member)->event->name;
	for (size_t i = 0; i < *count; i++) {
		chain[i].catalog = &t->pipeline->catalog;
		chain[i].leader = chain;
		chain[i].sibling = i + 1 < *count ? &chain[i + 1] : NULL;
	}
	return chain;
}

static void describe_outcome(struct transcript *t, const struct log_entry *entry,
			     const struct step *step, const u8 *payload)
{
	struct step_outcome outcome = { step,
					entry,
					{ payload, entry->size },
					.records = t->records,
					.catalog = &t->pipeline->catalog };
	AUTO_FREE struct source *chain = NULL;

	if (step->id == STEP_read && !entry->code)
		outcome.read_format = transcript_event(t, entry->fd)->attr.read_format;
	if (outcome.read_format & PERF_FORMAT_GROUP)
		outcome.group = chain = chain_group(t, entry->fd, &outcome.group_size);
	lines_describe_outcome(&outcome, &t->values);
	if (step->id == STEP_rdpmc && !entry->code && !*payload && !t->warned_of_rdpmc)
		warn_of_stale_value(t, entry->fd);
}

static void judge(struct transcript *t, const struct log_entry *entry, const struct step *step,
		  const struct error *err)
{
	values_close(&t->values, 0);

	AUTO_FREE char *miss = expect_miss(step->expect, t->values.items);

	if (!miss)
		return;
	values_number(&t->values, "unmet", VALUE_BOOL, true);
	if (t->misses++ >= MISSES_WARNED_OF)
		return;

	struct error *warning = warnings_add(&t->pipeline->warnings, "%s: %s",
					     step->that ?: step_kinds[step->id].name, miss);

	if (err)
		error_hint(warning, "the step failed: %s", err->message);
	step_blame(error_in_key(warning, "expect"), t->setup->script, entry->step);
}

static void follow_pauses(struct transcript *t, enum step_id id)
{
	if (id == STEP_pause)
		t->paused++;
	if (id == STEP_resume && t->paused)
		t->paused--;
	if (t->paused && (id == STEP_work || id == STEP_sleep || id == STEP_wait)) {
		t->ran_while_paused = true;
		t->lost_by_then = t->pipeline->ledger.lost;
	}
}

static void print_step(struct transcript *t, const struct log_entry *entry, const u8 *payload)
{
	const struct step *step = &t->setup->script->steps[entry->step];
	const char *event =
		step->event == NO_EVENT ? NULL : t->plan->events[step->event].event->name;

	if (!start_line(t))
		return;

	AUTO_ERROR struct error *err =
		entry->code ? refusal_explain(t->setup, t->plan, entry, payload) : NULL;

	if (err && err->event && step->id == STEP_open && entry->failure != FAILED_NOT_OPEN &&
	    strcmp(err->event, event))
		error_context(err, "its member %s", err->event);
	describe_step(t, entry, step);
	describe_outcome(t, entry, step, payload);
	if (err) {
		values_text(&t->values, "message", err->message);
		values_text(&t->values, "hint", err->hint ?: "");
	}
	if (step->expect)
		judge(t, entry, step, err);
	print_line(t, "STEP", event, step->json);

	if (!err)
		follow_pauses(t, step->id);
	if (step->id == STEP_signal && !err)
		idmap_put(&t->signallers, 1 + t->fds[entry->fd].number,
			  (void *)transcript_event(t, entry->fd));
	if (err && !step->expect && !entry->is_matched && !t->failure)
		t->failure = TAKE(err);
	t->records = 0;
	t->steps_taken += step->parent == NO_PARENT && !t->was_made[entry->step];
	t->was_made[entry->step] = true;
}

static void take_entry(struct transcript *t, const struct log_entry *entry, const u8 *payload)
{
	switch (entry->kind) {
	case LOG_RESULT:
		print_step(t, entry, payload);
		break;
	case LOG_SIGNAL:
		print_signal(t, (const struct caught_signal *)payload);
		break;
	case LOG_RECORDS:
		records_add(t, entry, payload);
		break;
	case LOG_AUX:
		records_add_aux(t, entry, payload);
		break;
	case LOG_OPENED:
		note_opened(t, entry);
		break;
	case LOG_RELEASED:
		leave_group(t, entry->fd);
		break;
	case LOG_ID:
		t->fds[entry->fd].id = entry->value;
		records_follow(t, entry);
		break;
	case LOG_MAPPED:
	case LOG_ATTACHED:
	case LOG_DETACHED:
	case LOG_FORSAKEN:
		records_follow(t, entry);
		break;
	case LOG_OVER:
		t->is_over = true;
		break;
	default:
		break;
	}
}

static void take_entries(struct transcript *t, struct bytes entries)
{
	for (size_t at = 0; at < entries.size;) {
		const struct log_entry *entry = (const struct log_entry *)(entries.data + at);

		take_entry(t, entry, (const u8 *)(entry + 1));
		at += sizeof(*entry) + log_padded(entry->size);
	}
}

u64 transcript_print(struct transcript *t, struct pass *pass)
{
	u64 now = pass ? pass->began : clock_now();

	if (pass && pass->first)
		take_entries(t, (struct bytes){ pass->first->data, pass->first->size });
	pass_free(pass);
	if (now >= t->seen_at + ORDER_HOLD) {
		t->safe = t->newest;
		t->newest = t->pipeline->newest;
		t->seen_at = now;
	}
	pipeline_release(t->pipeline, t->safe);
	return clock_now() + (t->safe < t->pipeline->newest ? ORDER_HOLD : IDLE_TIME);
}

/* perf2json reads no lost counts during a script, so only LOST records report loss. */
void transcript_end(struct transcript *t)
{
	struct pipeline *pipeline = t->pipeline;
	bool any_full = t->any_ended_full;

	pipeline_release(pipeline, PIPELINE_EVERYTHING);
	for (size_t i = 0; i < t->ring_count; i++)
		any_full |= t->rings[i].ended_full;
	if (t->ring_count)
		ledger_mark_lower_bound(&pipeline->ledger);
	if (any_full && !pipeline_is_done(pipeline)) {
		ledger_mark_uncounted(&pipeline->ledger);
		error_hint(warnings_add(&pipeline->warnings,
					"a ring was full at its last drain, so records were "
					"probably lost that nothing counted"),
			   "raise --pages, or split the work; a read step with PERF_FORMAT_LOST "
			   "gives the number");
	}
	if (t->ran_while_paused && pipeline->ledger.lost == t->lost_by_then) {
		ledger_mark_uncounted(&pipeline->ledger);
		error_hint(warnings_add(&pipeline->warnings,
					"a ring was paused and no record came after, so nothing "
					"counted what it dropped"),
			   "resume it and make one more record; a read step with PERF_FORMAT_LOST "
			   "also gives the number");
	}
	if (t->misses > MISSES_WARNED_OF)
		error_hint(warnings_add(&pipeline->warnings, "%zu expectations were not met in all",
					t->misses),
			   "their lines have \"unmet\": true");
}

void transcript_free(struct transcript *t)
{
	for (size_t i = 0; i < t->ring_count; i++)
		free(t->rings[i].writers);
	free(t->rings);
	free(t->fds);
	free(t->was_made);
	idmap_clear(&t->signallers, NULL);
	idmap_clear(&t->nameless, NULL);
	values_free(&t->values);
	error_free(t->failure);
}
