#include "lib/output/calls/text.h"

#include "lib/output/text/frames.h"
#include "lib/output/text/value.h"

static bool text_is(const struct value *value, const char *text)
{
	return value->bytes.size == strlen(text) && !memcmp(value->bytes.data, text, strlen(text));
}

/* Whether the line's array @list, such as "cut", names the argument @key. */
static bool is_in(const struct record *rec, const char *list, const char *key)
{
	const struct value *keys = value_member(rec->members, list);

	if (keys)
		value_for_each(name, keys)
			if (text_is(name, key))
				return true;
	return false;
}

static void write_texts(struct textw *tw, const struct value *name)
{
	if (name->kind != VALUE_ARRAY) {
		text_write_quoted(tw, STYLE_TEXT, name->bytes);
		return;
	}
	textw_puts(tw, STYLE_PLAIN, "[");
	value_for_each(element, name) {
		textw_puts(tw, STYLE_PLAIN, element == name + 1 ? "" : ", ");
		text_write_quoted(tw, STYLE_TEXT, element->bytes);
	}
	textw_puts(tw, STYLE_PLAIN, "]");
}

/* The readable form of an address is the text that it points to. */
static void write_argument(struct textw *tw, const struct record *rec, const struct value *argument,
			   const struct value *name)
{
	if (name && argument->kind == VALUE_ADDRESS) {
		write_texts(tw, name);
		textw_puts(tw, STYLE_FAINT, is_in(rec, "uncertain", argument->key) ? "?" : "");
		textw_puts(tw, STYLE_PLAIN, is_in(rec, "cut", argument->key) ? "..." : "");
	} else if (name) {
		text_write_bare(tw, STYLE_NAME, name->bytes);
	} else if (argument->kind == VALUE_ADDRESS && !argument->number) {
		textw_puts(tw, STYLE_PLAIN, "NULL");
	} else {
		text_write_value(tw, argument, 0);
	}
}

static void write_arguments(struct textw *tw, const struct record *rec, const struct value *call)
{
	const struct value *args = value_member(rec->members, "args");
	const struct value *names = value_member(rec->members, "names");

	textw_puts(tw, STYLE_PLAIN, args->kind == VALUE_NULL ? "(..." : "(");
	value_for_each(argument, args) {
		const struct value *name = value_member(names, argument->key);

		/*
		 * Leave out open()'s mode if the kernel ignores it, in which case it has no name.
		 */
		if (!name && !strcmp(argument->key, "mode") &&
		    (text_is(call, "open") || text_is(call, "openat")))
			continue;
		textw_puts(tw, STYLE_PLAIN, argument == args + 1 ? "" : ", ");
		write_argument(tw, rec, argument, name);
	}
	textw_puts(tw, STYLE_PLAIN, ") = ");
}

/* The program never sees an ERESTART* code: the call is made again, or fails with EINTR. */
static void write_result(struct textw *tw, const struct record *rec)
{
	const struct value *ret = value_member(rec->members, "ret");
	const struct value *code = value_member(rec->members, "errno");

	if (code->kind == VALUE_TEXT) {
		bool restarts = memmem(code->bytes.data, code->bytes.size, "ERESTART", 8) &&
				!text_is(code, "ERESTART");

		textw_puts(tw, STYLE_PLAIN, restarts ? "? " : "-1 ");
		text_write_bare(tw, STYLE_ALARM, code->bytes);
	} else if (ret->kind == VALUE_NULL) {
		textw_puts(tw, STYLE_PLAIN, "?");
	} else {
		text_write_value(tw, ret, 0);
	}
}

static void write_duration(struct textw *tw, const struct record *rec)
{
	const u64 ns = rec->sample.duration;

	if (!(rec->shown & SAMPLE_DURATION))
		return;
	textw_puts(tw, STYLE_FAINT, rec->shown & SAMPLE_UNFINISHED ? " <unfinished after " : " <");
	if (ns < 1000)
		textw_printf(tw, STYLE_FAINT, "%lluns>", ns);
	else if (ns < 10 * NS_PER_MS)
		textw_printf(tw, STYLE_FAINT, "%lluus>", ns / 1000);
	else
		textw_printf(tw, STYLE_FAINT, "%llums>", ns / NS_PER_MS);
}

static void write_columns(struct textw *tw, const struct record *rec, u64 origin)
{
	const struct value time = value_of_time(rec->sample.time, origin);
	const u64 ns = value_is_negative(&time) ? -time.number : time.number;

	textw_printf(tw, STYLE_FAINT, "%s%llu.%06llu", value_is_negative(&time) ? "-" : "",
		     ns / NS_PER_SECOND, ns % NS_PER_SECOND / 1000);
	textw_skip(tw, 1);
	text_write_bare(tw, STYLE_PLAIN, bytes_of(rec->comm ?: "?"));
	textw_printf(tw, STYLE_PLAIN, "/%d ", rec->sample.tid);
}

void text_write_call(struct textw *tw, const struct record *rec, const struct value *labels,
		     u64 origin)
{
	const struct value *call = value_member(rec->members, "syscall");
	const struct value *signal = value_member(rec->members, "signal");
	const struct value *killer = value_member(rec->members, "killed_by");

	write_columns(tw, rec, origin);
	if (call) {
		text_write_bare(tw, STYLE_TITLE, call->bytes);
		write_arguments(tw, rec, call);
		write_result(tw, rec);
		write_duration(tw, rec);
	} else if (signal) {
		textw_printf(tw, STYLE_TYPE, "--- %.*s ---", (int)signal->bytes.size,
			     (const char *)signal->bytes.data);
	} else if (killer) {
		textw_printf(tw, STYLE_TYPE, "+++ killed by %.*s +++", (int)killer->bytes.size,
			     (const char *)killer->bytes.data);
	} else {
		textw_puts(tw, STYLE_TYPE, "+++ killed +++");
	}
	textw_puts(tw, STYLE_FAINT, rec->shown & SAMPLE_CONTEXT ? " (context)" : "");
	text_write_stack(tw, rec);
	value_for_each(label, labels)
		text_write_member(tw, label, 0);
	textw_end_line(tw);
}
