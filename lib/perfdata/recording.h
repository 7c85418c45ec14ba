/*
 * Where a recording keeps its records. There are three forms:
 *
 *	pipe		16 bytes, then records to the end, the header's among them
 *	file		a table of sections: attrs, ids, records, and the features last
 *	directory	such a file named "data", and files of bare records, "data.N"
 */
#pragma once

#include "lib/perfdata/header.h"
#include "lib/perfdata/input.h"

struct recording {
	char *name;	      /* of the main file, for messages */
	int fd;		      /* -1 for stdin */
	int copy_fd;	      /* a copy of a pipe that was not in the pipe form, or -1 */
	u64 start, end;	      /* of the main file's records; the end may be INPUT_NO_LIMIT */
	bool unfinished;      /* the recorder never wrote the data size and the features */
	struct strings parts; /* the paths of the other files */
	u64 total;	      /* bytes of records in all, or 0 if unknown */
	struct error *damage; /* in the header; reported after the records are read */
};

/*
 * Opens @path, or stdin for "-", and reads what @header can know before the records. Leaves @in at
 * the first record. Free @recording and @in even after a failure.
 */
struct error *recording_open(struct recording *recording, const char *path, struct input *in,
			     struct header *header);
void recording_free(struct recording *recording);

/* Where the main file's bytes are read from. */
static inline int recording_records_fd(const struct recording *recording)
{
	if (recording->copy_fd >= 0)
		return recording->copy_fd;
	return recording->fd >= 0 ? recording->fd : STDIN_FILENO;
}
