/*
 * A walk over the records of one file or pipe, in the order they were written. It unpacks what is
 * compressed and skips AUX data unless asked to keep it. It returns only whole records, and fails
 * at the first damaged or truncated one, with the byte offset in the error.
 */
#pragma once

#include <zstd.h>

#include "lib/perfdata/container.h"
#include "lib/perfdata/input.h"

enum chunk_kind {
	CHUNK_KERNEL,	   /* kernel records */
	CHUNK_BOOKKEEPING, /* one of perf's own records; for tracing data, just the data */
	CHUNK_AUX,	   /* the bytes that follow an AUXTRACE record, under ->keeps_aux */
	CHUNK_PAUSE,	   /* a pipe is empty for now; see input_wait() */
	CHUNK_END,
};

struct chunk {
	enum chunk_kind kind;
	u32 type;	       /* of a bookkeeping record */
	struct bytes bytes;    /* valid until the next call */
	struct shared *shared; /* holds kernel records; its users may keep them for longer */
	u64 offset;	       /* in the file; for what was compressed, of the record around it */
	struct auxtrace aux;   /* of a CHUNK_AUX */
};

struct walker {
	struct input in;
	const char *name; /* of the file, for messages */
	u64 kernel_types; /* a bit for each type so far */
	u64 aux_bytes;	  /* of AUX data so far */
	bool keeps_aux;

	/* Private. */
	bool unfinished;
	u8 *attachment;
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed; /* lies in the input's window */
	bool unpacking;	      /* zstd may have more to give */
	u64 packed_offset;
	struct window unpacked;
};

/* Takes over @in, which is at the first record. The end of an @unfinished file is an error. */
void walker_init(struct walker *walker, const char *name, struct input *in, bool unfinished);
void walker_free(struct walker *walker);

struct error *walker_next(struct walker *walker, struct chunk *chunk);
