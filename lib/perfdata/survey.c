#include "lib/perfdata/survey.h"

#define STRETCH (128 << 10)

struct time_span survey_span(struct bytes records, const struct catalog *catalog)
{
	struct source *first = catalog->sources[0];
	const u8 *end = records.data + records.size;
	struct time_span span = { .oldest = SURVEY_NO_TIME };
	u64 time;

	for (const u8 *at = records.data; at < end; at += record_header_at(at).size) {
		struct source *source =
			catalog->count > 1 ? catalog_identify(catalog, first, at) : first;

		if (source && record_time(&source->attr, at, &time) && time) {
			span.oldest = min_u64(span.oldest, time);
			span.newest = max_u64(span.newest, time);
		}
	}
	return span;
}

void survey_take(struct survey *survey, int fd, u64 start, u64 end, const struct catalog *catalog)
{
	AUTO(walker_free) struct walker walker;
	AUTO_ERROR struct error *err = NULL;
	struct input in;
	struct chunk chunk;
	u64 position = 0;

	input_init(&in, fd);
	input_seek(&in, start, end);
	walker_init(&walker, "", &in, false);
	while (!(err = walker_next(&walker, &chunk)) && chunk.kind != CHUNK_END) {
		if (chunk.kind != CHUNK_KERNEL)
			continue;
		position += chunk.bytes.size;
		while (survey->stretches <= position / STRETCH)
			*MEM_PUSH(survey->oldest, survey->stretches) = SURVEY_NO_TIME;

		u64 *oldest = &survey->oldest[position / STRETCH];

		*oldest = min_u64(*oldest, survey_span(chunk.bytes, catalog).oldest);
	}
	for (size_t i = survey->stretches; i > 1; i--)
		survey->oldest[i - 2] = min_u64(survey->oldest[i - 2], survey->oldest[i - 1]);
}

u64 survey_oldest_after(const struct survey *survey, u64 position)
{
	size_t stretch = position / STRETCH;

	return stretch < survey->stretches ? survey->oldest[stretch] : SURVEY_NO_TIME;
}

void survey_free(struct survey *survey)
{
	free(survey->oldest);
	*survey = (struct survey){ 0 };
}
