#include "lib/replay/gap_survey.h"

#include "lib/stream/gaps.h"

#define LOSS_TYPES (BIT(PERF_RECORD_LOST) | BIT(PERF_RECORD_LOST_SAMPLES))

static void find_in_chunk(struct gaps *gaps, const struct catalog *catalog, struct bytes records)
{
	struct batch batch = { .like = catalog->sources[0],
			       .size = records.size,
			       .data = (u8 *)records.data };

	gaps_find(gaps, catalog, &batch, true);
}

/* Adds the recording's gaps to @gaps. If @gaps is null, returns whether there are any. */
static bool walk(const struct recording *recording, const struct catalog *catalog,
		 struct gaps *gaps)
{
	AUTO(walker_free) struct walker walker;
	AUTO_ERROR struct error *damage = NULL; /* the reader reports it */
	struct input in;
	struct chunk chunk;

	input_init(&in, recording_records_fd(recording));
	input_seek(&in, recording->start, recording->end);
	walker_init(&walker, "", &in, false);
	while (!(damage = walker_next(&walker, &chunk)) && chunk.kind != CHUNK_END) {
		if (chunk.kind == CHUNK_KERNEL && gaps)
			find_in_chunk(gaps, catalog, chunk.bytes);
		else if (chunk.kind == CHUNK_KERNEL && walker.kernel_types & LOSS_TYPES)
			return true;
	}
	return false;
}

bool gap_survey_take(struct pipeline *pipeline, const struct reader *reader)
{
	AUTO(gaps_free) struct gaps gaps = { 0 };

	if (!reader->walker.in.seekable || reader->recording.parts.count)
		return false;
	if (walk(&reader->recording, &pipeline->catalog, NULL))
		walk(&reader->recording, &pipeline->catalog, &gaps);
	for (struct gap gap; gaps_take(&gaps, GAP_FOR_EVER, &gap);)
		pipeline_add_gap(pipeline, gap);
	return true;
}
