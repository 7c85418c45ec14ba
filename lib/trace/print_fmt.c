#include "lib/trace/print_fmt.h"

#include <string.h>

#include "lib/trace/c_type.h"

/* As in the kernel's printf, the letters and digits after %p are part of the conversion's name. */
static size_t name_length(const char *name)
{
	if (*name != 'p')
		return !!*name;
	return min_u64(c_word_length(name), strchrnul(name, '_') - name);
}

void print_fmt_scan(const struct trace_format *format, struct print_fmt *out)
{
	struct expr *list = expr_parse(format->print_fmt, format);
	const char *pos = list->args[0]->kind == EXPR_STRING ? list->args[0]->text : "";
	size_t next = 1;

	*out = (struct print_fmt){ .list = list };
	for (const char *percent; (percent = strchr(pos, '%'));) {
		const char *name = percent + 1 + strspn(percent + 1, "-+ #0123456789.*hlLzZjt");
		struct conversion found = { .adjoins = out->count && percent == pos };
		size_t length = name_length(name);

		pos = name + length;
		if (*name == '%')
			continue;
		for (; percent < name; percent++)
			if (*percent == '*' && next < list->count)
				found.width = list->args[next++];
		if (next == list->count)
			break;
		memcpy(found.name, name, min_u64(length, sizeof(found.name) - 1));
		found.arg = list->args[next++];
		*MEM_PUSH(out->conversions, out->count) = found;
	}
}

void print_fmt_free(struct print_fmt *print)
{
	expr_free(print->list);
	free(print->conversions);
}

bool conversion_is_symbol(const struct conversion *conversion)
{
	const char *name = conversion->name;

	return name[0] == 'p' && name[1] && strchr("SsFfB", name[1]) && name[2] != 'w';
}

bool conversion_is_pointer(const struct conversion *conversion)
{
	const char *name = conversion->name;

	return conversion_is_symbol(conversion) ||
	       (name[0] == 'p' && (!name[1] || name[1] == 'K' || name[1] == 'x'));
}
