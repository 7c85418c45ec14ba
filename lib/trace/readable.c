#include "lib/trace/readable.h"

#include <fcntl.h>
#include <fnmatch.h>

#include "lib/trace/argument_names.h"
#include "lib/trace/field.h"
#include "lib/trace/notation.h"
#include "lib/trace/print_fmt.h"
#include "lib/trace/string_arg.h"
#include "lib/trace/syscall_names.h"

/* How a field gets its name. If two forms suit a field, the later one in this enum wins. */
enum form {
	FORM_NONE,
	FORM_CHOICE, /* string arguments without a table */
	FORM_TABLE,  /* string arguments with __print_symbolic() or __print_flags() */
	FORM_TEXT,
	FORM_NOTATION,
	FORM_SYMBOL,
	FORM_SYMBOL_OFFSET,
	FORM_ERRNO,
	FORM_SYSCALL,
	FORM_ARGUMENT,	/* of a system call or a signal, by argument_names.h */
	FORM_DIRECTORY, /* an fd that may be AT_FDCWD */
};

/* Conversions with nothing between them, such as the "%s%s" that makes "R+". */
struct sequence {
	const struct conversion *first;
	size_t count;
};

struct naming {
	enum form form;
	struct sequence *sequences; /* several if each table covers some of the field's bits */
	size_t sequence_count;
	struct argument_names *argument;
};

struct readable_plan {
	const struct trace_format *format;
	const struct arch *arch;
	struct print_fmt print;
	struct naming *namings; /* one per field */
	size_t first_argument;	/* the index of the first field that is not common */
	struct strings syscalls, compat_syscalls;
	struct buffer text;	  /* the name that is being written */
	struct buffer names_text; /* the last payload's names, one after another */
	struct bytes *names;	  /* by field */
};

/* Fields that get a name although "print fmt" may show a bare number. The strings are globs. */
static const struct {
	const char *system, *event, *field;
	enum form form;
} known_fields[] = {
	{ "syscalls", "sys_exit_*", "ret", FORM_ERRNO },
	{ "raw_syscalls", "sys_exit", "ret", FORM_ERRNO },
	{ "raw_syscalls", "sys_*", "id", FORM_SYSCALL },
	{ "syscalls", "sys_enter_*", "*dfd", FORM_DIRECTORY },
	{ "syscalls", "sys_enter_*", "*dirfd", FORM_DIRECTORY },
	{ "syscalls", "sys_enter_execveat", "fd", FORM_DIRECTORY },
	{ PROBE_GROUP_PREFIX "*", "*", "*dfd", FORM_DIRECTORY },
	{ PROBE_GROUP_PREFIX "*", "*", "*dirfd", FORM_DIRECTORY },
};

static void offer(struct readable_plan *plan, const struct trace_field *field, enum form form,
		  struct sequence sequence)
{
	struct naming *naming = &plan->namings[field - plan->format->fields];

	if (form > naming->form) {
		free(naming->sequences);
		*naming = (struct naming){ form };
	} else if (form != FORM_TABLE || naming->form != FORM_TABLE) {
		return;
	}
	*MEM_PUSH(naming->sequences, naming->sequence_count) = sequence;
}

static bool is_string_arg(const struct conversion *conversion, struct string_arg_traits *traits)
{
	return !strcmp(conversion->name, "s") && string_arg_examine(conversion->arg, traits);
}

/* Returns how many conversions, from @first on, are string arguments about one field. */
static size_t plan_string_args(struct readable_plan *plan, const struct conversion *first)
{
	const struct conversion *end = plan->print.conversions + plan->print.count, *next = first;
	struct string_arg_traits traits, more;

	if (!is_string_arg(first, &traits))
		return 0;
	while (++next < end && next->adjoins && is_string_arg(next, &more) &&
	       more.subject == traits.subject)
		traits.has_table |= more.has_table;

	struct sequence sequence = { first, next - first };

	/* A single "flags & 4 ? A : B" describes one bit, so it cannot name the whole field. */
	if (traits.has_table || !traits.tests_part || sequence.count > 1)
		offer(plan, traits.subject, traits.has_table ? FORM_TABLE : FORM_CHOICE, sequence);
	return sequence.count;
}

static void plan_plain_field(struct readable_plan *plan, const struct conversion *shown)
{
	const struct trace_field *field = expr_bare(shown->arg)->field;
	struct sequence sequence = { shown, 1 };

	if (!field)
		return;
	if (field->kind == FIELD_ADDRESS) {
		if (conversion_is_symbol(shown))
			offer(plan, field,
			      strchr("sf", shown->name[1]) ? FORM_SYMBOL : FORM_SYMBOL_OFFSET,
			      sequence);
	} else if (notation_knows(shown->name)) {
		offer(plan, field, FORM_NOTATION, sequence);
	} else if (field->kind == FIELD_BYTES && !strcmp(shown->name, "s")) {
		offer(plan, field, FORM_TEXT, sequence);
	}
}

static enum form known_form(const struct trace_format *format, const struct trace_field *field)
{
	/* oldfd and pidfd match the glob "*dfd", but cannot be AT_FDCWD. */
	if (field->kind != FIELD_NUMBER || !strcmp(field->name, "oldfd") ||
	    !strcmp(field->name, "pidfd"))
		return FORM_NONE;
	for (size_t i = 0; i < ARRAY_SIZE(known_fields); i++)
		if (!fnmatch(known_fields[i].field, field->name, 0) &&
		    !fnmatch(known_fields[i].system, format->system, 0) &&
		    !fnmatch(known_fields[i].event, format->name, 0))
			return known_fields[i].form;
	return FORM_NONE;
}

static void plan_known_field(struct readable_plan *plan, const struct trace_field *field)
{
	enum form form = known_form(plan->format, field);

	if (form == FORM_SYSCALL) {
		syscall_names_load(plan->arch, &plan->syscalls);
		syscall_names_load_compat(plan->arch, &plan->compat_syscalls);
	}
	if (form != FORM_SYSCALL || plan->syscalls.count)
		offer(plan, field, form, (struct sequence){ 0 });
}

static void plan_arguments(struct readable_plan *plan)
{
	const struct trace_format *format = plan->format;
	const char *call = format->name;

	if (!strcmp(format->system, "syscalls") && !fnmatch("sys_enter_*", call, 0))
		call += strlen("sys_enter_");
	else if (strcmp(format->system, "signal"))
		return;
	while (plan->first_argument < format->field_count &&
	       format->fields[plan->first_argument].is_common)
		plan->first_argument++;
	for (size_t i = plan->first_argument; i < format->field_count; i++) {
		struct naming *naming = &plan->namings[i];

		if (format->fields[i].kind != FIELD_NUMBER || naming->form > FORM_ARGUMENT)
			continue;
		naming->argument = argument_names_new(call, i - plan->first_argument, plan->arch);
		if (naming->argument)
			naming->form = FORM_ARGUMENT;
	}
}

struct readable_plan *readable_plan_new(const struct trace_format *format, const struct arch *arch)
{
	struct readable_plan *plan = mem_alloc(sizeof(*plan));

	plan->format = format;
	plan->arch = arch;
	plan->namings = mem_array(format->field_count, sizeof(*plan->namings));
	plan->names = mem_array(format->field_count, sizeof(*plan->names));
	buffer_reserve(&plan->text, 1);
	print_fmt_scan(format, &plan->print);

	for (size_t i = 0, taken; i < plan->print.count; i += taken ?: 1) {
		taken = plan_string_args(plan, &plan->print.conversions[i]);
		if (!taken)
			plan_plain_field(plan, &plan->print.conversions[i]);
	}
	for (size_t i = 0; i < format->field_count; i++)
		plan_known_field(plan, &format->fields[i]);
	plan_arguments(plan);
	return plan;
}

void readable_plan_free(struct readable_plan *plan)
{
	if (!plan)
		return;
	for (size_t i = 0; i < plan->format->field_count; i++) {
		free(plan->namings[i].sequences);
		argument_names_free(plan->namings[i].argument);
	}
	free(plan->namings);
	print_fmt_free(&plan->print);
	strings_free(&plan->syscalls);
	strings_free(&plan->compat_syscalls);
	buffer_free(&plan->text);
	buffer_free(&plan->names_text);
	free(plan->names);
	free(plan);
}

bool readable_covers(const struct readable_plan *plan, const struct trace_field *field)
{
	return plan->namings[field - plan->format->fields].form != FORM_NONE;
}

void readable_constants(const struct readable_plan *plan, const struct trace_field *field,
			struct constants *list)
{
	const struct naming *naming = &plan->namings[field - plan->format->fields];

	if (naming->form == FORM_ERRNO)
		constants_add_errnos(list);
	else if (naming->form == FORM_SYSCALL)
		constants_add_indexed(list, &plan->syscalls);
	else if (naming->form == FORM_ARGUMENT)
		argument_names_list(naming->argument, field, list);
	else if (naming->form == FORM_DIRECTORY)
		constants_add(list, "AT_FDCWD",
			      field_extend(AT_FDCWD, field->width, field->has_sign));
	else if (naming->form == FORM_TABLE || naming->form == FORM_CHOICE)
		for (size_t i = 0; i < naming->sequence_count; i++)
			for (size_t j = 0; j < naming->sequences[i].count; j++)
				constants_add_string_arg(list, naming->sequences[i].first[j].arg,
							 field);
}

static void write_string_args(const struct naming *naming, struct bytes payload,
			      struct buffer *text)
{
	for (const struct sequence *sequence = naming->sequences;
	     sequence < naming->sequences + naming->sequence_count; sequence++) {
		if (buffer_size(text) && text->pos[-1] != ' ')
			buffer_puts(text, " ");
		for (size_t i = 0; i < sequence->count; i++) {
			if (!string_arg_write(sequence->first[i].arg, payload, text)) {
				text->pos = text->start;
				return;
			}
		}
	}
}

static void write_symbol(const struct kernel_lookup *kernel, u64 address, bool with_offset,
			 struct buffer *text)
{
	u64 offset = 0;
	const char *name = kernel ? kernel->find(kernel->context, address, &offset) : NULL;

	buffer_puts(text, name ?: "");
	if (name && with_offset) {
		buffer_puts(text, "+");
		notation_hex(offset, text);
	}
}

static void write_argument(const struct readable_plan *plan, const struct naming *naming,
			   struct bytes payload, struct buffer *text)
{
	const struct trace_field *fields = plan->format->fields + plan->first_argument;
	size_t count = min_u64(plan->format->field_count - plan->first_argument, SYSCALL_ARGUMENTS);
	u64 values[SYSCALL_ARGUMENTS] = { 0 };
	struct bytes value;

	for (size_t i = 0; i < count; i++)
		if (field_is_scalar(&fields[i]) && field_locate(&fields[i], payload, &value))
			values[i] = field_load(&fields[i], value.data);
	argument_names_write(naming->argument, values, text);
}

static void write_name(struct readable_plan *plan, size_t index, struct bytes payload,
		       const struct kernel_lookup *kernel, const struct strings *syscalls)
{
	const struct trace_field *field = &plan->format->fields[index];
	const struct naming *naming = &plan->namings[index];
	struct buffer *text = &plan->text;
	struct bytes value;

	if (!field_locate(field, payload, &value) || !value.size)
		return;

	u64 number = field_is_scalar(field) ? field_load(field, value.data) : 0;

	switch (naming->form) {
	case FORM_TEXT:
		buffer_add(text, value.data, bytes_text(value).size);
		break;
	case FORM_NOTATION:
		notation_bytes(naming->sequences->first->name, value, text);
		break;
	case FORM_SYMBOL:
	case FORM_SYMBOL_OFFSET:
		write_symbol(kernel, number, naming->form == FORM_SYMBOL_OFFSET, text);
		break;
	case FORM_ERRNO:
		notation_errno(number, text);
		break;
	case FORM_SYSCALL:
		buffer_puts(text, number < syscalls->count ? syscalls->items[number] : "");
		break;
	case FORM_ARGUMENT:
		write_argument(plan, naming, payload, text);
		break;
	case FORM_DIRECTORY:
		buffer_puts(text, (s32)number == AT_FDCWD ? "AT_FDCWD" : "");
		break;
	default:
		write_string_args(naming, payload, text);
	}
}

/* Empties @text, and returns what was in it, without the spaces at either end. */
static struct bytes take_trimmed(struct buffer *text)
{
	const char *start = text->start, *end = text->pos;

	while (start < end && *start == ' ')
		start++;
	while (start < end && end[-1] == ' ')
		end--;
	text->pos = text->start;
	return (struct bytes){ (const u8 *)start, end - start };
}

static const struct bytes *write_names(struct readable_plan *plan, struct bytes payload,
				       const struct kernel_lookup *kernel,
				       const struct strings *syscalls)
{
	const size_t count = plan->format->field_count;

	buffer_clear(&plan->names_text);
	for (size_t i = 0; i < count; i++) {
		if (plan->namings[i].form == FORM_NONE)
			continue;
		write_name(plan, i, payload, kernel, syscalls);
		plan->names[i] = take_trimmed(&plan->text);
		buffer_add(&plan->names_text, plan->names[i].data, plan->names[i].size);
	}

	/* Point into names_text only now, since the buffer may have moved as it grew. */
	for (size_t i = 0, at = 0; i < count; at += plan->names[i++].size)
		if (plan->names[i].size)
			plan->names[i].data = (const u8 *)plan->names_text.start + at;
	return plan->names;
}

const struct bytes *readable_names(struct readable_plan *plan, struct bytes payload,
				   const struct kernel_lookup *kernel)
{
	return write_names(plan, payload, kernel, &plan->syscalls);
}

const struct bytes *readable_names_compat(struct readable_plan *plan, struct bytes payload,
					  const struct kernel_lookup *kernel)
{
	return write_names(plan, payload, kernel, &plan->compat_syscalls);
}
