#include "lib/live/engine.h"

#include <assert.h>
#include <sys/eventfd.h>

#include "lib/diagnose/lint.h"

void engine_add_sources(struct engine *engine)
{
	const struct session *s = engine->session;
	struct catalog *catalog = &engine->pipeline->catalog;

	if (s->may_miss_threads)
		ledger_mark_uncounted(&engine->pipeline->ledger);
	plan_for_each(p, &s->plan) {
		struct source *source = catalog_add(catalog, p->event->name, &p->attr);

		assert(catalog->sources[p - s->plan.events] == source);
		source->asked = asked_attr_of(&p->event->attr);
		source->unit = p->event->unit;
		source->scale = p->event->scale;
		source->format = p->event->format;
		source->filter = p->event->filter;
		source->half = p->event->half;
		source->is_on_some_cpus = target_misses_cpus(p->event->target, &s->online);
		source->cpus = &p->event->target->cpus;
		source->marks_unwatched = p->event->role == ROLE_SWITCHES;
		source->forbids_threads = p->event->role == ROLE_THREADS;
		probe_set_describe(&s->probes, &s->plan, p, source);
		source->hidden = p->event->role != ROLE_REQUESTED || p->skipped;
		if (p->event->role == ROLE_FORKS) {
			source->warn_at_fork = lint_unprobed_task;
			source->hint_at_fork = lint_unprobed_task_hint;
		}
		source_join(catalog->sources[p->leader - s->plan.events], source);
		plan_for_each_slot(slot, p)
			if (fds_at(&s->fds, slot)->fd >= 0)
				catalog_add_id(catalog, source, fds_at(&s->fds, slot)->id);
	}
}

void engine_forward_warnings(struct engine *engine)
{
	struct warnings *warnings = &engine->session->warnings;

	while (warnings->first)
		warnings_put(&engine->pipeline->warnings, warnings_take(warnings));
}

struct symbolizer_options engine_symbol_options(const struct engine *engine)
{
	struct symbolizer_options options = { .live = true, .same_kernel = true };

	plan_for_each(p, &engine->session->plan)
		options.everyone |= p->event->role == ROLE_MAPPINGS && p->attr.flags & ATTR_MMAP &&
				    p->event->target->kind == TARGET_ALL;
	return options;
}

void engine_request_end(struct engine *engine)
{
	if (!atomic_exchange(&engine->wants_end, true))
		eventfd_write(engine->wake_fd, 1);
}

void engine_check_cpus(struct engine *engine, bool is_last)
{
	struct session *s = engine->session;
	struct pipeline *pipeline = engine->pipeline;

	if (monitor_check_cpus(&s->monitor, &s->plan, is_last, &pipeline->warnings))
		ledger_mark_uncounted(&pipeline->ledger);
}

void engine_tally_command(struct engine *engine)
{
	const struct command *command = &engine->session->command;

	engine->pipeline->tally.has_status = command->started && command->ended;
	engine->pipeline->tally.status = command->status;
	if (command->ended && WIFSIGNALED(command->child.wait_status))
		engine->pipeline->tally.signal = WTERMSIG(command->child.wait_status);
}
