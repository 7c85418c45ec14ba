/* What a sample shows under "args" in a Chrome trace. The writers add members, without braces. */
#pragma once

#include "lib/json/json_value.h"
#include "lib/record/record.h"

/* Start with a zeroed one. The owner frees ->values. */
struct trace_args {
	struct values values;
	const struct value *raw, *names; /* the objects of those names in ->values, or null */
};

/* Fills @args from the sample @rec, replacing what @args held. */
void trace_args_describe(struct trace_args *args, const struct record *rec);

/* Writes the sample's addresses, CPU, period, function and payload fields. */
void trace_args_write(struct buffer *w, const struct trace_args *args,
		      const struct json_style *style);

/* Whether @entry and @exit are the halves of one system call, judged by their payloads. */
bool trace_args_are_syscall(const struct trace_args *entry, const struct trace_args *exit);

/*
 * For a system call's entry and exit. The first function writes the call's name, and the second its
 * arguments, result and error.
 */
void trace_args_write_syscall_name(struct buffer *w, const struct trace_args *entry,
				   const char *event);
void trace_args_write_syscall(struct buffer *w, const struct trace_args *entry,
			      const struct trace_args *exit, const struct json_style *style);

/*
 * Writes the members "entry" and "exit". In every function, a null @exit means an unfinished call.
 */
void trace_args_write_pair(struct buffer *w, const struct trace_args *entry,
			   const struct trace_args *exit, const struct json_style *style);
