#include "lib/perfdata/rounds.h"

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

static void survey(struct rounds *rounds, const struct reader *reader,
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
		while (rounds->stretches <= position / STRETCH)
			*MEM_PUSH(rounds->oldest, rounds->stretches) = ~0ULL;

		u64 *oldest = &rounds->oldest[position / STRETCH];

		*oldest = min_u64(*oldest, oldest_in(piece.bytes, catalog));
	}
	for (size_t i = rounds->stretches; i > 1; i--)
		rounds->oldest[i - 2] = min_u64(rounds->oldest[i - 2], rounds->oldest[i - 1]);
	rounds->surveyed = true;
}

bool rounds_advance(struct rounds *rounds, const struct reader *reader, enum reader_stop stop,
		    const struct catalog *catalog, u64 newest)
{
	u64 round_size = reader->delivered - rounds->round_start;
	bool wild = round_size > WILD_ROUND + WILD_RATIO * walker_progress(&reader->walker);
	bool round_over = stop != READER_MORE || wild;
	u64 before = rounds->time;

	if (round_over) {
		rounds->time =
			max_u64(before, stop == READER_ROUND ? rounds->round_newest : newest);
		rounds->round_newest = newest;
		rounds->round_start = reader->delivered;
	} else if (round_size > LONG_ROUND && !rounds->surveyed && reader->walker.in.seekable) {
		survey(rounds, reader, catalog);
	}

	size_t stretch = reader->delivered / STRETCH;

	if (stretch < rounds->stretches)
		rounds->time = max_u64(rounds->time, min_u64(rounds->oldest[stretch], newest));
	return round_over || rounds->time > before;
}

void rounds_free(struct rounds *rounds)
{
	free(rounds->oldest);
}
