#include "lib/perfdata/horizon.h"

#define STRETCH (1 << 20)

/* A round of this size is worth the pass over the file. */
#define LONG_ROUND (8 << 20)

/* A few compressed bytes can stand for gigabytes. No real recording gets near this ratio. */
#define WILD_ROUND (32 << 20)
#define WILD_RATIO 256

static u64 oldest_in(struct bytes records, const struct catalog *catalog)
{
	struct source *first = catalog->sources[0];
	const u8 *end = records.data + records.size;
	u64 oldest = ~0ULL, time;

	for (const u8 *at = records.data; at < end; at += record_header_at(at).size) {
		struct source *source =
			catalog->count > 1 ? catalog_identify(catalog, first, at) : first;

		/* What perf makes up itself has time 0, wherever it is. */
		if (source && record_time(&source->attr, at, &time) && time)
			oldest = min_u64(oldest, time);
	}
	return oldest;
}

static void survey(struct horizon *horizon, const struct reader *reader,
		   const struct catalog *catalog)
{
	const struct layout *layout = &reader->layout;
	AUTO(walker_free) struct walker walker;
	AUTO_ERROR struct error *err = NULL; /* the reader will come to the same damage */
	struct input in;
	struct piece piece;
	u64 position = 0;

	input_init(&in, layout_records_fd(layout));
	input_seek(&in, layout->start, layout->end);
	walker_init(&walker, layout, &in);
	while (!(err = walker_next(&walker, &piece)) && piece.kind != PIECE_END) {
		if (piece.kind != PIECE_KERNEL)
			continue;
		position += piece.bytes.size;
		while (horizon->stretches <= position / STRETCH)
			*MEM_PUSH(horizon->oldest, horizon->stretches) = ~0ULL;

		u64 *oldest = &horizon->oldest[position / STRETCH];

		*oldest = min_u64(*oldest, oldest_in(piece.bytes, catalog));
	}
	for (size_t i = horizon->stretches; i > 1; i--)
		horizon->oldest[i - 2] = min_u64(horizon->oldest[i - 2], horizon->oldest[i - 1]);
	horizon->surveyed = true;
}

bool horizon_advance(struct horizon *horizon, const struct reader *reader, enum reader_stop stop,
		     const struct catalog *catalog, u64 newest)
{
	u64 round_size = reader->delivered - horizon->round_start;
	bool wild = round_size > WILD_ROUND + WILD_RATIO * walker_progress(&reader->walker);
	bool round_over = stop != READER_MORE || wild;
	u64 before = horizon->time;

	if (round_over) {
		horizon->time =
			max_u64(before, stop == READER_ROUND ? horizon->round_newest : newest);
		horizon->round_newest = newest;
		horizon->round_start = reader->delivered;
	} else if (round_size > LONG_ROUND && !horizon->surveyed && reader->walker.in.seekable) {
		survey(horizon, reader, catalog);
	}

	size_t stretch = reader->delivered / STRETCH;

	if (stretch < horizon->stretches)
		horizon->time = max_u64(horizon->time, min_u64(horizon->oldest[stretch], newest));
	return round_over || horizon->time > before;
}

void horizon_free(struct horizon *horizon)
{
	free(horizon->oldest);
}
