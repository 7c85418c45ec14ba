#include "lib/filter/value.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "lib/base/number.h"
#include "lib/trace/c_type.h"
#include "lib/trace/field.h"
#include "lib/trace/readable.h"

/* The kernel refuses a number whose text, with its NUL, is longer than this. */
#define NUMBER_TEXT_SIZE 24

#define TASK_COMM \
	{ \
		FILTER_TEXT, .size = FILTER_COMM_MAX + 1, .is_comm = true \
	}
#define TASK_INT(type) \
	{ \
		type, .size = 4, .width = 4, .is_signed = true, .has_sign = true \
	}

/* The fields that the kernel gives every event. */
static const struct {
	const char *name;
	struct filter_field field;
} generic_fields[] = {
	{ "common_pid", TASK_INT(FILTER_NUMBER) },
	{ "comm", TASK_COMM },
	{ "COMM", TASK_COMM },
	{ "cpu", TASK_INT(FILTER_THIS_CPU) },
	{ "CPU", TASK_INT(FILTER_THIS_CPU) },
	{ "common_cpu", TASK_INT(FILTER_THIS_CPU) },
	{ "stacktrace", { FILTER_NUMBER } },
	{ "STACKTRACE", { FILTER_NUMBER } },
};

bool filter_format_is_probe(const struct trace_format *format)
{
	return !strncmp(format->system, PROBE_GROUP_PREFIX, strlen(PROBE_GROUP_PREFIX));
}

/*
 * The kernel classifies a field by the spelling of its type, so "unsigned char *" is a number. In a
 * probe's format, the kernel sees every argument but a string as an integer.
 */
static enum filter_type type_of(const struct trace_format *format, const char *type)
{
	if (strstr(type, "char") && strstr(type, "_loc "))
		return FILTER_TEXT;
	if (filter_format_is_probe(format))
		return FILTER_NUMBER;
	if (strstr(type, "char") && strchr(type, '['))
		return FILTER_TEXT;
	if (strstr(type, "__data_loc") && strstr(type, "cpumask_t"))
		return FILTER_CPU_MASK;
	if (!strcmp(type, "char *") || !strcmp(type, "const char *"))
		return FILTER_TEXT_POINTER;
	return FILTER_NUMBER;
}

/* The kernel's tracepoints call a task's name comm, prev_comm, newcomm and so on. */
static bool is_comm(const struct trace_format *format, const struct trace_field *field)
{
	return !filter_format_is_probe(format) && !fnmatch("*comm", field->name, 0) &&
	       (field->place != FIELD_FIXED || field->size == FILTER_COMM_MAX + 1);
}

static struct filter_field from_format(const struct trace_format *format,
				       const struct trace_field *field)
{
	enum filter_type type = type_of(format, field->type);
	bool is_scalar = field_is_scalar(field);

	return (struct filter_field){
		.type = type,
		.field = field,
		.size = field->size,
		.width = is_scalar ? field->width : field->size,
		.is_signed = field->is_signed,
		.has_sign = is_scalar ? field->has_sign : field->is_signed,
		.is_comm = type == FILTER_TEXT && is_comm(format, field),
		.points_to_user =
			type == FILTER_TEXT_POINTER && !strcmp(format->system, "syscalls"),
	};
}

size_t filter_field_room(const struct filter_field *field)
{
	if (field->is_comm)
		return FILTER_COMM_MAX;
	return field->type == FILTER_TEXT && field->field && field->field->place == FIELD_FIXED &&
			       field->size
		       ? field->size
		       : SIZE_MAX;
}

struct filter_field filter_field_find(const struct trace_format *format, const char *name)
{
	const struct trace_field *field = format ? trace_format_field(format, name) : NULL;

	if (field)
		return from_format(format, field);
	for (size_t i = 0; i < ARRAY_SIZE(generic_fields); i++)
		if (!strcmp(name, generic_fields[i].name))
			return generic_fields[i].field;
	return (struct filter_field){ FILTER_NO_FIELD };
}

void filter_field_names(const struct trace_format *format, const struct trace_field *field,
			struct constants *names)
{
	filter_field_names_on(arch_host(), format, field, names);
}

void filter_field_names_on(const struct arch *arch, const struct trace_format *format,
			   const struct trace_field *field, struct constants *names)
{
	struct readable_plan *plan = readable_plan_new(format, arch);

	readable_constants(plan, field, names);
	readable_plan_free(plan);
	if (field->kind == FIELD_BOOLEAN) {
		constants_add(names, "false", 0);
		constants_add(names, "true", 1);
	}
}

bool filter_format_is_usual(const struct trace_format *format)
{
	return strcmp(format->system, "ftrace") || strcmp(format->name, "function");
}

bool filter_number_parse(const char *text, u64 *value)
{
	const char *digits = text + (*text == '-');
	char *end;

	if (!isdigit((u8)*digits) || tolower((u8)digits[1]) == 'b' ||
	    strlen(text) >= NUMBER_TEXT_SIZE)
		return false;
	errno = 0;
	*value = *text == '-' ? (u64)strtoll(text, &end, 0) : strtoull(text, &end, 0);
	return !errno && !*end;
}

bool filter_word_value(const char *word, const struct constants *names, u64 *value)
{
	const struct constant *found = constants_find(names, word);
	size_t length = strlen(word);

	/* --names prints the result -2 as ENOENT, and a C programmer writes -ENOENT. */
	if (!found && *word == '-' && (found = constants_find(names, word + 1))) {
		*value = (s64)found->value < 0 ? found->value : -found->value;
		return true;
	}
	/* A task's state "R+" is the two names "R" and "+". */
	if (!found && length > 1 && word[length - 1] == '+') {
		AUTO_FREE char *stem = mem_strndup(word, length - 1);
		const struct constant *plus = constants_find(names, "+");

		found = plus ? constants_find(names, stem) : NULL;
		*value = found ? found->value | plus->value : 0;
		return found;
	}
	if (found)
		*value = found->value;
	return found || filter_number_parse(word, value);
}

bool filter_words_value(const char *words, const struct constants *names, u64 *value,
			char **unknown)
{
	AUTO_FREE char *copy = mem_strdup(words);

	/* One name may have bars in it, as hrtimer_start's "REL|PINNED" does. */
	if (filter_word_value(words, names, value))
		return true;
	*value = 0;
	for (char *rest = copy; rest;) {
		const char *word = text_trim(strsep(&rest, "|"));
		u64 bits;

		if (!filter_word_value(word, names, &bits)) {
			*unknown = mem_strdup(word);
			return false;
		}
		*value |= bits;
	}
	return true;
}

bool filter_words_are_choices(const char *words, const struct constants *names)
{
	u64 value;

	return names->count && !names->are_bits && strchr(words, '|') &&
	       !filter_word_value(words, names, &value);
}

bool filter_test_names_function(const struct filter_test *test, const struct trace_format *format)
{
	const struct trace_field *field = trace_format_field(format, test->field);
	const char *name = test->value;

	if (test->function || test->ustring || !field || field->kind != FIELD_ADDRESS ||
	    field->size != format->long_size || !filter_test_is_equality(test) ||
	    type_of(format, field->type) != FILTER_NUMBER || test->literal == FILTER_CPUS ||
	    isdigit((u8)*name) || !c_word_length(name) || !strcmp(name, "NULL"))
		return false;

	/* The compiler's copies of a function have names such as "lookup.isra.0". */
	while (*(name += c_word_length(name)) == '.')
		name++;

	struct readable_plan *plan = readable_plan_new(format, arch_host());
	bool is_named = readable_covers(plan, field);

	readable_plan_free(plan);
	return is_named && !*name;
}
