/* The list of a probe's arguments: its words, their names, and what $params stands for. */
#pragma once

#include "lib/json/jsonw.h"
#include "lib/probe/scope.h"

/* Cuts @text, a probe's name, where its arguments begin. Returns the arguments, or "". */
const char *probe_args_split(char *text);

/* How many strings of unbounded length the arguments of @probe fetch from memory. */
size_t probe_args_strings(const struct probe *probe);

/* Adds to @probe a USDT note's operands, then the arguments in @words, then those in @args. */
struct error *probe_args_add(struct probe *probe, struct probe_scope *scope, const char *words,
			     const json_t *args);
