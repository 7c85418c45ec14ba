#include "lib/replay/aux_area.h"

#define AUX_FLAG_TRUNCATED BIT(0)
#define AUX_FLAG_PARTIAL BIT(2)

void aux_count(struct aux_tally *tally, const struct batch *batch)
{
	for (size_t at = 0; at < batch->size; at += record_header_at(batch->data + at).size) {
		struct record_header header = record_header_at(batch->data + at);
		struct cursor c = cursor_over((struct bytes){ batch->data + at, header.size });

		if (header.type != PERF_RECORD_AUX)
			continue;
		cursor_bytes(&c, sizeof(header) + sizeof(u64)); /* and the offset in the area */
		tally->bytes += cursor_u64(&c);
		tally->gaps += !!(cursor_u64(&c) & (AUX_FLAG_TRUNCATED | AUX_FLAG_PARTIAL));
	}
}

void aux_report(const struct aux_tally *tally, u64 stored, struct ledger *ledger,
		struct warnings *warnings)
{
	if (stored || tally->bytes)
		error_hint(warnings_add(warnings,
					"%llu bytes of trace data from the AUX area are left out",
					stored ? stored : tally->bytes),
			   "perf script --itrace decodes them from the original recording");
	if (!tally->gaps)
		return;
	error_hint(warnings_add(warnings,
				"the trace in the AUX area was truncated while recording, "
				"as %llu of its AUX records say",
				tally->gaps),
		   "give perf record a larger AUX area, as in -m ,64M");
	ledger_mark_uncounted(ledger);
}
