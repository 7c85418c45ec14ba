/*
 * A side is one of the two things that diff compares. Every kind of side is read as the JSON lines
 * that a perf2json command prints for it, so a file of saved lines compares exactly as its kernel
 * would.
 */
#pragma once

#include "lib/base/buffer.h"
#include "options.h"

#define SIDES 2

enum side_kind {
	SIDE_RUNNING, /* the word "running" */
	SIDE_KERNEL,  /* as for --kernel */
	SIDE_TRACEFS, /* a directory that holds events/ */
	SIDE_SAVED,   /* a file or a pipe of lines */
};

struct side {
	const char *name; /* as the user wrote it */
	enum side_kind kind;
	struct buffer lines; /* filled in by side_open() for SIDE_SAVED, else by sides_ask() */
};

/* The command that each side runs. */
struct question {
	struct strings words;  /* after "perf2json" */
	const json_t *request; /* the values for its stdin, or null */
	bool may_fail;	       /* a status other than 0 is no fault, if there are lines */
};

struct error *side_open(struct side *side, const char *name);

/* Gets the lines of each side that is not saved. Kernels boot side by side. */
struct error *sides_ask(struct side sides[SIDES], const struct question *question,
			const struct guest_options *options);

/* Calls @visit for each of the side's lines, until @visit fails. An error names the side. */
struct error *side_visit(const struct side *side,
			 struct error *(*visit)(json_t *line, void *context), void *context);

/* Whether the side's first line has @key. */
bool side_starts_with_key(const struct side *side, const char *key);

void side_free(struct side *side);
