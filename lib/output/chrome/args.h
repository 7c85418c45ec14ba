/* What a sample shows under "args" in a Chrome trace. The writers add members, without braces. */
#pragma once

#include "lib/json/json_value.h"
#include "lib/record/record.h"

/* Zeroed, it is ready for use. Its owner frees ->values. */
struct trace_args {
	struct values values;
	const struct value *raw, *names; /* objects among them, or null */
};

/* Describes the sample @rec, in place of the last one. */
void trace_args_describe(struct trace_args *args, const struct record *rec);

/* Its addresses, CPU, period and function, and its payload's fields by their readable forms. */
void trace_args_write(struct buffer *w, const struct trace_args *args,
		      const struct json_style *style);

/* Whether these are the two halves of one system call. The payloads tell, whatever the labels. */
bool trace_args_are_syscall(const struct trace_args *entry, const struct trace_args *exit);

/* For such a pair: the call's name as a string, and its arguments, result and error. */
void trace_args_write_syscall_name(struct buffer *w, const struct trace_args *entry,
				   const char *exit_event);
void trace_args_write_syscall(struct buffer *w, const struct trace_args *entry,
			      const struct trace_args *exit, const struct json_style *style);
