/*
 * Allocation that does not return null. Every size that input can choose is
 * checked against a limit first, so failure here means that the machine is out
 * of memory, and the program ends with a message and status 3.
 */
#pragma once

#include <stdarg.h>

#include "lib/base/scope.h"
#include "lib/base/types.h"

#define MEM_RESULT __attribute__((returns_nonnull, warn_unused_result))

/*
 * Call first. Makes the C library keep large freed blocks, so that a new batch causes no page
 * faults, and makes jansson allocate through mem_resize().
 */
void mem_keep_freed(void);

/* Ends the program, for a library call that has failed to allocate. */
__attribute__((noreturn)) void mem_exhausted(void);

/* Zeroed memory. */
MEM_RESULT void *mem_alloc(size_t size);
MEM_RESULT void *mem_array(size_t count, size_t size);

MEM_RESULT void *mem_resize(void *old, size_t size);
MEM_RESULT void *mem_dup(const void *data, size_t size);
MEM_RESULT char *mem_strdup(const char *text);
MEM_RESULT char *mem_strndup(const char *text, size_t length);
MEM_RESULT char *mem_printf(const char *format, ...) PRINTF(1, 2);
MEM_RESULT char *mem_vprintf(const char *format, va_list args) PRINTF(1, 0);

/* mem_vprintf() of the calling function's variadic arguments, which follow @format. */
#define MEM_FORMAT_ARGS(format) \
	({ \
		va_list args_; \
		va_start(args_, format); \
		char *text_ = mem_vprintf(format, args_); \
		va_end(args_); \
		text_; \
	})

/* Extends the string *@text, which may be null. */
void mem_append(char **text, const char *format, ...) PRINTF(2, 3);

/* Makes room for a zeroed element at index @count. @array must be null or from mem_grow(). */
MEM_RESULT void *mem_grow(void *array, size_t count, size_t size);

/* Adds a zeroed element to @array, increments @count, and yields the element's address. */
#define MEM_PUSH(array, count) \
	((array) = mem_grow((array), (count), sizeof(*(array))), &(array)[(count)++])

/* A list that owns its strings. A null entry follows the last string, as in argv. */
struct strings {
	char **items;
	size_t count;
};

/* Takes ownership of @text. */
void strings_add(struct strings *list, char *text);
void strings_sort(struct strings *list);
MEM_RESULT char *strings_join(const struct strings *list, const char *separator);
void strings_free(struct strings *list);

#define AUTO_STRINGS AUTO(strings_free)
