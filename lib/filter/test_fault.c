#include "lib/filter/test_fault.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

#include "lib/base/suggest.h"
#include "lib/filter/glob.h"
#include "lib/filter/meaning.h"
#include "lib/trace/field.h"

/* How many of a field's names a hint lists. */
#define NAMES_SHOWN 4

struct subject {
	const struct filter_test *test;
	const struct trace_format *format;
	struct filter_field field;
	const char *name, *op, *value;
};

/* What other tools call the fields that every event has. */
static const struct {
	const char *typed, *field;
} aliases[] = {
	{ "pid", "common_pid" },	{ "tid", "common_pid" },   { "tgid", "common_pid" },
	{ "common_tid", "common_pid" }, { "common_comm", "comm" }, { "execname", "comm" },
};

static char *suggest_field(const struct subject *s)
{
	const struct trace_format *format = s->format;
	struct suggestion nearest = { .typed = s->name };

	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (!strcasecmp(s->name, aliases[i].typed))
			return mem_printf("write %s, which is that of the running thread; ",
					  aliases[i].field);
	if (!strncmp(format->name, "sys_enter", 9) &&
	    (!strcmp(s->name, "ret") || !strcmp(s->name, "retval")))
		return mem_printf("the result is \"ret\" of %s:sys_exit%s; ", format->system,
				  format->name + 9);
	for (size_t i = 0; i < format->field_count; i++)
		suggest_offer(&nearest, format->fields[i].name);
	suggest_offer(&nearest, "comm");
	if (nearest.best && (strlen(s->name) > 3 || nearest.distance < 2))
		return mem_printf("did you mean \"%s\"? ", nearest.best);
	if (filter_format_is_probe(format))
		return mem_printf("fetch it as an argument, as in '%.32s=%s:s32'; ", s->name,
				  trace_format_field(format, "__probe_ip") ? "$arg1" : "$retval");
	if (!strncmp(format->name, "sys_exit_", 9))
		return mem_printf("the arguments are in syscalls:sys_enter_%s; ", format->name + 9);
	return mem_strdup("");
}

/*
 * The event's name for a message; the caller frees it. A probe is called "this probe", since the
 * user never sees the name of its tracepoint.
 */
static char *event_of(const struct subject *s)
{
	return filter_format_is_probe(s->format)
		       ? mem_strdup("this probe")
		       : mem_printf("%s:%s", s->format->system, s->format->name);
}

static struct error *unknown_field(const struct subject *s)
{
	AUTO_FREE char *fix = suggest_field(s);
	AUTO_FREE char *event = event_of(s);

	mem_append(&fix, "its fields are");
	for (size_t i = 0; i < s->format->field_count; i++)
		mem_append(&fix, " %s,", s->format->fields[i].name);
	return error_hint(FILTER_FAULT("\"%.64s\" is not a field of %s", s->name, event),
			  "%s comm and cpu", fix);
}

static struct error *names_another_field(const struct subject *s)
{
	if (s->test->literal != FILTER_BARE || !trace_format_field(s->format, s->value))
		return NULL;
	return error_hint(FILTER_FAULT("a filter cannot compare one field with another"),
			  "select with jq: select(.sample.raw | .%s %s .%s)", s->name, s->op,
			  s->value);
}

static struct error *unquoted_text(const struct subject *s)
{
	bool is_pointer = s->field.type == FILTER_TEXT_POINTER;
	u64 number;

	if (!strncmp(s->value, "\xe2\x80", 2))
		return error_hint(FILTER_FAULT("the quotes are curly ones"),
				  "write straight ones: \"");
	if (is_pointer && (filter_number_parse(s->value, &number) || !strcmp(s->value, "NULL")))
		return error_hint(FILTER_FAULT("the kernel compares %s as the text that it points "
					       "to, never as an address",
					       s->name),
				  "compare it with text in quotes, or select with jq");
	return names_another_field(s)
		       ?: error_hint(FILTER_FAULT("%s is text, so its value needs quotes", s->name),
				     "write %s%s %s \"%.255s\"", s->name,
				     s->test->ustring ? ".ustring" : "", s->op, s->value);
}

static struct error *bad_text(const struct subject *s)
{
	enum filter_op op = s->test->op;

	if (op != FILTER_EQ && op != FILTER_NE && op != FILTER_GLOB)
		return error_hint(FILTER_FAULT("%s is text, and cannot take %s", s->name, s->op),
				  "use ==, != or ~");
	if (s->test->literal != FILTER_QUOTED)
		return unquoted_text(s);
	if (strlen(s->value) <= FILTER_TEXT_MAX)
		return error_hint(
			FILTER_FAULT("the kernel cannot match a glob with %s",
				     filter_glob_unsupported(s->value + (*s->value == '!'))),
			"list the characters, as in [0-9], and write a \\ outside [...] as \\\\");
	return error_hint(FILTER_FAULT("the text has %zu bytes, and the kernel takes at most %d",
				       strlen(s->value), FILTER_TEXT_MAX),
			  "match a part of it, with ~ and a *");
}

/* An IPv4 address is kept in network order, and the kernel reads those bytes as a number. */
static struct error *address_for_number(const struct subject *s)
{
	AUTO_FREE char *host = mem_strndup(s->value, strcspn(s->value, "/"));
	bool is_network = s->value[strlen(host)];
	u8 bytes[sizeof(struct in6_addr)];

	if (inet_pton(AF_INET, host, bytes) != 1 && inet_pton(AF_INET6, host, bytes) != 1)
		return NULL;

	struct error *err = FILTER_FAULT(
		"a filter knows no IP addresses, and compares %s %s", s->name,
		filter_field_is_word(&s->field) ? "only with a number"
						: "with nothing, as it is no number or text");

	if (s->field.size != 4 || strchr(host, ':') || is_network ||
	    !filter_test_is_equality(s->test))
		return error_hint(err, "pass --names and select with jq, on .sample.names.%s",
				  s->name);
	return error_hint(err, "write %s %s 0x%08x, which has the address's bytes in network order",
			  s->name, s->op, load_u32(bytes));
}

/* The number that a C program has for @word, if it is an errno or a flag of open(). */
static char *spell_as_number(const char *word)
{
	AUTO_CONSTANTS struct constants known = { 0 };
	bool is_negative = *word == '-';

	constants_add_errnos(&known);
	constants_add_open_flags(&known, arch_host());

	const struct constant *found = constants_find(&known, word + is_negative);

	return found ? mem_printf("%s%lld", is_negative ? "-" : "", llabs((s64)found->value))
		     : NULL;
}

static struct error *field_has_no_names(const struct subject *s, const char *word)
{
	enum field_kind kind = s->field.field ? s->field.field->kind : FIELD_NUMBER;
	AUTO_FREE char *number = spell_as_number(word);

	if (kind == FIELD_TEXT)
		return error_hint(FILTER_FAULT("the kernel keeps %s as an array of bytes, which it "
					       "cannot compare with text",
					       s->name),
				  "%s",
				  s->field.field->length_offset
					  ? "select with jq, or fetch its pointer with the type "
					    ":string and match the start with ~"
					  : "fetch it with the type :string");
	if (kind == FIELD_ADDRESS && s->test->literal == FILTER_QUOTED &&
	    filter_format_is_probe(s->format))
		return error_hint(FILTER_FAULT("%s is a number or an address", s->name),
				  "to compare the text that it points to, fetch it with the type "
				  ":string");

	struct error *err = FILTER_FAULT("%s is a number, and its values have no names", s->name);

	if (number)
		return error_hint(err, "write %s for %s", number, word);
	return error_hint(err, "compare it with a number");
}

static struct error *unknown_word(const struct subject *s, const struct constants *names,
				  const char *word)
{
	struct suggestion nearest = { .typed = word + (*word == '-') };
	AUTO_FREE char *some = NULL;

	if (isdigit((u8)*nearest.typed) || *word == '+')
		return error_hint(
			FILTER_FAULT("%.64s is not a number that the kernel can read", word),
			"write a whole number of up to 64 bits: decimal, hex after 0x, or octal "
			"after 0");
	if (!names->count)
		return field_has_no_names(s, word);
	for (size_t i = 0; i < names->count; i++) {
		suggest_offer(&nearest, names->items[i].name);
		if (i < NAMES_SHOWN)
			mem_append(&some, "%s%s", i ? ", " : "", names->items[i].name);
	}

	AUTO_FREE char *event = event_of(s);
	AUTO_FREE char *fix = mem_printf("write a number, or a name such as %s; `perf2json "
					 "describe --text` lists them for %s",
					 some, event);

	return suggest_hint(&nearest,
			    FILTER_FAULT("%s has no value named \"%.64s\"", s->name, word), fix);
}

static struct error *not_a_number(const struct subject *s)
{
	AUTO_CONSTANTS struct constants names = { 0 };
	AUTO_FREE char *unknown = NULL;
	u64 value;

	if (!filter_format_is_probe(s->format) &&
	    (s->test->ustring || (s->field.field && strstr(s->field.field->type, "char") &&
				  s->field.field->kind == FIELD_ADDRESS)))
		return error_hint(
			FILTER_FAULT(
				"the kernel reads text only through a char *, and %s is not one",
				s->name),
			"compare it with a number, or select with jq");
	if (s->field.field)
		filter_field_names(s->format, s->field.field, &names);
	if (filter_words_value(s->value, &names, &value, &unknown) && names.count)
		return error_hint(FILTER_FAULT("the names of %s are values, not flags", s->name),
				  "write %s == %s", s->name, s->value);
	return unknown_word(s, &names, unknown ?: s->value);
}

static struct error *bad_number(const struct subject *s)
{
	const struct trace_field *field = s->field.field;
	struct error *err = names_another_field(s) ?: address_for_number(s);

	if (err)
		return err;
	if (s->test->op == FILTER_GLOB)
		return error_hint(FILTER_FAULT("%s is a number, and ~ is for text", s->name),
				  "use == != < <= > >= or &");
	if (s->field.type == FILTER_CPU_MASK)
		return error_hint(FILTER_FAULT("%s is a set of CPUs", s->name),
				  "write %s & CPUS{LIST}", s->name);
	if ((field && field->kind == FIELD_TEXT) ||
	    (filter_field_is_word(&s->field) && (!field || field->place == FIELD_FIXED)))
		return not_a_number(s);
	return error_hint(
		FILTER_FAULT("the kernel compares only numbers of 1, 2, 4 or 8 bytes, and %s "
			     "is not one",
			     s->name),
		"select with jq instead");
}

static bool has_meaning(const struct filter_test *test, const struct trace_format *format)
{
	AUTO_FILTER_MEANING struct filter_meaning meaning = { 0 };
	struct numbers any_pid = { (int[]){ 1 }, 1 };

	return filter_meaning_find(test, &(struct filter_scope){ format, &any_pid }, &meaning);
}

struct error *filter_explain_test(const struct filter_test *test, const struct trace_format *format)
{
	struct subject s = { test,
			     format,
			     filter_field_find(format, test->field),
			     test->field,
			     filter_op_text(test->op),
			     test->value };

	if (has_meaning(test, format))
		return NULL;
	if (s.field.type == FILTER_NO_FIELD)
		return unknown_field(&s);
	if (test->function)
		return error_hint(
			FILTER_FAULT(".function is for an address in the kernel, with == or !="),
			"write FIELD.function == NAME, on a field that holds one");
	if (s.field.type == FILTER_TEXT || s.field.type == FILTER_TEXT_POINTER)
		return bad_text(&s);
	if (test->literal != FILTER_CPUS)
		return bad_number(&s);
	return error_hint(FILTER_FAULT("a list of CPUs cannot take %s", s.op), "use &, == or !=");
}
