#include "lib/script/lines.h"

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
 * describe_counts() names members from a chain of sources, but a script changes its groups, so a
 * temporary chain is built. If the kernel reports a different number of members, as when a child
 * keeps a closed member alive, none is named.
 */
static void describe_read_step(struct transcript *t, s32 fd, struct bytes bytes, struct values *out)
{
	struct cursor c = cursor_over(bytes);
	u64 format = transcript_event(t, fd)->attr.read_format;
	struct counts counts = counts_open(&c, format);
	AUTO_FREE struct source *chain = NULL;
	size_t count = 0;

	for (s32 member = t->fds[fd].leader; format & PERF_FORMAT_GROUP && member != NO_FD;
	     member = t->fds[member].next_member)
		MEM_PUSH(chain, count)->name = transcript_event(t, member)->event->name;

	struct source nameless = { .catalog = &t->pipeline->catalog, .leader = &nameless };

	for (size_t i = 0; i < count; i++) {
		chain[i].catalog = nameless.catalog;
		chain[i].leader = chain;
		chain[i].sibling = i + 1 < count ? &chain[i + 1] : NULL;
	}

	size_t object = values_open(out, "read", VALUE_OBJECT);

	describe_counts(count && count == counts.members ? chain : &nameless, &counts, format, out);
	values_close(out, object);
}

static void warn_of_stale_value(struct transcript *t, s32 fd)
{
	struct error *warning =
		warnings_add(&t->pipeline->warnings,
			     "the event's page lacks cap_user_rdpmc, so rdpmc gives only its "
			     "offset, which may be stale");

	error_hint(error_event(warning, transcript_event(t, fd)->event->name),
		   "use a read step; only a hardware counter can be read in user space, on arm64 "
		   "with config1 2 and kernel.perf_user_access=1");
	t->warned_of_rdpmc = true;
}

void lines_describe_result(struct transcript *t, const struct log_entry *entry, const u8 *payload,
			   struct values *out)
{
	switch (step_kinds[t->setup->script->steps[entry->step].id].adds) {
	case ADDS_ID:
		values_number(out, "id", VALUE_U64, entry->value);
		break;
	case ADDS_READ:
		/* A pinned event that could not stay on the PMU reads as the end of a file. */
		if (entry->size)
			describe_read_step(t, entry->fd, (struct bytes){ payload, entry->size },
					   out);
		break;
	case ADDS_PAGE:
		describe_page(payload, out);
		break;
	case ADDS_VALUE:
		values_number(out, "value", VALUE_U64, entry->value);
		if (!*payload && !t->warned_of_rdpmc)
			warn_of_stale_value(t, entry->fd);
		break;
	case ADDS_REVENTS:
		describe_revents(entry->value, out);
		break;
	case ADDS_RECORDS:
		values_number(out, "records", VALUE_UNSIGNED, t->records);
		break;
	case ADDS_STATUS:
		values_number(out, "status", VALUE_UNSIGNED, entry->value);
		break;
	default:
		break;
	}
}

static const char *code_name(const struct caught_signal *caught)
{
	static const char *const polls[] = { NULL,	 "POLL_IN",  "POLL_OUT", "POLL_MSG",
					     "POLL_ERR", "POLL_PRI", "POLL_HUP" };

	if (caught->code == SI_KERNEL)
		return "SI_KERNEL";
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
