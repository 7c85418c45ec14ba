/*
 * The one place that counts what is missing from the output: records that were lost before
 * perf2json read them, and samples that were read and that a stage left out.
 *
 * A dropped record can be reported twice: in a LOST record, which the kernel writes once its ring
 * has room again, and in a total that is read at the end. The ledger takes both, and says how
 * much of the totals no record has reported. Every figure of loss in the output comes from here.
 */
#pragma once

#include "lib/record/source.h"

/* Why a sample that was read is in no line, row, stack or slice. */
enum left_out_reason {
	LEFT_OUT_UNSELECTED,  /* the user's options passed over it, or it only served a wait */
	LEFT_OUT_UNPAIRED,    /* it lacks the other half of its pair */
	LEFT_OUT_NO_WEIGHT,   /* it lacks the field of --weight */
	LEFT_OUT_NO_TIME,     /* it has no timestamp, which a trace needs */
	LEFT_OUT_UNDECODABLE, /* it has an error, and the format has no line for that */
	LEFT_OUT_LIMIT,	      /* a stated limit, or the memory, had no room for it */
	LEFT_OUT_REASONS
};

/* A zeroed ledger is empty. Only the ledger_*() functions write to it. */
struct ledger {
	u64 lost;	     /* the sum of the LOST and LOST_SAMPLES records that were printed */
	u64 own_lost;	     /* records of perf2json's own events; not in ->lost */
	u64 missed_hits;     /* of the loss, a probe's hits that the kernel never wrote to a ring */
	u64 abandoned;	     /* records that a second Ctrl-C left unprinted */
	bool is_lower_bound; /* more may have been lost than was counted */
	bool is_uncounted;   /* records were probably lost, and nothing tells how many */
	u64 left_out[LEFT_OUT_REASONS]; /* samples */

	struct ring_loss *rings;
	struct source_loss *sources;
	size_t ring_count, source_count;
};

/* The kernel has written a LOST record for @count records to @ring. It need not be printed. */
void ledger_note_reported(struct ledger *ledger, size_t ring, u64 count);

/* @rec, a LOST or LOST_SAMPLES, is printed. @owner is the event that lost them, or null. */
void ledger_note_printed(struct ledger *ledger, const struct record *rec,
			 const struct source *owner);

/* Adds to the total that @ring has dropped, by what its fds say at the end. */
void ledger_add_ring_total(struct ledger *ledger, size_t ring, u64 count);

/*
 * Adds to the total that @source has dropped. Unless the figure @is_exact, it may include other
 * things, such as a clock's missed ticks, and no LOST record is made from it.
 */
void ledger_add_source_total(struct ledger *ledger, const struct source *source, u64 count,
			     bool is_exact);

static inline void ledger_add_left_out(struct ledger *ledger, enum left_out_reason reason,
				       u64 samples)
{
	ledger->left_out[reason] += samples;
}

void ledger_add_own_loss(struct ledger *ledger, u64 count);
void ledger_add_missed_hits(struct ledger *ledger, const struct source *source, u64 count);
void ledger_add_abandoned(struct ledger *ledger, u64 count);
void ledger_mark_lower_bound(struct ledger *ledger);

/* Records were lost, in unknown number. This fails --strict. The caller warns of the cause. */
void ledger_mark_uncounted(struct ledger *ledger);

/*
 * How many records @ring dropped that no LOST record reported. If @ring is ->ring_count, the
 * result is the loss that only the events' totals show, and that belongs to no one ring.
 */
u64 ledger_unreported(const struct ledger *ledger, size_t ring);

/* The sums, over all rings, of the LOST records and of the totals. */
u64 ledger_reported(const struct ledger *ledger);
u64 ledger_totals(const struct ledger *ledger);

/* What @source has lost: in its rings, and in the hardware. */
u64 ledger_lost_by(const struct ledger *ledger, const struct source *source);

/* The part of the total of @source that is sure to be records. */
u64 ledger_exact_total(const struct ledger *ledger, const struct source *source);

void ledger_free(struct ledger *ledger);
