#include "lib/replay/spill.h"

#include <errno.h>
#include <fcntl.h>

struct spilled_batch {
	u64 oldest;
	u64 offset;
	size_t size;
};

/* Returns false with errno on failure. */
static bool append(struct spill *spill, const struct batch *batch)
{
	if (!spill->is_open) {
		spill->fd = input_temporary_file();
		if (spill->fd < 0)
			return false;
		spill->is_open = true;
	}
	for (size_t done = 0; done < batch->size;) {
		ssize_t written = pwrite(spill->fd, batch->data + done, batch->size - done,
					 spill->size + done);

		if (written < 0)
			return false;
		done += written;
	}
	return true;
}

bool spill_put(struct spill *spill, struct batch *batch, const struct catalog *catalog,
	       struct warnings *warnings)
{
	struct time_span span = survey_span((struct bytes){ batch->data, batch->size }, catalog);

	if (spill->has_failed || span.oldest == SURVEY_NO_TIME)
		return false;
	if (!append(spill, batch)) {
		struct error *warning = error_errno(
			ERROR_NONE, errno,
			"records wait for their turn in memory, since %s cannot take them",
			input_temporary_directory());

		error_hint(warnings_put(warnings, warning),
			   "set TMPDIR to a directory with room, or pass --unordered");
		spill->has_failed = true;
		return false;
	}
	*MEM_PUSH(spill->batches, spill->count) =
		(struct spilled_batch){ span.oldest, spill->size, batch->size };
	spill->size += batch->size;
	spill->newest = max_u64(spill->newest, span.newest);
	spill->is_sorted = false;
	batch_free(batch);
	return true;
}

/* The oldest goes last, where it is taken from. Batches that tie keep their order of arrival. */
static int newest_first(const void *left, const void *right)
{
	const struct spilled_batch *a = left, *b = right;

	if (a->oldest != b->oldest)
		return a->oldest > b->oldest ? -1 : 1;
	return a->offset > b->offset ? -1 : a->offset < b->offset;
}

u64 spill_oldest(struct spill *spill)
{
	if (!spill->count)
		return SURVEY_NO_TIME;
	if (!spill->is_sorted)
		qsort(spill->batches, spill->count, sizeof(*spill->batches), newest_first);
	spill->is_sorted = true;
	return spill->batches[spill->count - 1].oldest;
}

struct error *spill_take(struct spill *spill, struct batch **batch)
{
	spill_oldest(spill);

	struct spilled_batch entry = spill->batches[--spill->count];
	AUTO_FREE struct batch *taken = batch_new(NULL, entry.size);
	ssize_t got = pread(spill->fd, taken->data, entry.size, entry.offset);

	if (got != (ssize_t)entry.size)
		return error_errno(ERROR_DATA, got < 0 ? errno : EIO,
				   "cannot read back the records that were kept in %s",
				   input_temporary_directory());

	/* A pipe may run for days, so the space is given back wherever the file system allows. */
	fallocate(spill->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, entry.offset, entry.size);
	if (!spill->count)
		spill->size = 0;
	*batch = TAKE(taken);
	return NULL;
}

void spill_free(struct spill *spill)
{
	if (spill->is_open)
		close(spill->fd);
	free(spill->batches);
}
