#include "lib/trace/argument_names.h"

#include <fcntl.h>

#include "lib/trace/argument_tables.h"
#include "lib/trace/field.h"
#include "lib/trace/notation.h"

/* One word of a table's ->uses, with the table's names parsed. */
struct use {
	const struct argument_table *table;
	struct constants choices, flags;
	char test; /* '=' or '&', or 0 if the table always applies */
	size_t tested;
	u32 operand;
};

struct argument_names {
	const struct arch *arch;
	size_t position;
	struct use *uses;
	size_t count;
};

static void parse_constants(const char *words, struct constants *list)
{
	for (char *end; words && *words; words = end + (*end == ' ')) {
		size_t length = strcspn(words, "=");

		*MEM_PUSH(list->items, list->count) =
			(struct constant){ mem_strndup(words, length),
					   strtoull(words + length + 1, &end, 0) };
	}
}

/* @condition is what follows the position in a word of ->uses. */
static void add_use(struct argument_names *names, const struct argument_table *table,
		    const char *condition)
{
	struct use *use = MEM_PUSH(names->uses, names->count);

	use->table = table;
	parse_constants(table->choices, &use->choices);
	parse_constants(table->flags, &use->flags);
	if (*condition != ',')
		return;
	use->tested = condition[1] - '0';
	use->test = condition[2];
	use->operand = strtoul(condition + 3, NULL, 0);
}

struct argument_names *argument_names_new(const char *call, size_t position,
					  const struct arch *arch)
{
	AUTO_FREE char *word = mem_printf("%s:%zu", call, position);
	struct argument_names names = { arch, position };

	if (position >= SYSCALL_ARGUMENTS || !notation_knows_open_flags(arch))
		return NULL;
	for (const struct argument_table *table = argument_tables; table->uses; table++)
		for (const char *at = table->uses; (at = strstr(at, word)); at++)
			if (at == table->uses || at[-1] == ' ')
				add_use(&names, table, at + strlen(word));
	return names.count ? mem_dup(&names, sizeof(names)) : NULL;
}

void argument_names_free(struct argument_names *names)
{
	if (!names)
		return;
	for (size_t i = 0; i < names->count; i++) {
		constants_free(&names->uses[i].choices);
		constants_free(&names->uses[i].flags);
	}
	free(names->uses);
	free(names);
}

static const char *name_of(const struct constants *list, u32 value)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].value == value)
			return list->items[i].name;
	return NULL;
}

/* The bits that have no name follow the names, in hex. */
static void write_flags(const struct use *use, u64 value, struct buffer *out)
{
	const u32 mask = use->table->choice_mask;
	const char *first = mask ? name_of(&use->choices, value & mask) : NULL;
	const size_t start = buffer_size(out);
	u64 left = first ? value & ~(u64)mask : value;

	buffer_puts(out, (value ? first : first ?: name_of(&use->flags, 0)) ?: "");
	for (size_t i = 0; left && i < use->flags.count; i++) {
		const struct constant *flag = &use->flags.items[i];

		if (!flag->value || (left & flag->value) != flag->value)
			continue;
		buffer_puts(out, buffer_size(out) > start ? "|" : "");
		buffer_puts(out, flag->name);
		left &= ~flag->value;
	}
	if (left) {
		buffer_puts(out, buffer_size(out) > start ? "|" : "");
		notation_hex(left, out);
	}
}

static void write_mode(const struct use *use, u32 mode, struct buffer *out)
{
	const char *type = name_of(&use->choices, mode & use->table->choice_mask);

	if (type)
		buffer_printf(out, "%s|", type);
	buffer_printf(out, "%#03o", type ? mode & ~use->table->choice_mask : mode);
}

static bool applies(const struct use *use, const u64 *values)
{
	u32 tested = values[use->tested];

	return !use->test || (use->test == '=' ? tested == use->operand : tested & use->operand);
}

void argument_names_write(const struct argument_names *names, const u64 *values, struct buffer *out)
{
	const struct use *use = names->uses;
	u64 value = values[names->position];

	while (!applies(use, values))
		if (++use == names->uses + names->count)
			return;

	/* A negative int has been sign-extended. Drop the upper 32 bits, which are not flags. */
	if ((s64)value == (s32)value)
		value = (u32)value;
	if (use->table->form == ARGUMENT_OPEN_FLAGS)
		notation_open_flags(names->arch, value, out);
	else if (use->table->form == ARGUMENT_MODE)
		write_mode(use, (u16)value, out);
	else if (use->flags.count)
		write_flags(use, value, out);
	else if (value == (u32)value)
		buffer_puts(out, name_of(&use->choices, value) ?: "");
}

static void add_all(const struct constants *from, const struct trace_field *field,
		    struct constants *list)
{
	for (size_t i = 0; i < from->count; i++)
		constants_add(list, from->items[i].name,
			      field_extend(from->items[i].value, field->width, field->has_sign));
}

void argument_names_list(const struct argument_names *names, const struct trace_field *field,
			 struct constants *list)
{
	for (const struct use *use = names->uses; use < names->uses + names->count; use++) {
		if (use->table->form == ARGUMENT_OPEN_FLAGS)
			constants_add_open_flags(list, names->arch);
		list->are_bits |= use->flags.count > 0;
		add_all(&use->choices, field, list);
		add_all(&use->flags, field, list);
	}
}

void argument_names_list_all(const struct arch *arch, struct constants *list)
{
	constants_add_open_flags(list, arch);
	for (const struct argument_table *table = argument_tables; table->uses; table++) {
		parse_constants(table->choices, list);
		parse_constants(table->flags, list);
	}

	/* Sign-extend the tables' negative 32-bit values, of which AT_FDCWD is the lowest. */
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].value >= (u32)AT_FDCWD)
			list->items[i].value = (s32)list->items[i].value;
}
