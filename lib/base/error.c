#include "lib/base/error.h"

#include <string.h>

static struct error *create(enum error_kind kind, char *message)
{
	struct error *err = mem_alloc(sizeof(*err));

	err->kind = kind;
	err->message = message;
	return err;
}

static void replace(char **text, char *with)
{
	free(*text);
	*text = with;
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

	AUTO_FREE char *step = mem_array(strlen(key) + 1, 2);

	for (char *out = step; *key; key++) {
		if (*key == '~' || *key == '/')
			out = stpcpy(out, *key == '~' ? "~0" : "~1");
		else
			*out++ = *key;
	}
	replace(&err->where, mem_printf("/%s%s", step, err->where ? err->where : ""));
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
		err->event = mem_strdup(event);
	return err;
}

struct error *error_stage(struct error *err, const char *stage)
{
	if (err && !err->stage)
		err->stage = stage;
	return err;
}

const char *error_stage_name(const struct error *err)
{
	if (err->stage)
		return err->stage;
	switch (err->kind) {
	case ERROR_REQUEST:
		return "request";
	case ERROR_DATA:
		return "input";
	case ERROR_LOSS:
		return "loss";
	case ERROR_CANNOT_RUN:
	case ERROR_NOT_FOUND:
		return "exec";
	default:
		return "system";
	}
}

const char *error_code_name(int code)
{
	const char *name = strerrorname_np(code);

	/* The kernel's internal ENOTSUPP leaks out of some PMU drivers. */
	if (code == 524)
		return "ENOTSUPP";
	return name ? name : "EUNKNOWN";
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
