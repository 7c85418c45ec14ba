#include "lib/record/body.h"

#include <stdio.h>

#include "lib/record/members.h"
#include "lib/record/sample_values.h"

struct body {
	const struct record *rec;
	struct values *out;
	struct cursor c;
	u64 last, before_last; /* the last two numbers read; a later member's length */
};

static u64 remember(struct body *body, u64 number)
{
	body->before_last = body->last;
	return body->last = number;
}

static void add_namespaces(struct bytes entries, const char *key, struct values *out)
{
	size_t array = values_open(out, key, VALUE_ARRAY);

	for (size_t at = 0; at < entries.size; at += 16) {
		size_t object = values_open(out, NULL, VALUE_OBJECT);

		if (namespace_name(at / 16))
			values_text(out, "name", namespace_name(at / 16));
		values_number(out, "dev", VALUE_U64, load_u64(entries.data + at));
		values_number(out, "inode", VALUE_U64, load_u64(entries.data + at + 8));
		values_close(out, object);
	}
	values_close(out, array);
}

/* Adds "scaled": the count that the event would have reached had it never been multiplexed. */
static void add_scaled(u64 value, const struct counts *counts, struct values *out)
{
	long double scaled =
		(long double)value * counts->time_enabled / (counts->time_running ?: 1);

	if (!counts->time_running)
		values_number(out, "scaled", VALUE_NULL, 0);
	else if (counts->time_running == counts->time_enabled)
		values_number(out, "scaled", VALUE_U64, value);
	else
		values_number(out, "scaled", VALUE_U64, scaled < 0x1p64L ? (u64)scaled : ~0ULL);
}

/* Adds the members that synthetic_read() puts after the counts. */
static void add_total(struct body *body, const struct counts *counts, bool has_times)
{
	const struct source *source = body->rec->source;
	struct values *out = body->out;
	u64 delta = cursor_u64(&body->c);
	s32 cpu = (s32)cursor_u32(&body->c), thread = (s32)cursor_u32(&body->c);
	struct bytes cgroup = cursor_string(&body->c);

	if (body->c.overrun)
		return;
	values_number(out, "delta", VALUE_U64, delta);
	if (has_times)
		add_scaled(load_u64(body->rec->body.data), counts, out);
	if (source->unit)
		values_text(out, "unit", source->unit);
	if (source->scale)
		values_number(out, "scale", VALUE_REAL, 0)->real = source->scale;
	if (cpu >= 0)
		values_number(out, "cpu", VALUE_SIGNED, cpu);
	if (thread >= 0)
		values_number(out, "thread", VALUE_SIGNED, thread);
	if (cgroup.size)
		values_bytes(out, "cgroup", VALUE_TEXT, cgroup)->hex_key = "cgroup_hex";
}

/* A synthetic READ shows time_enabled and time_running even if only perf2json asked for them. */
static void add_counts(struct body *body)
{
	const u64 times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	const struct record *rec = body->rec;
	const struct source *source = rec->source;
	struct counts counts = counts_open(&body->c, rec->attr->read_format);
	u64 shown =
		source->asked.read_format | (rec->synthetic ? source->attr.read_format & times : 0);

	describe_counts(source, &counts, shown, body->out);
	if (rec->synthetic)
		add_total(body, &counts, (shown & times) == times);
}

static struct bytes take_build_id(struct body *body)
{
	struct bytes id = cursor_bytes(&body->c, BUILD_ID_MAX);

	return (struct bytes){ id.data, min_u64(id.size, body->last) };
}

static void add_member(struct body *body, const struct member *member)
{
	struct values *out = body->out;
	struct cursor *c = &body->c;
	const char *key = member->name;

	switch (member->kind) {
	case MEMBER_U16:
		values_number(out, key, VALUE_UNSIGNED, remember(body, cursor_u16(c)));
		break;
	case MEMBER_U32:
		values_number(out, key, VALUE_UNSIGNED, cursor_u32(c));
		break;
	case MEMBER_PID:
		values_number(out, key, VALUE_SIGNED, (s32)cursor_u32(c));
		break;
	case MEMBER_U64:
		values_number(out, key, VALUE_U64, remember(body, cursor_u64(c)));
		break;
	case MEMBER_TIME:
		values_number(out, key, VALUE_TIME, cursor_u64(c));
		break;
	case MEMBER_ADDRESS:
		values_number(out, key, VALUE_ADDRESS, cursor_u64(c));
		break;
	case MEMBER_TAG:
		values_bytes(out, key, VALUE_HEX, cursor_bytes(c, 8));
		break;
	case MEMBER_TEXT:
		values_bytes(out, key, VALUE_TEXT, cursor_string(c))->hex_key = member->hex_name;
		break;
	case MEMBER_ADDRESSES:
		describe_addresses(cursor_array(c, body->last, 8), key, out);
		break;
	case MEMBER_NAMESPACES:
		add_namespaces(cursor_array(c, body->last, 16), key, out);
		break;
	case MEMBER_BUILD_ID_SIZE:
		values_number(out, key, VALUE_UNSIGNED, remember(body, cursor_u32(c) & 0xff));
		break;
	case MEMBER_BUILD_ID:
		values_bytes(out, key, VALUE_HEX, take_build_id(body));
		break;
	case MEMBER_POKED:
		values_bytes(out, key, VALUE_HEX, cursor_bytes(c, body->before_last + body->last));
		break;
	case MEMBER_COUNTS:
		add_counts(body);
		break;
	}
}

static bool is_present(const struct member *member, const struct record *rec)
{
	if (rec->synthetic && rec->type == PERF_RECORD_READ)
		return member->kind == MEMBER_COUNTS;
	return member->when == WHEN_ALWAYS ||
	       (member->when == WHEN_BUILD_ID) == !!(rec->misc & PERF_RECORD_MISC_MMAP_BUILD_ID);
}

bool body_describe(const struct record *rec, struct values *out)
{
	struct body body = { rec, out, cursor_over(rec->body) };

	for (const struct member *m = record_bodies[rec->type].members; m->name; m++) {
		size_t before = out->count;

		if (is_present(m, rec))
			add_member(&body, m);
		if (body.c.overrun) {
			out->count = before;
			return false;
		}
	}
	return true;
}

/* Writes "A|B|0x100". */
static struct bytes spell_flags(const struct names *flags, u64 value, struct buffer *text)
{
	char rest[sizeof("|0x") + 16];

	buffer_clear(text);
	for (const struct name *flag = flags->items; flag < flags->items + flags->count; flag++) {
		if (value & flag->value) {
			buffer_literal(text, "|");
			buffer_add(text, flag->name, strlen(flag->name));
		}
		value &= ~flag->value;
	}
	if (value)
		buffer_add(text, rest, sprintf(rest, "|0x%llx", value));
	return (struct bytes){ (u8 *)text->start + 1, buffer_size(text) - 1 };
}

void body_describe_names(const struct record *rec, struct values *out, struct buffer *text)
{
	size_t object = values_open(out, "names", VALUE_OBJECT);
	const struct member *members = record_bodies[rec->type].members;

	/* No optional or nested member comes before a named one, so member N is value N + 1. */
	for (size_t i = 0; members[i].name; i++) {
		const struct member *m = &members[i];
		u64 number = m->choices || m->flags ? out->items[i + 1].number : 0;

		if (m->choices && names_name(m->choices, number))
			values_text(out, m->name, names_name(m->choices, number));
		else if (m->flags && number)
			values_bytes(out, m->name, VALUE_TEXT, spell_flags(m->flags, number, text));
	}
	if (out->count == object + 1)
		out->count = object;
	else
		values_close(out, object);
}
