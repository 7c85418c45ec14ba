#include "lib/request/steps_values.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "lib/abi/names.h"
#include "lib/base/number.h"
#include "lib/request/key_values.h"
#include "lib/request/steps_record.h"

static u64 *give(void *field)
{
	struct step_number *number = field;

	number->given = true;
	return &number->value;
}

struct error *step_key_int(const json_t *json, void *field)
{
	return number_from_json_signed(json, INT_MIN, INT_MAX, (s64 *)give(field));
}

/* A negative number stands for its two's complement, as it would in C. */
struct error *step_key_word(const json_t *json, void *field)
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

struct error *step_key_read_size(const json_t *json, void *field)
{
	return parse_up_to(json, STEP_READ_MAX, field);
}

/* Over 2^40 pages could overflow the length that mmap() is given. */
struct error *step_key_pages(const json_t *json, void *field)
{
	return parse_up_to(json, BIT(40), field);
}

struct error *step_key_time(const json_t *json, void *field)
{
	return key_delay(json, give(field));
}

struct error *step_key_string(const json_t *json, void *field)
{
	if (!json_is_string(json) || json_string_length(json))
		return key_text(json, field);
	*(const char **)field = "";
	return NULL;
}

struct error *step_key_object(const json_t *json, void *field)
{
	return json_is_object(json) ? key_any(json, field) : json_expected(json, "an object");
}

struct error *step_key_tail(const json_t *json, void *field)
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

static struct error *find_name(const struct names *names, const char *typed, const char *hint,
			       u64 *value)
{
	struct suggestion nearest = { .typed = typed };

	if (number_parse(typed, value) || names_value(names, typed, value))
		return NULL;
	names_offer(names, &nearest);
	return suggest_hint(&nearest, error_new(ERROR_REQUEST, "no flag is named \"%s\"", typed),
			    hint);
}

/* @json is a number, names between bars, or an array of either. */
static struct error *add_flags(const json_t *json, const struct names *names, const char *hint,
			       u64 *flags)
{
	AUTO_FREE char *words = json_is_string(json) ? mem_strdup(json_string_value(json)) : NULL;
	u64 bits = 0;
	struct error *err = words || json_is_array(json) ? NULL : number_from_json(json, &bits);

	*flags |= bits;
	for (size_t i = 0; !err && i < json_array_size(json); i++)
		err = error_in_index(add_flags(json_array_get(json, i), names, hint, flags), i);
	for (char *rest = words; !err && rest; *flags |= bits)
		err = find_name(names, text_trim(strsep(&rest, "|,")), hint, &bits);
	return err;
}

struct error *step_key_open_flags(const json_t *json, void *field)
{
	static const struct name items[] = { { "PERF_FLAG_FD_NO_GROUP", PERF_FLAG_FD_NO_GROUP },
					     { "PERF_FLAG_FD_OUTPUT", PERF_FLAG_FD_OUTPUT },
					     { "PERF_FLAG_PID_CGROUP", PERF_FLAG_PID_CGROUP },
					     { "PERF_FLAG_FD_CLOEXEC", PERF_FLAG_FD_CLOEXEC } };
	static const struct names names = { "PERF_FLAG_", items, ARRAY_SIZE(items) };

	return add_flags(json, &names,
			 "it takes a number or FD_NO_GROUP, FD_OUTPUT, PID_CGROUP, FD_CLOEXEC",
			 give(field));
}

struct error *step_key_events(const json_t *json, void *field)
{
	struct name items[POLL_BITS];
	u64 *events = give(field);

	for (size_t bit = 0; bit < POLL_BITS; bit++)
		items[bit] = (struct name){ poll_bit_names[bit], BIT(bit) };

	struct error *err = add_flags(
		json, &(struct names){ "POLL", items, POLL_BITS },
		"it takes a number or POLLIN, POLLPRI, POLLOUT, POLLERR, POLLHUP", events);

	return err || *events <= USHRT_MAX ? err : json_expected(json, "flags of 16 bits");
}

#define IOCTL(name) \
	{ \
		"PERF_EVENT_IOC_" #name, PERF_IOC_##name \
	}

struct error *step_key_request(const json_t *json, void *field)
{
	/* clang-format off */
	static const struct name items[] = {
		IOCTL(ENABLE), IOCTL(DISABLE), IOCTL(REFRESH), IOCTL(RESET), IOCTL(PERIOD),
		IOCTL(SET_OUTPUT), IOCTL(SET_FILTER), IOCTL(ID), IOCTL(SET_BPF),
		IOCTL(PAUSE_OUTPUT), IOCTL(QUERY_BPF), IOCTL(MODIFY_ATTRIBUTES),
	};
	/* clang-format on */
	static const struct names names = { "PERF_EVENT_IOC_", items, ARRAY_SIZE(items) };
	struct suggestion nearest = { .typed = json_string_value(json) };

	if (!nearest.typed || !isalpha((u8)*nearest.typed))
		return parse_up_to(json, UINT_MAX, field);
	if (names_value(&names, nearest.typed, give(field)))
		return NULL;
	names_offer(&names, &nearest);
	return suggest_hint(&nearest,
			    error_new(ERROR_REQUEST, "no ioctl is named \"%s\"", nearest.typed),
			    "give a name such as PERF_EVENT_IOC_ID, or a number");
}

struct error *step_key_pid(const json_t *json, void *field)
{
	struct step *step = field;
	const char *name = json_string_value(json);

	if (name && !strchr("-0123456789", *name))
		return key_text(json, &step->task_name);
	return step_key_int(json, &step->pid);
}

struct error *step_key_status(const json_t *json, void *field)
{
	return parse_up_to(json, 255, field);
}

struct error *step_key_count(const json_t *json, void *field)
{
	return number_from_json(json, give(field));
}

struct error *step_key_id_count(const json_t *json, void *field)
{
	return parse_up_to(json, STEP_IDS_MAX, field);
}

struct error *step_key_steps(const json_t *json, void *field)
{
	return json_array_size(json) ? key_any(json, field)
				     : json_expected(json, "an array of one step or more");
}

/* clang-format off */
#define S(name) { #name, SIG##name }
static const struct { const char *name; int number; } signals[] = {
	S(HUP), S(INT), S(QUIT), S(ILL), S(TRAP), S(ABRT), S(BUS), S(FPE), S(KILL), S(USR1), S(SEGV),
	S(USR2), S(PIPE), S(ALRM), S(TERM), S(STKFLT), S(CHLD), S(CONT), S(STOP), S(TSTP), S(TTIN),
	S(TTOU), S(URG), S(XCPU), S(XFSZ), S(VTALRM), S(PROF), S(WINCH), S(IO), S(POLL), S(PWR), S(SYS),
};
/* clang-format on */

/* The number of a name such as RTMIN+2 or IO, or 0. */
static s64 signal_named(const char *name)
{
	bool from_top = !strncasecmp(name, "RTMAX", 5);
	u64 offset = 0;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (!strcasecmp(name, signals[i].name))
			return signals[i].number;
	if (!from_top && strncasecmp(name, "RTMIN", 5))
		return 0;
	if (name[5] && (name[5] != (from_top ? '-' : '+') || !number_parse(name + 6, &offset) ||
			offset > (u64)(SIGRTMAX - SIGRTMIN)))
		return 0;
	return from_top ? SIGRTMAX - (s64)offset : SIGRTMIN + (s64)offset;
}

static s64 signal_number(const json_t *json)
{
	const char *name = json_string_value(json);

	return name ? signal_named(name + (strncasecmp(name, "SIG", 3) ? 0 : 3))
		    : json_integer_value(json);
}

struct error *step_key_kill_signal(const json_t *json, void *field)
{
	s64 number = signal_number(json);

	*give(field) = number;
	if (number < 1 || number > SIGRTMAX || (number > SIGSYS && number < SIGRTMIN))
		return json_expected(json, "a signal, such as \"SIGTERM\"");
	if (number != SIGSTOP && number != SIGTSTP && number != SIGTTIN && number != SIGTTOU)
		return NULL;
	return error_hint(
		error_new(ERROR_REQUEST, "a stopped task would make the script wait for ever"),
		"leave the step out; a task that has no step to take is asleep already");
}

struct error *step_key_signal(const json_t *json, void *field)
{
	s64 number = signal_number(json);

	*give(field) = number;
	if (number == SIGIO || (number >= SIGRTMIN && number <= SIGRTMAX))
		return NULL;
	return error_hint(error_new(ERROR_REQUEST, "the signal must be a real-time one, or SIGIO"),
			  "write \"SIGRTMIN\", up to \"SIGRTMIN+%d\"; for SIGTRAP, set sigtrap in "
			  "the attr",
			  SIGRTMAX - SIGRTMIN);
}
