/*
 * Once records are in time order and decoded, they go through a chain of stages:
 *
 *	annotate > pair > where > context or count > rows or fields > a sink
 *
 * A run has only the stages that its options call for. The last stage is the sink, which writes one
 * output format.
 *
 * A stage must do one of three things with each sample: pass it to the next stage, show it in the
 * output, or tell the ledger why it is left out. A stage may hold a copy of the sample first.
 *
 * Only records are passed from stage to stage. The chain_*() functions bring everything else to
 * every stage, so that no stage can keep the time, a gap or the end from a later one.
 */
#pragma once

#include "lib/json/json_value.h"
#include "lib/stream/gaps.h"
#include "lib/stream/ledger.h"
#include "lib/stream/order.h"
#include "options.h"

struct output;

/* A line that perf2json itself adds to the output: a script's step, a warning, the summary. */
struct note {
	const char *type;	     /* such as "START", for PERF2JSON_START */
	const char *event;	     /* may be null */
	const struct value *members; /* an object */
	const json_t *step;	     /* the step's text in the request, or null */
};

struct stage;

/* All but ->record and ->free may be null. The chain_*() functions say when each runs. */
struct stage_ops {
	struct error *(*check)(struct stage *stage, const struct run_info *run);
	void (*begin)(struct stage *stage, const struct run_info *run);
	/* The stage may add to @rec. @rec and all that it points to last only until the return. */
	void (*record)(struct stage *stage, struct record *rec);
	/* Only for a sink. See chain_repeat(). */
	size_t (*repeat)(struct stage *stage, const struct order_span *span);
	void (*own_record)(struct stage *stage, struct record *rec);
	void (*note)(struct stage *stage, const struct note *note);
	void (*tick)(struct stage *stage, u64 time);
	/* The time of the oldest record that the stage delays. No later stage's tick passes it. */
	u64 (*held_since)(const struct stage *stage);
	void (*gap)(struct stage *stage, const struct gap *gap);
	void (*release)(struct stage *stage);
	struct error *(*end)(struct stage *stage);
	void (*free)(struct stage *stage);
};

/* The first member of each stage's own structure. */
struct stage {
	const struct stage_ops *ops;
	struct stage *next; /* null for the sink */
	const struct options *options;
	struct output *output;
	struct warnings *warnings;
	struct ledger *ledger;
	u64 needs; /* the SAMPLE_* fields that are shown from here on; no others are looked up */
	struct json_style style; /* ->origin may change up to the first record */
};

/* A stage to go in front of @next, with the same options, output, ledger and needs. */
static inline struct stage stage_before(struct stage *next, const struct stage_ops *ops)
{
	struct stage stage = *next;

	stage.ops = ops;
	stage.next = next;
	return stage;
}

static inline void stage_pass(const struct stage *stage, struct record *rec)
{
	stage->next->ops->record(stage->next, rec);
}

/* Tells the ledger that the samples behind @rec will not be shown. */
static inline void stage_leave_out(const struct stage *stage, const struct record *rec,
				   enum left_out_reason reason)
{
	ledger_add_left_out(stage->ledger, reason, rec->sample_count);
}

/* Any stage may refuse the run before its command starts. A live @run has no clocks yet. */
struct error *chain_check(struct stage *first, const struct run_info *run);

/* Before the first record, from the sink backwards. A run that fails to start has only notes. */
void chain_begin(struct stage *first, const struct run_info *run);

/* Sets the time that --time relative counts from. */
void chain_set_origin(struct stage *first, u64 origin);

static inline void chain_record(struct stage *first, struct record *rec)
{
	first->ops->record(first, rec);
}

/* Whether chain_repeat() may be called, which takes a chain that starts with a sink. */
static inline bool chain_can_repeat(const struct stage *first)
{
	return first->ops->repeat;
}

/*
 * Prints the first records of @span without decoding them, for as long as each is a sample with the
 * layout of one that the sink has printed (see sample_is_flat()). Returns how many it has printed.
 */
static inline size_t chain_repeat(struct stage *first, const struct order_span *span)
{
	return first->ops->repeat(first, span);
}

/*
 * A record that only perf2json asked for, such as the COMM that names a thread. It is never a
 * sample, and has no line. Every stage sees it, from the sink backwards.
 */
void chain_own_record(struct stage *first, struct record *rec);

/* The first stage that has ->note prints @note. A format with no place for notes has none. */
void chain_note(struct stage *first, const struct note *note);

/*
 * Every record that is ready has been given, and the output is about to be flushed. In a live run,
 * no record older than @time is still to come. For a recording, @time is 0.
 */
void chain_tick(struct stage *first, u64 time);

/*
 * Comes before the first record that is later than the start of @gap, or as soon as the gap is
 * known. A run's last gap begins at its end, and lasts for ever. Only a run that pairs has others.
 */
void chain_gap(struct stage *first, const struct gap *gap);

/* No more samples will come, so each stage passes on or leaves out the samples that it holds. */
void chain_release(struct stage *first);

/* After the last record and before the closing notes, if chain_begin() was called. */
struct error *chain_end(struct stage *first);

void chain_free(struct stage *first);
