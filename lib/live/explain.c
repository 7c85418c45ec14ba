#include "lib/live/explain.h"

#include "lib/output/console.h"
#include "lib/pipeline/notes.h"

void explain_print(struct buffer *w, const struct session *s, const struct error *err)
{
	AUTO_JSON json_t *events = session_events_json(s, false);
	AUTO_JSON json_t *own = session_events_json(s, true);

	buffer_literal(w, "{\"events\":");
	jsonw_value(w, events);
	if (json_array_size(own)) {
		jsonw_key(w, "added");
		jsonw_value(w, own);
	}
	jsonw_key(w, "rings");
	jsonw_u32(w, s->plan.ring_count);
	jsonw_key(w, "pages");
	jsonw_u32(w, s->rings.pages);
	buffer_literal(w, "\"warnings\":[");
	for (const struct error *warning = s->warnings.first; warning; warning = warning->next) {
		notes_write_error(w, warning);
		if (!s->options->quiet)
			console_report(warning);
	}
	jsonw_close(w, ']');
	if (err) {
		jsonw_key(w, "error");
		notes_write_error(w, err);
	}
	jsonw_end_line(w);
}
