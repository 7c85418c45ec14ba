#include "lib/request/columns.h"

#include <string.h>

#include "lib/base/number.h"
#include "lib/base/utf8.h"

#define ENTRY_MAX 256

static const struct column *find(const struct columns *columns, const char *key)
{
	for (size_t i = 0; i < columns->count; i++)
		if (!strcmp(columns->items[i].key, key) || !strcmp(columns->items[i].hex_key, key))
			return &columns->items[i];
	return NULL;
}

static struct error *taken(const char *key, const char *path)
{
	return error_hint(error_new(ERROR_REQUEST, "the key \"%s\" is taken", key),
			  "give the field another, as in my_%s=%s", key, path);
}

static struct error *add(struct columns *columns, const char *entry)
{
	AUTO_FREE char *copy = mem_strdup(entry);
	char *rest = copy, *key = text_trim(strsep(&rest, "="));
	const char *path = rest ? text_trim(rest) : key;
	AUTO_FREE char *hex_key = mem_printf("%s_hex", key);

	if (strlen(entry) > ENTRY_MAX || !utf8_is_valid(bytes_of(entry)))
		return error_new(ERROR_REQUEST, "a field's name must be UTF-8, of at most %d bytes",
				 ENTRY_MAX);
	if (!*key || !*path || strpbrk(path, " ="))
		return error_hint(error_new(ERROR_REQUEST, "\"%s\" is not a field's name", entry),
				  "write names with commas between, as in time,pid,len=raw.count");
	if (find(columns, key) || find(columns, hex_key) || !strcmp(key, "tags") ||
	    !strcmp(key, "variant"))
		return taken(key, path);
	*MEM_PUSH(columns->items, columns->count) =
		(struct column){ mem_strdup(key), mem_strdup(path), TAKE(hex_key) };
	return NULL;
}

struct error *columns_parse(struct columns *columns, const struct strings *entries)
{
	struct error *err = NULL;

	if (entries->count > COLUMNS_MAX)
		return error_new(ERROR_REQUEST, "there are %zu fields, and the limit is %d",
				 entries->count, COLUMNS_MAX);
	for (size_t i = 0; !err && i < entries->count; i++)
		err = add(columns, entries->items[i]);
	return err;
}

void columns_free(struct columns *columns)
{
	for (size_t i = 0; i < columns->count; i++) {
		free(columns->items[i].key);
		free(columns->items[i].path);
		free(columns->items[i].hex_key);
	}
	free(columns->items);
	*columns = (struct columns){ 0 };
}

struct error *columns_spare(const struct columns *columns, const char *key)
{
	const struct column *column = find(columns, key);

	return column ? taken(column->key, column->path) : NULL;
}
