/*
 * The readable form of one argument of a system call, such as "PROT_READ|PROT_WRITE". An argument
 * is identified by its position, since its name differs between kernels.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/trace/constants.h"

#define SYSCALL_ARGUMENTS 6

struct argument_names;

/* Null if the argument at @position of @call, counted from 0, has no names on @arch. */
struct argument_names *argument_names_new(const char *call, size_t position,
					  const struct arch *arch);
void argument_names_free(struct argument_names *names);

/* Adds the readable form to @out, or nothing. @values has every argument, as the output shows it.
 */
void argument_names_write(const struct argument_names *names, const u64 *values,
			  struct buffer *out);

/* Adds the names of every call's arguments. A name such as AT_FDCWD keeps its negative value. */
void argument_names_list_all(const struct arch *arch, struct constants *list);

/* Adds the names that the argument can get, with their values as @field shows them. */
void argument_names_list(const struct argument_names *names, const struct trace_field *field,
			 struct constants *list);
