/* Small files read whole, and directories listed. Errors carry the errno in ->code. */
#pragma once

#include <fcntl.h>

#include "lib/base/error.h"

/*
 * Reads @fd to its end into a NUL-terminated buffer; @size may be null.
 * More than @limit bytes is EFBIG. @name is for messages.
 */
struct error *file_read_fd(int fd, const char *name, size_t limit, char **text, size_t *size);

/* Like file_read_fd(), for @path relative to the directory @dir (or AT_FDCWD). */
struct error *file_read(int dir, const char *path, size_t limit, char **text, size_t *size);

/* The first line of a sysfs or procfs file, or null if it cannot be read. The caller frees it. */
char *file_read_line(const char *format, ...) PRINTF(1, 2);

/* The sorted entries of a directory, without those that start with a dot. */
struct error *file_list(int dir, const char *path, struct strings *names);

/* Like file_list(), but leaves out only "." and "..". */
struct error *file_list_all(const char *path, struct strings *names);

/* Writes all @size bytes. Returns false, with errno set, if that fails. */
bool file_write_all(int fd, const void *data, size_t size);

/* Sets *@fd to a new file that has @contents, and is in no directory. @name shows in procfs. */
struct error *file_in_memory(const char *name, struct bytes contents, int *fd);

/* Whether @name is one path component that stays inside its directory. */
bool file_name_is_plain(const char *name);

/* Where a shell would find the program @name, or null. The caller frees it. */
char *file_find_program(const char *name);
