#include "lib/base/file.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "lib/base/retry.h"

#define LINE_LIMIT (1 << 20)

struct error *file_read_fd(int fd, const char *name, size_t limit, char **text, size_t *size)
{
	size_t used = 0, capacity = 4096;
	AUTO_FREE char *buffer = mem_resize(NULL, capacity + 1);

	for (;;) {
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer + used, capacity - used));

		if (got < 0)
			return error_errno(ERROR_SYSTEM, errno, "cannot read %s", name);
		if (!got)
			break;
		used += got;
		if (used > limit)
			return error_errno(ERROR_SYSTEM, EFBIG, "%s has more than %zu bytes", name,
					   limit);
		if (used == capacity) {
			capacity = min_u64(2 * capacity, limit + 1);
			buffer = mem_resize(buffer, capacity + 1);
		}
	}
	buffer[used] = '\0';
	*text = TAKE(buffer);
	if (size)
		*size = used;
	return NULL;
}

struct error *file_read(int dir, const char *path, size_t limit, char **text, size_t *size)
{
	AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_errno(ERROR_SYSTEM, errno, "cannot open %s", path);
	return file_read_fd(fd, path, limit, text, size);
}

char *file_read_line(const char *format, ...)
{
	char *text = NULL;
	AUTO_FREE char *path = MEM_FORMAT_ARGS(format);

	error_free(file_read(AT_FDCWD, path, LINE_LIMIT, &text, NULL));
	if (text)
		text[strcspn(text, "\n")] = '\0';
	return text;
}

static struct error *list(int dir, const char *path, bool with_hidden, struct strings *names)
{
	int fd = openat(dir, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *stream = fd < 0 ? NULL : fdopendir(fd);

	if (!stream) {
		struct error *err = error_errno(ERROR_SYSTEM, errno, "cannot list %s", path);

		scope_close(&fd);
		return err;
	}
	for (struct dirent *entry; (entry = readdir(stream));)
		if (entry->d_name[0] != '.' ||
		    (with_hidden && strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..")))
			strings_add(names, mem_strdup(entry->d_name));
	closedir(stream);
	strings_sort(names);
	return NULL;
}

struct error *file_list(int dir, const char *path, struct strings *names)
{
	return list(dir, path, false, names);
}

struct error *file_list_all(const char *path, struct strings *names)
{
	return list(AT_FDCWD, path, true, names);
}

bool file_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));

		if (written < 0)
			return false;
		done += written;
	}
	return true;
}

struct error *file_in_memory(const char *name, struct bytes contents, int *fd)
{
	*fd = memfd_create(name, MFD_CLOEXEC);
	if (*fd >= 0 && file_write_all(*fd, contents.data, contents.size))
		return NULL;

	struct error *err = error_errno(ERROR_SYSTEM, errno, "cannot keep the %s in memory", name);

	scope_close(fd);
	return err;
}

bool file_name_is_plain(const char *name)
{
	return *name && *name != '.' && !strchr(name, '/');
}

char *file_find_program(const char *name)
{
	const char *path = getenv("PATH");
	struct stat status;

	if (strchr(name, '/'))
		return access(name, F_OK) ? NULL : mem_strdup(name);
	for (path = path ? path : "/bin:/usr/bin";; path++) {
		int length = strcspn(path, ":");
		AUTO_FREE char *candidate =
			mem_printf("%.*s/%s", length ? length : 1, length ? path : ".", name);

		if (!stat(candidate, &status) && S_ISREG(status.st_mode) &&
		    !access(candidate, X_OK))
			return TAKE(candidate);
		path += length;
		if (!*path)
			return NULL;
	}
}
