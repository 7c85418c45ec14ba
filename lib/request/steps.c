/* The keys of each step, and the schema that they make. */
#include "lib/request/steps.h"

#include <limits.h>

#include "lib/abi/names.h"
#include "lib/base/number.h"
#include "lib/json/schema.h"
#include "lib/request/key_values.h"

#define AT(member) offsetof(struct step, member)

static u64 *give(void *field)
{
	struct step_number *number = field;

	number->given = true;
	return &number->value;
}

static struct error *parse_int(const json_t *json, void *field)
{
	return number_from_json_signed(json, INT_MIN, INT_MAX, (s64 *)give(field));
}

/* A negative number stands for its two's complement, as it would in C. */
static struct error *parse_word(const json_t *json, void *field)
{
	const char *text = json_string_value(json);

	if (text ? *text == '-' : json_number_value(json) < 0)
		return number_from_json_signed(json, LLONG_MIN, 0, (s64 *)give(field));
	return number_from_json(json, give(field));
}

static struct error *parse_up_to(const json_t *json, s64 max, void *field)
{
	return number_from_json_signed(json, 0, max, (s64 *)give(field));
}

static struct error *parse_request(const json_t *json, void *field)
{
	return parse_up_to(json, UINT_MAX, field);
}

static struct error *parse_read_size(const json_t *json, void *field)
{
	return parse_up_to(json, STEP_READ_MAX, field);
}

/* Over 2^40 pages could overflow the length that mmap() is given. */
static struct error *parse_pages(const json_t *json, void *field)
{
	return parse_up_to(json, BIT(40), field);
}

static struct error *parse_time(const json_t *json, void *field)
{
	return key_delay(json, give(field));
}

static struct error *parse_string(const json_t *json, void *field)
{
	if (!json_is_string(json) || json_string_length(json))
		return key_text(json, field);
	*(const char **)field = "";
	return NULL;
}

static struct error *parse_object(const json_t *json, void *field)
{
	return json_is_object(json) ? key_any(json, field) : json_expected(json, "an object");
}

static struct error *parse_tail(const json_t *json, void *field)
{
	const char *text = json_string_value(json);
	size_t length = json_string_length(json);

	if (!text || length % 2 || strspn(text, "0123456789abcdefABCDEF") != length)
		return error_hint(json_expected(json, "pairs of hex digits"),
				  "write the bytes in order, such as \"0100\"");
	if (length / 2 > STEP_TAIL_MAX)
		return error_hint(error_new(ERROR_REQUEST,
					    "the tail has %zu bytes, and the limit is %d",
					    length / 2, STEP_TAIL_MAX),
				  "the kernel reads at most a page of attr");
	*(const char **)field = text;
	return NULL;
}

static struct error *add_open_flags(const json_t *json, u64 *flags)
{
	static const struct name items[] = { { "PERF_FLAG_FD_NO_GROUP", PERF_FLAG_FD_NO_GROUP },
					     { "PERF_FLAG_FD_OUTPUT", PERF_FLAG_FD_OUTPUT },
					     { "PERF_FLAG_PID_CGROUP", PERF_FLAG_PID_CGROUP },
					     { "PERF_FLAG_FD_CLOEXEC", PERF_FLAG_FD_CLOEXEC } };
	static const struct names names = { "PERF_FLAG_", items, ARRAY_SIZE(items) };
	AUTO_FREE char *words = json_is_string(json) ? mem_strdup(json_string_value(json)) : NULL;
	u64 bits = 0;
	struct error *err = words ? NULL : number_from_json(json, &bits);

	*flags |= bits;
	for (char *rest = words; rest; *flags |= bits) {
		struct suggestion nearest = { .typed = text_trim(strsep(&rest, "|,")) };

		if (number_parse(nearest.typed, &bits) || names_value(&names, nearest.typed, &bits))
			continue;
		names_offer(&names, &nearest);
		return suggest_hint(
			&nearest,
			error_new(ERROR_REQUEST, "no flag is named \"%s\"", nearest.typed),
			"it takes a number or FD_NO_GROUP, FD_OUTPUT, PID_CGROUP, FD_CLOEXEC");
	}
	return err;
}

static struct error *parse_open_flags(const json_t *json, void *field)
{
	u64 *flags = give(field);
	struct error *err = json_is_array(json) ? NULL : add_open_flags(json, flags);

	for (size_t i = 0; !err && i < json_array_size(json); i++)
		err = error_in_index(add_open_flags(json_array_get(json, i), flags), i);
	return err;
}

/* The number of a name such as RTMIN+2 or IO, or 0. */
static s64 signal_named(const char *name)
{
	bool from_top = !strncasecmp(name, "RTMAX", 5);
	u64 offset = 0;

	if (!strcasecmp(name, "IO") || !strcasecmp(name, "POLL"))
		return SIGIO;
	if (!from_top && strncasecmp(name, "RTMIN", 5))
		return 0;
	if (name[5] && (name[5] != (from_top ? '-' : '+') || !number_parse(name + 6, &offset) ||
			offset > (u64)(SIGRTMAX - SIGRTMIN)))
		return 0;
	return from_top ? SIGRTMAX - (s64)offset : SIGRTMIN + (s64)offset;
}

static struct error *parse_signal(const json_t *json, void *field)
{
	const char *name = json_string_value(json);
	s64 number = name ? signal_named(name + (strncasecmp(name, "SIG", 3) ? 0 : 3))
			  : json_integer_value(json);

	*give(field) = number;
	if (number == SIGIO || (number >= SIGRTMIN && number <= SIGRTMAX))
		return NULL;
	return error_hint(error_new(ERROR_REQUEST, "the signal must be a real-time one, or SIGIO"),
			  "write \"SIGRTMIN\", up to \"SIGRTMIN+%d\"; for SIGTRAP, set sigtrap in "
			  "the attr",
			  SIGRTMAX - SIGRTMIN);
}

#define NUMBER "'type': ['integer', 'string']"
#define TEXT "'type': 'string', 'minLength': 1"
#define TIME(member) parse_time, AT(member), SCHEMA_REF("quantity")

/* clang-format off */
const struct key step_common_keys[] = {
	{ "expect", parse_object, AT(expect), "'type': 'object'",
	  "What the record of the step's line must match." },
	{ "that", key_text, AT(that), TEXT, "What is expected, in words." },
	{ "todo", key_any, AT(todo), "'type': ['string', 'object']",
	  "In a check: why the expectation is known to be missed." },
	{ NULL }
};

const struct key step_event_keys[] = {
	{ "event", key_text, AT(event_name), TEXT,
	  "An event's name; it may be left out where there is one event." },
	{ NULL }
};

static const struct key no_keys[] = { { NULL } };

static const struct key open_keys[] = {
	{ "pid", parse_int, AT(pid), NUMBER, "The pid argument; 0 is the runner." },
	{ "cpu", parse_int, AT(cpu), NUMBER, "The cpu argument." },
	{ "group_fd", key_any, AT(other_json), NUMBER,
	  "The group_fd argument: a number, or an event." },
	{ "flags", parse_open_flags, AT(flags), "'type': ['integer', 'string', 'array']",
	  "The flags argument, in place of FD_CLOEXEC." },
	{ "tail", parse_tail, AT(text), "'type': 'string', 'pattern': '^([0-9a-fA-F]{2})*$'",
	  "Hex bytes after the attr. They add to its size, unless that is written." },
	{ NULL }
};

static const struct key close_keys[] = {
	{ "munmap", KEY_BIT(AT(munmap)), "If false, the event's mappings stay." },
	{ NULL }
};

static const struct key switch_keys[] = {
	{ "group", KEY_BIT(AT(group)), "Pass PERF_IOC_FLAG_GROUP." },
	{ NULL }
};

static const struct key refresh_keys[] = {
	{ "value", parse_word, AT(value), NUMBER, "How many overflows to allow." },
	{ NULL }
};

static const struct key period_keys[] = {
	{ "value", parse_word, AT(value), NUMBER, "The new period, or frequency." },
	{ NULL }
};

static const struct key filter_keys[] = {
	{ "value", parse_string, AT(text), "'type': 'string'", "The filter." },
	{ NULL }
};

static const struct key output_keys[] = {
	{ "to", key_any, AT(other_json), "'type': ['string', 'null', 'integer']",
	  "The event whose ring is to take the records; null detaches, and a number is an fd." },
	{ NULL }
};

static const struct key modify_keys[] = {
	{ "attr", parse_object, AT(attr_json), SCHEMA_REF("attr"),
	  "Fields to lay over the attr as last opened, modified or given a period." },
	{ NULL }
};

static const struct key ioctl_keys[] = {
	{ "request", parse_request, AT(request), NUMBER, "The request's number." },
	{ "value", parse_word, AT(value), NUMBER,
	  "The argument. A request that is unknown or takes a pointer gets a zeroed page that "
	  "starts with it." },
	{ NULL }
};

static const struct key read_keys[] = {
	{ "size", parse_read_size, AT(value), NUMBER, "Bytes to ask for; enough by default." },
	{ NULL }
};

static const struct key mmap_keys[] = {
	{ "pages", parse_pages, AT(value), NUMBER, "Data pages, unchecked; the run's by default." },
	{ "writable", KEY_BIT(AT(writable)),
	  "If false, the kernel overwrites old records. True unless write_backward is set." },
	{ NULL }
};

static const struct key poll_keys[] = {
	{ "timeout", TIME(value), "How long to wait; 0 by default." },
	{ NULL }
};

static const struct key drain_keys[] = {
	{ "event", key_text, AT(event_name), TEXT, "Drain only this event's rings." },
	{ NULL }
};

static const struct key prctl_keys[] = {
	{ "value", KEY_CHOICE(AT(choice)), "What to do to every event.",
	  .choices = "disable|enable" },
	{ NULL }
};

static const struct key signal_keys[] = {
	{ "value", parse_signal, AT(value), NUMBER,
	  "A real-time signal, SIGRTMIN by default; or SIGIO, which the kernel merges." },
	{ NULL }
};

static const struct key work_keys[] = {
	{ "run", key_text, AT(text), TEXT,
	  "Workload actions. Without it, those that wait at a hold go on." },
	{ NULL }
};

static const struct key wait_keys[] = {
	{ "timeout", TIME(value), "Fail with ETIMEDOUT after this long." },
	{ NULL }
};

static const struct key sleep_keys[] = {
	{ "value", TIME(value), "How long." },
	{ NULL }
};
/* clang-format on */

#define KIND(name, ...) { #name, __VA_ARGS__ },
const struct step_kind step_kinds[STEP_KIND_COUNT] = { STEP_TABLE(KIND) };

static json_t *kind_schema(const struct step_kind *kind)
{
	json_t *properties = json_pack("{s{ss}}", "do", "const", kind->name);
	AUTO_FREE char *required =
		kind->required ? mem_printf("['do', '%s']", kind->required) : mem_strdup("['do']");

	if (kind->scope != ON_RUNNER)
		json_object_update_new(properties, keys_schema(step_event_keys));
	json_object_update_new(properties, keys_schema(kind->keys));
	json_object_update_new(properties, keys_schema(step_common_keys));
	return schema_describe(schema_object(properties, required), kind->doc);
}

json_t *steps_schema(void)
{
	json_t *kinds = json_array();

	for (size_t i = 0; i < STEP_KIND_COUNT; i++)
		json_array_append_new(kinds, kind_schema(&step_kinds[i]));
	return json_pack("{so}", "anyOf", kinds);
}
