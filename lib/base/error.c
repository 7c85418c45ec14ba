#include "lib/base/error.h"

#include <errno.h>
#include <string.h>

/* The longest message or hint. Errors quote input, which may be of any size. */
#define TEXT_MAX 2048

static bool is_inside_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* Cuts the middle out of a long @text, since a message's own words are at its two ends. */
static char *shortened(char *text)
{
	size_t length = strlen(text), head = TEXT_MAX / 4, tail = length - TEXT_MAX / 4;

	if (length <= TEXT_MAX)
		return text;
	for (int i = 0; i < 3 && is_inside_character(text[head]); i++)
		head--;
	for (int i = 0; i < 3 && is_inside_character(text[tail]); i++)
		tail++;

	AUTO_FREE char *whole = text;

	return mem_printf("%.*s[... %zu bytes ...]%s", (int)head, whole, tail - head, whole + tail);
}

static struct error *create(enum error_kind kind, char *message)
{
	struct error *err = mem_alloc(sizeof(*err));

	err->kind = kind;
	err->message = shortened(message);
	return err;
}

static void replace(char **text, char *with)
{
	free(*text);
	*text = shortened(with);
}

struct error *error_new(enum error_kind kind, const char *format, ...)
{
	return create(kind, MEM_FORMAT_ARGS(format));
}

struct error *error_errno(enum error_kind kind, int code, const char *format, ...)
{
	struct error *err = create(kind, MEM_FORMAT_ARGS(format));

	err->code = code;
	mem_append(&err->message, ": %s", strerror(code));
	return err;
}

struct error *error_set_errno(struct error *err, int code)
{
	if (err)
		err->code = code;
	return err;
}

struct error *error_kernel_lacks(struct error *err)
{
	if (err)
		err->kernel_lacks = true;
	return error_set_errno(err, ENOENT);
}

struct error *error_context(struct error *err, const char *format, ...)
{
	if (!err)
		return NULL;

	AUTO_FREE char *context = MEM_FORMAT_ARGS(format);

	replace(&err->message, mem_printf("%s: %s", context, err->message));
	return err;
}

struct error *error_hint(struct error *err, const char *format, ...)
{
	if (err)
		replace(&err->hint, MEM_FORMAT_ARGS(format));
	return err;
}

struct error *error_in_key(struct error *err, const char *key)
{
	if (!err)
		return NULL;

	AUTO_FREE char *escaped = mem_array(strlen(key) + 1, 2);

	for (char *out = escaped; *key; key++) {
		if (*key == '~' || *key == '/')
			out = stpcpy(out, *key == '~' ? "~0" : "~1");
		else
			*out++ = *key;
	}
	replace(&err->where, mem_printf("/%s%s", escaped, err->where ? err->where : ""));
	return err;
}

struct error *error_in_index(struct error *err, size_t index)
{
	if (err)
		replace(&err->where, mem_printf("/%zu%s", index, err->where ? err->where : ""));
	return err;
}

struct error *error_field(struct error *err, const char *field)
{
	if (!err)
		return NULL;
	for (size_t i = 0; i < err->fields.count; i++)
		if (!strcmp(err->fields.items[i], field))
			return err;
	strings_add(&err->fields, mem_strdup(field));
	return err;
}

struct error *error_event(struct error *err, const char *event)
{
	if (err && !err->event && event)
		err->event = shortened(mem_strdup(event));
	return err;
}

struct error *error_stage(struct error *err, enum error_stage stage)
{
	if (err && !err->stage)
		err->stage = stage;
	return err;
}

enum error_stage error_stage_of(const struct error *err)
{
	if (err->stage)
		return err->stage;
	switch (err->kind) {
	case ERROR_REQUEST:
		return STAGE_REQUEST;
	case ERROR_DATA:
		return STAGE_INPUT;
	case ERROR_LOSS:
		return STAGE_LOSS;
	case ERROR_CANNOT_RUN:
	case ERROR_NOT_FOUND:
		return STAGE_EXEC;
	default:
		return STAGE_SYSTEM;
	}
}

const char *error_stage_name(enum error_stage stage)
{
	/* clang-format off */
	static const char *const names[STAGE_COUNT] = {
		[STAGE_REQUEST] = "request",
		[STAGE_TRACEFS] = "tracefs",
		[STAGE_OPEN] = "open",
		[STAGE_FILTER] = "filter",
		[STAGE_MMAP] = "mmap",
		[STAGE_SET_OUTPUT] = "set_output",
		[STAGE_ENABLE] = "enable",
		[STAGE_EXEC] = "exec",
		[STAGE_STEP] = "step",
		[STAGE_INPUT] = "input",
		[STAGE_OUTPUT] = "output",
		[STAGE_LOSS] = "loss",
		[STAGE_SYSTEM] = "system",
	};
	/* clang-format on */

	return names[stage];
}

void error_free(struct error *err)
{
	if (!err)
		return;
	strings_free(&err->fields);
	free(err->event);
	free(err->where);
	free(err->message);
	free(err->hint);
	free(err);
}

struct error *warnings_add(struct warnings *list, const char *format, ...)
{
	return warnings_put(list, create(ERROR_NONE, MEM_FORMAT_ARGS(format)));
}

struct error *warnings_put(struct warnings *list, struct error *warning)
{
	warning->kind = ERROR_NONE;
	warning->next = NULL;
	if (list->first)
		list->last->next = warning;
	else
		list->first = warning;
	list->last = warning;
	return warning;
}

struct error *warnings_take(struct warnings *list)
{
	struct error *warning = list->first;

	if (warning)
		list->first = TAKE(warning->next);
	return warning;
}

void warnings_free(struct warnings *list)
{
	while (list->first)
		error_free(warnings_take(list));
}
