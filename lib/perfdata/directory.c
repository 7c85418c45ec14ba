#include "lib/perfdata/directory.h"

#include <errno.h>
#include <fcntl.h>

#include "lib/perfdata/survey.h"

struct directory_file {
	const char *path;
	int fd; /* -1 before the file's first turn, and after its end */
	bool ended;
	struct walker walker;
	struct survey survey;
	u64 delivered; /* bytes of kernel records */
	u64 oldest;    /* of the records that are still to come */
};

static void note_damage(struct directory *directory, struct error *err)
{
	if (directory->damage)
		error_free(err);
	else
		directory->damage = err;
}

static int open_file(struct directory *directory, struct directory_file *file)
{
	int fd = open(file->path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		return fd;

	struct error *err = error_errno(ERROR_DATA, errno, "cannot open %s", file->path);

	if (err->code == EMFILE)
		error_hint(err, "raise ulimit -n above %zu, or pass --unordered",
			   directory->count + 8);
	note_damage(directory, err);
	file->ended = true;
	return -1;
}

static void close_file(struct directory_file *file)
{
	if (file->fd >= 0)
		walker_free(&file->walker);
	scope_close(&file->fd);
	survey_free(&file->survey);
	file->ended = true;
}

void directory_open(struct directory *directory, const struct strings *paths,
		    const struct catalog *catalog)
{
	*directory = (struct directory){ .count = paths->count };
	directory->files = mem_array(paths->count, sizeof(*directory->files));
	for (size_t i = 0; i < paths->count; i++) {
		struct directory_file *file = &directory->files[i];

		*file = (struct directory_file){ .path = paths->items[i], .fd = -1 };

		AUTO_CLOSE int fd = catalog ? open_file(directory, file) : -1;

		if (fd >= 0)
			survey_take(&file->survey, fd, 0, INPUT_NO_LIMIT, catalog);
		file->oldest = survey_oldest_after(&file->survey, 0);
	}
}

static struct directory_file *furthest_behind(const struct directory *directory)
{
	struct directory_file *found = NULL;

	for (size_t i = 0; i < directory->count; i++) {
		struct directory_file *file = &directory->files[i];

		if (!file->ended && (!found || file->oldest < found->oldest))
			found = file;
	}
	return found;
}

/* Returns null, having closed @file, at its end or its damage. */
static struct batch *read_file(struct directory *directory, struct directory_file *file)
{
	struct chunk chunk;
	struct error *err;
	struct input in;

	if (file->fd < 0) {
		file->fd = open_file(directory, file);
		if (file->fd < 0)
			return NULL;
		input_init(&in, file->fd);
		walker_init(&file->walker, file->path, &in, false);
	}
	directory->progress -= file->walker.in.offset;
	do {
		err = walker_next(&file->walker, &chunk);
	} while (!err && chunk.kind != CHUNK_KERNEL && chunk.kind != CHUNK_END);
	directory->progress += file->walker.in.offset;
	directory->kernel_types |= file->walker.kernel_types;
	if (err || chunk.kind == CHUNK_END) {
		note_damage(directory, err);
		close_file(file);
		return NULL;
	}

	struct batch *batch = batch_in_place(chunk.shared, chunk.bytes);

	file->delivered += batch->size;
	file->oldest = survey_oldest_after(&file->survey, file->delivered);
	return batch;
}

struct batch *directory_next(struct directory *directory)
{
	struct directory_file *file;
	struct batch *batch = NULL;

	while (!batch && (file = furthest_behind(directory)))
		batch = read_file(directory, file);
	if (!batch)
		return NULL;

	u64 time = furthest_behind(directory)->oldest;

	directory->held = time != directory->time ? 0 : directory->held + batch->size;
	directory->time =
		survey_is_implausible(directory->held, directory->progress) ? SURVEY_NO_TIME : time;
	return batch;
}

void directory_close(struct directory *directory)
{
	for (size_t i = 0; i < directory->count; i++)
		close_file(&directory->files[i]);
	free(directory->files);
	error_free(directory->damage);
}
