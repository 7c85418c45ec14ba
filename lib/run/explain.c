#include "lib/run/explain.h"

#include "lib/live/filter.h"
#include "lib/output/console.h"
#include "lib/pipeline/notes.h"
#include "lib/request/attr_json.h"
#include "lib/request/variant_warnings.h"

/* The names of the PMUs that @p is open on. One task's slots of one PMU are adjacent. */
static json_t *pmus_json(const struct planned *p)
{
	json_t *names = json_array();

	plan_for_each_slot(slot, p)
		if (!slot->subject_index && (slot == p->slots || slot->pmu != slot[-1].pmu))
			json_array_append_new(names, json_text(slot->pmu->name));
	return names;
}

static json_t *event_json(const struct session *s, const struct event *event,
			  const struct planned *p)
{
	struct event shown = *event;

	/* Show inherit as an addition: a probe can have it only once it is defined in tracefs. */
	if (event->spec && event->spec->definition && event->inherits_by_default)
		shown.attr.flags &= ~ATTR_INHERIT;

	json_t *added = p ? attr_additions_to_json(&p->attr, &shown.attr) : json_object();
	struct filter_facts facts = { s->command.pid, s->options, s->self_filter };
	AUTO_FREE char *filter = p ? filter_added(p, &facts) : NULL;
	s64 fds = 0;

	if (p && p->per_cpu)
		json_object_set_new(added, "per_cpu_fds", json_true());
	if (filter)
		json_object_set_new(added, "filter", json_text(filter));
	if (p && event->pmu_count > 1)
		json_object_set_new(added, "pmus", pmus_json(p));
	if (event->spec && event->spec->definition)
		json_object_set_new(added, "definition", json_text(event->spec->definition));
	if (p && p->has_stopwatch)
		json_object_set_new(added, "stopwatch", json_true());
	if (p && p->after_exec)
		json_object_set_new(added, "opened_after_exec", json_true());
	for (size_t i = 0; p && i < p->slot_count; i++)
		fds += s->options->steps || fds_at(&s->fds, &p->slots[i])->fd >= 0;
	return json_pack("{so so* so so sI}", "name", json_text(event->name), "group",
			 event->group ? json_text(event->group) : NULL, "attr",
			 attr_event_to_json(&shown, s->request->sources.pmu_root), "added", added,
			 "fds", fds);
}

json_t *explain_events(const struct session *s, bool own)
{
	json_t *list = json_array();

	for (size_t i = 0; i < s->copies.events.count; i++) {
		const struct event *event = s->copies.events.items[i];
		const struct planned *p = i < s->plan.event_count ? &s->plan.events[i] : NULL;

		if ((event->role != ROLE_REQUESTED) == own && !(p && p->skipped))
			json_array_append_new(list, event_json(s, event, p));
	}
	return list;
}

void explain_print(struct buffer *w, const struct session *s, const struct error *err)
{
	AUTO_JSON json_t *events = explain_events(s, false);
	AUTO_JSON json_t *own = explain_events(s, true);

	jsonw_open(w, '{');
	if (s->options->variant) {
		jsonw_key(w, "variant");
		jsonw_value(w, s->options->variant);
	}
	jsonw_key(w, "events");
	jsonw_value(w, events);
	if (json_array_size(own)) {
		jsonw_key(w, "added");
		jsonw_value(w, own);
	}
	jsonw_key(w, "rings");
	jsonw_u32(w, s->plan.ring_count);
	jsonw_key(w, "pages");
	jsonw_u32(w, s->rings.pages);
	if (s->rings.aux_pages) {
		jsonw_key(w, "aux_pages");
		jsonw_u32(w, s->rings.aux_pages);
	}
	buffer_literal(w, "\"warnings\":[");
	for (struct error *warning = s->warnings.first; warning; warning = warning->next) {
		notes_write_error(w, warning);
		if (!s->options->quiet && variant_warning_admit(s->options, warning))
			console_report(warning);
	}
	jsonw_close(w, ']');
	if (err) {
		jsonw_key(w, "error");
		notes_write_error(w, err);
	}
	jsonw_end_line(w);
}
