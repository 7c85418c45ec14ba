/*
 * The parts of a located record, as JSON. Nothing here can fail on input, looks
 * up a name per sample, or allocates; decode.c puts the parts together.
 */
#pragma once

#include "lib/abi/arch.h"
#include "lib/json/jsonw.h"
#include "lib/record/source.h"

struct emitter {
	struct buffer *w;
	const struct arch *arch;
	const struct catalog *catalog;
	u64 origin; /* subtracted from timestamps */

	/* Records come in bursts from one thread, so the text of the last one's ids is kept. */
	struct {
		s32 pid, tid;
		size_t size;
		char text[48];
	} task;

	/* Likewise all but the last eight digits of the timestamp. */
	struct {
		u64 floor;
		size_t size;
		char text[24];
	} epoch;
};

/* The members of "sample" that come before the payload, and those after it. */
void emit_sample_head(struct emitter *e, const struct source *source, const struct sample *s,
		      u64 fields);
void emit_sample_tail(const struct emitter *e, const struct source *source, const struct sample *s,
		      u64 fields);

/* The members of "record". Returns false if the body ends early; what came before is written. */
bool emit_body(const struct emitter *e, const struct source *source, const struct record *rec,
	       bool synthetic);

/* Members for those values of @counts that the read_format @shown asks for. */
void emit_counts(const struct emitter *e, const struct source *source, struct counts *counts,
		 u64 shown);

/* An array of addresses and context markers. */
void emit_callchain(struct buffer *w, struct bytes words);

/* A timestamp of 0 means unknown, and stays so. */
static inline char *put_time(char *p, const struct emitter *e, u64 time)
{
	if (e->origin && time)
		return put_signed(p, (s64)(time - e->origin), e->w->int64_string);
	return put_unsigned(p, time, e->w->int64_string);
}
