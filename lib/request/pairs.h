/*
 * The "pair" option. Its value is kept as a JSON array, options->pair, in which each element is
 * true (a call's entry and exit), "runq", "offcpu", or an object that defines a custom pair.
 */
#pragma once

#include "lib/json/keys.h"

/* A custom pair. The members are borrowed from the request. */
struct custom_pair {
	const char *from, *to;
	const json_t *by; /* maps fields of ->from to fields of ->to; null pairs by thread */
	bool adds_events; /* it was written as FROM,TO, whose events need no -e */
};

extern const struct key pair_keys[];

/* Parsers for the request key and the flag. Each appends to the array in @field. */
struct error *pairs_parse_key(const json_t *value, void *field);
struct error *pairs_parse_flag(const char *argument, void *field);

/* Reads one @element of options->pair. Returns false unless the element is a custom pair. */
bool pairs_read_custom(const json_t *element, struct custom_pair *custom);

/* Whether @list has "runq", "offcpu" or FROM,TO, which add their events to the request. */
bool pairs_bring_events(const json_t *list);

struct options;

/* Sets the ->pairs_* members from ->pair. */
void pairs_settle(struct options *options);

struct builder;

/*
 * Adds the events that the pairs need and the request lacks: the scheduler's, those of FROM,TO, and
 * the return probes of a run that has probes and no exit at all.
 */
struct error *pairs_add_events(struct builder *builder);
