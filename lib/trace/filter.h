/* The text of a kernel filter, read as the kernel reads it. */
#pragma once

#include "lib/base/types.h"

/* The kernel keeps this many characters of a task's name. */
#define FILTER_COMM_MAX 15

/*
 * Whether every quote and parenthesis in @text has its partner. Only such a
 * filter may be put in parentheses and joined to another; the kernel refuses
 * any other when it is given alone.
 */
bool filter_is_balanced(const char *text);
