#include "lib/script/lines.h"

#include <errno.h>
#include <stdio.h>

#include "lib/record/sample_values.h"
#include "lib/request/steps_record.h"

static void describe_page(const u8 *page, struct values *out)
{
	size_t object = values_open(out, "page", VALUE_OBJECT);

	for (const struct page_field *f = page_fields; f->name; f++) {
		u64 number = 0;

		memcpy(&number, page + f->offset, f->size);
		values_number(out, f->name, f->kind,
			      f->kind == VALUE_BOOL ? number >> f->bit & 1 : number);
	}
	values_close(out, object);
}

static void describe_revents(u64 revents, struct values *out)
{
	size_t array = values_open(out, "revents", VALUE_ARRAY);

	for (size_t bit = 0; bit < POLL_BITS; bit++)
		if (revents & BIT(bit))
			values_text(out, NULL, poll_bit_names[bit]);
	values_close(out, array);
}

/*
 * The counts get their events' names only if the kernel reports as many members as ->group has. The
 * kernel may report more, as when a child keeps a closed member alive.
 */
static void describe_read_step(const struct step_outcome *outcome, struct values *out)
{
	static const struct catalog no_catalog;
	struct source nameless = { .catalog = outcome->catalog ?: &no_catalog,
				   .leader = &nameless };
	struct cursor c = cursor_over(outcome->payload);
	struct counts counts = counts_open(&c, outcome->read_format);
	bool is_named = outcome->group && outcome->group_size == counts.members;
	size_t object = values_open(out, "read", VALUE_OBJECT);

	describe_counts(is_named ? outcome->group : &nameless, &counts, outcome->read_format, out);
	values_close(out, object);
}

static void describe_ids(struct bytes ids, struct values *out)
{
	size_t array = values_open(out, "ids", VALUE_ARRAY);

	for (size_t at = 0; at < ids.size; at += sizeof(u32))
		values_number(out, NULL, VALUE_UNSIGNED, load_u32(ids.data + at));
	values_close(out, array);
}

static void describe_success(const struct step_outcome *outcome, struct values *out)
{
	struct bytes payload = outcome->payload;
	u64 value = outcome->entry->value;

	switch (step_kinds[outcome->step->id].adds) {
	case ADDS_ID:
		values_number(out, "id", VALUE_U64, value);
		break;
	case ADDS_IDS:
		describe_ids(payload, out);
		break;
	case ADDS_READ:
		/* A pinned event that could not stay on the PMU reads as the end of a file. */
		if (payload.size)
			describe_read_step(outcome, out);
		break;
	case ADDS_PAGE:
		describe_page(payload.data, out);
		break;
	case ADDS_VALUE:
		values_number(out, "value", VALUE_U64, value);
		break;
	case ADDS_REVENTS:
		describe_revents(value, out);
		break;
	case ADDS_RECORDS:
		values_number(out, "records", VALUE_UNSIGNED, outcome->records);
		break;
	case ADDS_STATUS:
		/* A thread has no exit status, nor has a process that survives a kill step. */
		if (outcome->step->id == STEP_wait || payload.size)
			values_number(out, "status", VALUE_UNSIGNED, value);
		break;
	case ADDS_ROUNDS:
		values_number(out, "rounds", VALUE_UNSIGNED, value);
		if (payload.size)
			values_number(out, "matched", VALUE_BOOL, *payload.data);
		break;
	default:
		break;
	}
}

void lines_describe_outcome(const struct step_outcome *outcome, struct values *out)
{
	const struct log_entry *entry = outcome->entry;

	values_number(out, "ret", VALUE_SIGNED, entry->ret);
	if (!entry->code) {
		describe_success(outcome, out);
		return;
	}
	values_text(out, "errno", error_code_name(entry->code));
	if (entry->failure == FAILED_OPEN && entry->code == E2BIG)
		values_number(out, "attr_size", VALUE_UNSIGNED, entry->value);
}

static const char *code_name(const struct caught_signal *caught)
{
	static const char *const polls[] = { NULL,	 "POLL_IN",  "POLL_OUT", "POLL_MSG",
					     "POLL_ERR", "POLL_PRI", "POLL_HUP" };

	if (caught->code == SI_KERNEL)
		return "SI_KERNEL";
	if (caught->code == SI_TKILL)
		return "SI_TKILL";
	if (caught->code == SI_USER)
		return "SI_USER";
	if (caught->number == SIGTRAP)
		return caught->code == PERF_TRAP_CODE ? "TRAP_PERF" : NULL;
	return (size_t)caught->code < ARRAY_SIZE(polls) ? polls[caught->code] : NULL;
}

void lines_describe_signal(const struct caught_signal *caught, char name[SIGNAL_NAME_SIZE],
			   struct values *out)
{
	int number = caught->number;

	if (number > SIGRTMIN)
		snprintf(name, SIGNAL_NAME_SIZE, "SIGRTMIN+%d", number - SIGRTMIN);
	else
		snprintf(name, SIGNAL_NAME_SIZE, "SIG%s",
			 number == SIGTRAP ? "TRAP"
			 : number == SIGIO ? "IO"
					   : "RTMIN");
	values_text(out, "signal", name);
	values_number(out, "tid", VALUE_SIGNED, caught->tid);
	if (code_name(caught))
		values_text(out, "code", code_name(caught));
	else
		values_number(out, "code", VALUE_CONSTANT, (u32)caught->code);
	if (number != SIGTRAP || caught->code != PERF_TRAP_CODE)
		return;
	values_number(out, "addr", VALUE_ADDRESS, caught->trap.addr);
	values_number(out, "data", VALUE_U64, caught->trap.data);
	values_number(out, "type", VALUE_UNSIGNED, caught->trap.type);
	values_number(out, "flags", VALUE_UNSIGNED, caught->trap.flags);
}

#define INTEGER SCHEMA_INTEGER
#define STRING SCHEMA_STRING
#define INT64 SCHEMA_INT64

/* clang-format off */
json_t *lines_step_schema(void)
{
	return step_record_schema(STEP_KIND_COUNT);
}

json_t *lines_signal_schema(void)
{
	return schema_literal(SCHEMA_OBJECT("'signal', 'tid', 'code'",
		"'signal': " STRING ", 'tid': " INTEGER ", 'code': " STRING ", "
		"'addr': " SCHEMA_ADDRESS ", 'data': " INT64 ", 'type': " INTEGER ", "
		"'flags': " INTEGER));
}
/* clang-format on */
