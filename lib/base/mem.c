#include "lib/base/mem.h"

#include <jansson.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "lib/base/buffer.h"

void mem_exhausted(void)
{
	fputs("perf2json: out of memory; raise ulimit -v, or lower --buffer\n", stderr);
	_exit(3);
}

static void *checked(void *memory)
{
	if (!memory)
		mem_exhausted();
	return memory;
}

static void *allocate_for_json(size_t size)
{
	return mem_resize(NULL, size);
}

void mem_keep_freed(void)
{
	json_set_alloc_funcs(allocate_for_json, free);
#ifdef M_MMAP_THRESHOLD
	struct rlimit space;

	/* Each further arena reserves 64 MiB of addresses, which ulimit -v counts. */
	if (!getrlimit(RLIMIT_AS, &space) && space.rlim_cur != RLIM_INFINITY)
		mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, 16 << 20);
	mallopt(M_TRIM_THRESHOLD, 32 << 20);
#endif
}

void *mem_alloc(size_t size)
{
	return mem_array(1, size);
}

void *mem_array(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size ? size : 1));
}

void *mem_resize(void *old, size_t size)
{
	return checked(realloc(old, size ? size : 1));
}

void *mem_dup(const void *data, size_t size)
{
	void *copy = mem_resize(NULL, size);

	return size ? memcpy(copy, data, size) : copy;
}

char *mem_strdup(const char *text)
{
	return checked(strdup(text));
}

char *mem_strndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *mem_vprintf(const char *format, va_list args)
{
	char *text;

	return checked(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *mem_printf(const char *format, ...)
{
	return MEM_FORMAT_ARGS(format);
}

void mem_append(char **text, const char *format, ...)
{
	size_t length = *text ? strlen(*text) : 0;
	AUTO_FREE char *more = MEM_FORMAT_ARGS(format);

	*text = mem_resize(*text, length + strlen(more) + 1);
	strcpy(*text + length, more);
}

/* The capacity is not stored: it doubles whenever the count reaches a power of two. */
void *mem_grow(void *array, size_t count, size_t size)
{
	if (!(count & (count - 1)))
		array = checked(reallocarray(array, count ? count * 2 : 1, size));
	memset((char *)array + count * size, 0, size);
	return array;
}

void strings_add(struct strings *list, char *text)
{
	if (!list->items)
		list->items = mem_alloc(sizeof(*list->items));
	list->items[list->count++] = text;
	list->items = mem_grow(list->items, list->count, sizeof(*list->items));
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(struct strings *list)
{
	if (list->count)
		qsort(list->items, list->count, sizeof(*list->items), compare_strings);
}

char *strings_join(const struct strings *list, const char *separator)
{
	struct buffer text = { 0 };

	for (size_t i = 0; i < list->count; i++) {
		buffer_puts(&text, i ? separator : "");
		buffer_puts(&text, list->items[i]);
	}
	return buffer_take_string(&text);
}

void strings_free(struct strings *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct strings){ 0 };
}
