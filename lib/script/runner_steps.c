#include "lib/script/runner_steps.h"

#include <errno.h>

#include "lib/request/steps_expect.h"
#include "lib/script/lines.h"
#include "lib/script/runner_lock.h"
#include "lib/script/runner_maps.h"
#include "lib/script/runner_rings.h"
#include "lib/script/runner_tasks.h"

void runner_begin_call(struct runner *r, const struct step *step, struct runner_fd *fd, u64 round)
{
	r->step = (s32)(step - r->setup.script->steps);
	r->round = round;
	r->records = 0;
	r->result = (struct log_entry){ .fd = runner_fd_index(r, fd) };
	r->subject = fd;
	r->other = NULL;
	r->payload.size = 0;
	if (r->task == THE_RUNNER && r == r->own)
		r->channel->step = r->step;
}

static bool matches(struct runner *r, const struct step *step, const json_t *until)
{
	struct step_outcome outcome = { step, &r->result, r->payload, .records = r->records };

	if (r->result.fd != NO_FD)
		outcome.read_format = r->fds[r->result.fd].attr.read_format;
	r->record.count = 0;
	values_open(&r->record, NULL, VALUE_OBJECT);
	lines_describe_outcome(&outcome, &r->record);
	values_close(&r->record, 0);
	return expect_matches(until, r->record.items);
}

void runner_end_call(struct runner *r, const struct step *step)
{
	const json_t *until = step_until(r->setup.script, step);

	/* Signals that came while the events were being opened count toward the first step. */
	if (r == r->own && atomic_exchange(&r->channel->step_signals, 0) >= RUNNER_SIGNALS_MAX)
		runner_failed(r, FAILED_SIGNAL_LOOP, ELOOP);
	if (r->setup.drains_itself)
		runner_drain(r, NULL);
	r->result.is_matched = until && matches(r, step, until);
	r->has_matched |= r->result.is_matched;
	r->shared->has_failed |= r->result.code && !step->expect && !r->result.is_matched;
	runner_log_result(r);

	/* Not every step makes a call, and other tasks and a stop must get their turn. */
	runner_unlock(r);
	runner_lock(r);
}

static void make_call(struct runner *r, const struct step *step, struct runner_fd *fd, u64 round)
{
#define CALL(name, ...) call_##name,
	static call_function *const calls[] = { STEP_TABLE(CALL) };
	enum step_scope scope = step_kinds[step->id].scope;

	runner_begin_call(r, step, fd, round);
	if (fd && scope == ON_FD && !runner_has_open(r, fd))
		runner_failed(r, FAILED_NOT_OPEN, EBADF);
	else if (fd && scope == ON_MAPPING && !runner_mapping_of(r, fd, step->aux))
		runner_failed(r, FAILED_NOT_MAPPED, EINVAL);
	else
		calls[step->id](r, step, fd);

	/* A repeat gets no STEP line if a failure inside it has ended the script. */
	if (step->id != STEP_repeat || !r->shared->has_failed)
		runner_end_call(r, step);
}

/*
 * An open step inside a repeat or a handler opens the event's next copy, since opening the same
 * copy again would fail with FAILED_ALREADY_OPEN.
 */
static void open_copy(struct runner *r, const struct step *step, u64 round)
{
	const struct runner_event *event = &r->setup.events[step->event];
	struct runner_copies *copies = &r->copies[step->event];
	size_t copy = step->parent == NO_PARENT ? 0 : min_u64(copies->next, event->copies - 1);

	for (size_t i = 0; i < event->fd_count; i++)
		make_call(r, step, &r->fds[event->first_fd + copy * event->fd_count + i], round);
}

void runner_take_step(struct runner *r, const struct step *step, u64 round)
{
	enum step_scope scope = step_kinds[step->id].scope;

	r->has_matched = false;
	if (scope == ON_RUNNER) {
		make_call(r, step, NULL, round);
		return;
	}
	if (scope == ON_EVENT) {
		open_copy(r, step, round);
		return;
	}

	const struct runner_event *event = &r->setup.events[step->event];
	size_t count = event->fd_count * max_u64(r->copies[step->event].used, 1);

	for (size_t i = 0; i < count; i++) {
		struct runner_fd *fd = &r->fds[event->first_fd + i];

		if (i < event->fd_count || runner_has_open(r, fd) ||
		    (scope == ON_MAPPING && fd->mapping))
			make_call(r, step, fd, round);
	}
}

void runner_take_steps(struct runner *r, size_t first, size_t end, u64 round)
{
	const struct step *steps = r->setup.script->steps;

	for (size_t i = first; i < end && !r->shared->has_failed; i = steps[i].end) {
		if (steps[i].in == THE_RUNNER)
			runner_take_step(r, &steps[i], round);
		else
			runner_hand_out(r, &steps[i], round);
	}
}

/* If the repeat has "until", its payload is one byte that says whether "until" matched. */
void call_repeat(struct runner *r, const struct step *step, struct runner_fd *fd UNUSED)
{
	size_t first = step - r->setup.script->steps + 1;
	u64 outer_round = r->round, rounds = 0;
	bool has_matched = false;

	while (rounds < step_rounds(step) && !has_matched && !r->shared->has_failed) {
		runner_take_steps(r, first, step->end, rounds++);
		has_matched = r->has_matched;
	}
	runner_begin_call(r, step, NULL, outer_round);
	r->has_matched = false;
	r->result.value = rounds;
	r->scratch[0] = has_matched;
	r->payload = (struct bytes){ r->scratch, !!step->until };
}
