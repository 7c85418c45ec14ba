/*
 * A walk over the records of a recording, in the order they were written. It
 * unpacks what is compressed, steps over AUX data and goes from file to file of
 * a directory. Whatever it hands out is whole; it fails at the first thing that
 * is not, and says at which byte.
 */
#pragma once

#include <zstd.h>

#include "lib/perfdata/layout.h"

/* The types of perf's own records. No kernel writes one this high. */
enum {
	BOOKKEEPING_FIRST = 64,
	BOOKKEEPING_ATTR = 64,
	BOOKKEEPING_EVENT_TYPE = 65,
	BOOKKEEPING_TRACING_DATA = 66,
	BOOKKEEPING_BUILD_ID = 67,
	BOOKKEEPING_FINISHED_ROUND = 68,
	BOOKKEEPING_AUXTRACE = 71,
	BOOKKEEPING_EVENT_UPDATE = 78,
	BOOKKEEPING_FEATURE = 80,
	BOOKKEEPING_COMPRESSED = 81,
	BOOKKEEPING_COMPRESSED2 = 83,
	BOOKKEEPING_LAST_KNOWN = 86,
	BOOKKEEPING_LAST_PLAUSIBLE = 0xffff, /* Android's simpleperf starts at 0x8000 */
};

#define PIECE_MAX (64 << 10)

enum piece_kind {
	PIECE_KERNEL,	   /* kernel records, up to PIECE_MAX bytes of them */
	PIECE_BOOKKEEPING, /* one of perf's own; of tracing data, only what follows the record */
	PIECE_PAUSE,	   /* a pipe is dry; see input_wait() */
	PIECE_END,
};

struct piece {
	enum piece_kind kind;
	u32 type;	    /* of a bookkeeping record */
	struct bytes bytes; /* valid until the next call */
	u64 offset;	    /* in the file; for what was compressed, of the record around it */
};

struct walker {
	const struct layout *layout;
	struct input in;
	const char *name; /* of the file that is being read */
	u64 kernel_types; /* a bit for each type so far */

	/* Private. */
	size_t next_part;
	int part_fd;
	u64 done; /* bytes in earlier files, less where this one's records start */
	u8 *tracing_data;
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed; /* lies in the input's window */
	bool unpacking;	      /* zstd may have more to give */
	u64 packed_offset;
	struct window unpacked;
};

/* Takes over @in, which is at the first record of @layout. */
void walker_init(struct walker *walker, const struct layout *layout, struct input *in);
void walker_free(struct walker *walker);

struct error *walker_next(struct walker *walker, struct piece *piece);

/* How much of the layout's ->total is behind. */
static inline u64 walker_progress(const struct walker *walker)
{
	return walker->done + walker->in.offset;
}
