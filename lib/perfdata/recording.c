#include "lib/perfdata/recording.h"

#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <sys/stat.h>

#include "lib/base/cursor.h"
#include "lib/base/file.h"

#define EVENT_TYPE_SIZE 72

static struct error *check_magic(struct bytes start)
{
	static const struct {
		const char *magic, *what;
	} refused[] = {
		{ "2ELIFREP", "recorded on a big-endian machine, and that byte order is" },
		{ "ELIFFREP", "recorded on a big-endian machine, and that byte order is" },
		{ "PERFFILE", "written by a perf older than 3.4, whose PERFFILE format is" },
	};

	if (!start.size)
		return error_new(ERROR_DATA, "empty, so not a perf.data file");
	if (start.size >= MAGIC_SIZE && !memcmp(start.data, MAGIC, MAGIC_SIZE))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(refused) && start.size >= MAGIC_SIZE; i++)
		if (!memcmp(start.data, refused[i].magic, MAGIC_SIZE))
			return error_hint(
				error_new(ERROR_DATA, "%s not supported", refused[i].what),
				"perf script can read it");
	if (start.size >= 2 && !memcmp(start.data, "{\"", 2))
		return error_hint(error_new(ERROR_DATA, "JSON, not a perf.data file"),
				  "to keep a capture for further questions, run with -o NAME.data "
				  "and decode that; jq reads JSON lines");
	return error_new(ERROR_DATA, "not a perf.data file");
}

static struct error *damaged(const char *what, u64 offset)
{
	return error_new(ERROR_DATA, "the %s section at byte %llu is damaged", what, offset);
}

/* The caller frees *@data, even after a failure. */
static struct error *load(struct input *in, struct section section, const char *what, u8 **data)
{
	*data = mem_alloc(0);
	if (section.size && (section.offset > in->size || section.size > in->size - section.offset))
		return error_new(ERROR_DATA,
				 "truncated at byte %llu, before the end of the %s section",
				 in->size, what);
	if (section.size > HEADER_MAX_SECTION)
		return header_too_large(what, section.offset);
	input_seek(in, section.offset, section.offset + section.size);

	struct error *err = input_take(in, section.size, data);

	return err || in->offset == in->limit ? err : damaged(what, section.offset);
}

static struct error *read_attrs(struct input *in, const struct file_header *file,
				struct header *header)
{
	u64 id_bytes = 0;
	AUTO_FREE u8 *attrs = NULL;
	struct error *err = load(in, file->attrs, "attr", &attrs);

	if (err)
		return err;
	if (file->attr_size < ATTR_SIZE_MIN + sizeof(struct section) ||
	    file->attrs.size % file->attr_size)
		return damaged("attr", file->attrs.offset);
	if (file->attrs.size / file->attr_size > HEADER_MAX_EVENTS)
		return header_too_many_events();
	for (u64 at = 0; at < file->attrs.size; at += file->attr_size) {
		struct bytes attr = { attrs + at, file->attr_size - sizeof(struct section) };
		AUTO_FREE u8 *ids = NULL;
		struct section section;

		memcpy(&section, attr.data + attr.size, sizeof(section));
		err = load(in, section, "id", &ids);
		if (err)
			return err;

		/* Sections that overlap could add up to far more than the file. */
		id_bytes += section.size;
		if (id_bytes > in->size)
			return damaged("id", section.offset);
		if (id_bytes > HEADER_MAX_SECTION)
			return header_too_large("id", section.offset);
		header_add_event(header, attr, (struct bytes){ ids, section.size });
	}
	return NULL;
}

static struct error *read_event_types(struct input *in, struct section section,
				      struct header *header)
{
	AUTO_FREE u8 *types = NULL;
	struct error *err = load(in, section, "event type", &types);

	for (u64 at = 0; !err && at + EVENT_TYPE_SIZE <= section.size; at += EVENT_TYPE_SIZE)
		header_add_event_type(header, (struct bytes){ types + at, EVENT_TYPE_SIZE });
	return err;
}

static bool has_feature(const struct file_header *file, unsigned int feature)
{
	return file->features[feature / 8] >> feature % 8 & 1;
}

static struct error *read_feature(struct input *in, struct section section, unsigned int feature,
				  struct header *header)
{
	const char *name = header_feature_name(feature);
	AUTO_FREE u8 *data = NULL;

	/* An unused feature is not read, but if it lies past the end, the file was cut short. */
	if (!name && section.size && section.offset + section.size > in->size)
		return load(in, section, "last", &data);
	if (!name)
		return NULL;

	struct error *err = load(in, section, name, &data);

	if (!err && !header_add_feature(header, feature, (struct bytes){ data, section.size }))
		err = damaged(name, section.offset);
	return err;
}

static void note_damage(struct recording *recording, struct error *err)
{
	if (recording->damage)
		error_free(err);
	else
		recording->damage = err;
}

/* After the records comes a section for each feature that is present, and then their contents. */
static void read_features(struct recording *recording, struct input *in,
			  const struct file_header *file, struct header *header)
{
	AUTO_FREE u8 *table = NULL;
	size_t count = 0;

	for (unsigned int feature = 0; feature < FEATURE_BITS; feature++)
		count += has_feature(file, feature);

	struct section where = { recording->end, count * sizeof(struct section) };
	struct error *err = load(in, where, "feature", &table);

	if (err) {
		note_damage(recording, err);
		return;
	}

	/* Backwards, so that the architecture is known before the tracing data. */
	for (unsigned int feature = FEATURE_BITS; feature--;) {
		if (!has_feature(file, feature))
			continue;
		memcpy(&where, table + --count * sizeof(where), sizeof(where));
		note_damage(recording, read_feature(in, where, feature, header));
	}
}

static struct error *find_parts(struct recording *recording)
{
	AUTO_FREE char *path = mem_strdup(recording->name);
	AUTO_STRINGS struct strings names = { 0 };
	const char *directory = dirname(path);
	struct error *err = recording->fd < 0 ? NULL : file_list(AT_FDCWD, directory, &names);
	struct stat st;

	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *part = mem_printf("%s/%s", directory, names.items[i]);

		if (fnmatch("data.?*", names.items[i], 0) ||
		    !fnmatch("data.*[!0-9]*", names.items[i], 0) || stat(part, &st) ||
		    !S_ISREG(st.st_mode))
			continue;
		recording->total += st.st_size;
		strings_add(&recording->parts, TAKE(part));
	}
	if (recording->parts.count)
		return err;
	error_free(err);
	return error_hint(error_new(ERROR_DATA, "only one file of the directory format that "
						"perf record --threads writes"),
			  "name the directory, which has the samples in data.0, data.1 and so on");
}

static struct error *read_file_header(struct input *in, u64 size, struct file_header *file)
{
	AUTO_FREE u8 *data = NULL;

	/* The first versions had no features. */
	if (size < sizeof(*file) && size != offsetof(struct file_header, features))
		return damaged("header", 0);
	size = min_u64(size, sizeof(*file));

	struct error *err = load(in, (struct section){ 0, size }, "header", &data);

	if (err)
		return err;
	memcpy(file, data, size);
	if (file->data.offset < size || file->data.offset > INT64_MAX ||
	    file->data.size > INT64_MAX)
		return damaged("header", 0);
	return NULL;
}

/*
 * Where to start reading a file that was never finished. writer_begin_file() puts the pipe form's
 * header just after the attrs, so that the names and formats survive a killed run.
 */
static u64 start_of_unfinished(struct input *in, const struct file_header *file)
{
	struct section gap = { file->attrs.offset + file->attrs.size, PIPE_HEADER_SIZE };
	AUTO_FREE u8 *data = NULL;
	AUTO_ERROR struct error *err = load(in, gap, "header", &data);

	if (err || gap.offset + gap.size > file->data.offset || memcmp(data, MAGIC, MAGIC_SIZE))
		return file->data.offset;
	return gap.offset + gap.size;
}

static struct error *open_file_form(struct recording *recording, struct input *in, u64 header_size,
				    struct header *header)
{
	struct file_header file = { 0 };
	struct error *err = in->seekable ? NULL : input_copy_to_file(in, &recording->copy_fd);

	if (!err)
		err = read_file_header(in, header_size, &file);
	if (!err)
		err = read_attrs(in, &file, header);
	if (!err && has_feature(&file, FEATURE_DIR_FORMAT))
		err = find_parts(recording);
	if (err)
		return err;
	if (file.data.offset > in->size)
		return error_new(ERROR_DATA, "truncated at byte %llu, before the first record",
				 in->size);
	recording->unfinished = !file.data.size;
	recording->start =
		recording->unfinished ? start_of_unfinished(in, &file) : file.data.offset;
	recording->end = recording->unfinished ? INPUT_NO_LIMIT : file.data.offset + file.data.size;
	recording->total += min_u64(recording->end, in->size) - recording->start;
	note_damage(recording, read_event_types(in, file.event_types, header));
	if (!recording->unfinished)
		read_features(recording, in, &file, header);
	input_seek(in, recording->start, recording->end);
	return NULL;
}

static struct error *open_either_form(struct recording *recording, struct input *in,
				      struct header *header)
{
	struct error *err = NULL;

	while (!err && !in->ended && window_view(&in->window).size < PIPE_HEADER_SIZE)
		err = input_fill(in);

	struct bytes start = window_view(&in->window);

	if (!err)
		err = check_magic(start);
	if (err)
		return err;
	if (start.size < PIPE_HEADER_SIZE)
		return error_new(ERROR_DATA, "truncated at byte %zu, inside the header",
				 start.size);

	u64 header_size = load_u64(start.data + MAGIC_SIZE);

	if (header_size != PIPE_HEADER_SIZE)
		return open_file_form(recording, in, header_size, header);
	input_consume(in, PIPE_HEADER_SIZE);
	recording->start = PIPE_HEADER_SIZE;
	recording->end = INPUT_NO_LIMIT;
	recording->total = in->seekable ? in->size - PIPE_HEADER_SIZE : 0;
	return NULL;
}

struct error *recording_open(struct recording *recording, const char *path, struct input *in,
			     struct header *header)
{
	struct stat st;

	*recording = (struct recording){ .fd = -1, .copy_fd = -1 };
	if (!strcmp(path, "-")) {
		recording->name = mem_strdup("stdin");
	} else {
		bool is_directory = !stat(path, &st) && S_ISDIR(st.st_mode);

		recording->name = mem_printf("%s%s", path, is_directory ? "/data" : "");
		recording->fd = open(recording->name, O_RDONLY | O_CLOEXEC | O_NOCTTY);
		if (recording->fd < 0 && is_directory && errno == ENOENT)
			return error_new(ERROR_DATA, "%s: a directory, not a perf.data file", path);
		if (recording->fd < 0)
			return error_errno(ERROR_DATA, errno, "cannot open %s", recording->name);
	}
	input_init(in, recording_records_fd(recording));
	header->written_at = in->written_at;
	return error_context(open_either_form(recording, in, header), "%s", recording->name);
}

void recording_free(struct recording *recording)
{
	free(recording->name);
	scope_close(&recording->fd);
	scope_close(&recording->copy_fd);
	strings_free(&recording->parts);
	error_free(recording->damage);
}
