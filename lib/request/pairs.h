/* The "pair" option: which kinds of pair to make, and the events that the scheduler's need. */
#pragma once

#include "lib/json/keys.h"

/* One of a request's own pairs. It borrows from the request. */
struct pair_wish {
	const char *from, *to;
	const json_t *by; /* paths of @from to paths of @to; null pairs within each thread */
};

extern const struct key pair_keys[];

/* Parsers for the option's row. Each adds to a JSON array of true, names and objects. */
struct error *pairs_parse_key(const json_t *value, void *field);
struct error *pairs_parse_flag(const char *argument, void *field);

/* Reads @element of that array. False unless it is one of a request's own pairs. */
bool pairs_wish(const json_t *element, struct pair_wish *wish);

/* Whether that array has "runq" or "offcpu". */
bool pairs_bring_events(const json_t *list);

struct options;

/* Sets the ->pairs_* members from ->pair. */
void pairs_settle(struct options *options);

struct builder;

/* Adds the scheduler's events for "runq" and "offcpu", less those that the request has. */
struct error *pairs_add_events(struct builder *builder);
