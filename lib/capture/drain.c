#include "lib/capture/drain.h"

#include <assert.h>

#include "lib/base/clock.h"
#include "lib/capture/existing.h"
#include "lib/capture/loss.h"
#include "lib/host/procfs.h"
#include "lib/live/counts.h"
#include "lib/live/total.h"
#include "lib/plan/record_size.h"
#include "lib/record/aux_record.h"

/* While the queue is full, READ records collect in the unqueued pass, up to this many bytes. */
#define WAITING_COUNTS_MAX (16 << 20)

#define RECORD_SIZE_MAX 65536

void drain_init(struct drain *drain, struct session *session, const struct catalog *catalog,
		struct queue *queue)
{
	*drain = (struct drain){ session, catalog, queue, .pass = pass_new() };
	queue_init_lock(&drain->lock);
}

void drain_existing(struct drain *drain, enum event_role role, u64 time)
{
	existing_gather(drain->session, drain->catalog, role, time, drain->pass);
}

/*
 * Under ulimit -v, running out of address space would end the run, whereas a full queue only causes
 * counted loss. So the queue, one pass, and the records held for time order each get an eighth of
 * the free address space.
 */
void drain_begin(struct drain *drain)
{
	u64 free_space = limits_free_address_space();

	drain->pass_limit = free_space == LIMIT_NONE ? SIZE_MAX : free_space / 8 + 1;
	drain->queue->limit = min_u64(drain->queue->limit, drain->pass_limit);
	drain_rings(drain);
}

static void warn_of_damage(struct drain *drain, size_t size)
{
	drain->pass->has_gap = true;
	if (drain->found_damage)
		return;
	drain->found_damage = true;
	error_hint(warnings_add(&drain->pass->warnings,
				"a record in a ring has an impossible size, so the %zu bytes from "
				"there on were dropped; the kernel does that when a sample "
				"exceeds 65535 bytes or a backward ring",
				size),
		   "lower sample_stack_user, sample fewer fields, or raise --pages");
}

/*
 * A LOST record also counts the lost records of perf2json's own events, which the user never asked
 * for. Subtracts those from @count, the count of a LOST record in ring @index, so that samples plus
 * loss still equals the hits. If an fd's lost count already includes later loss, too much is
 * subtracted here, and that much less from the next LOST record.
 */
static u64 take_off_own_loss(struct drain *drain, size_t index, u8 *count)
{
	const struct session *s = drain->session;
	u64 own = 0, lost = load_u64(count);

	plan_for_each(p, &s->plan)
		if (p->event->role != ROLE_REQUESTED && p->attr.read_format & PERF_FORMAT_LOST)
			own += total_lost_now(p, &s->fds, index);
	while (drain->ring_count <= index)
		(void)MEM_PUSH(drain->own_taken_off, drain->ring_count);
	own = min_u64(own - min_u64(own, drain->own_taken_off[index]), lost);
	drain->own_taken_off[index] += own;
	lost -= own;
	memcpy(count, &lost, sizeof(lost));
	return lost;
}

/* Counts the records and the loss in @batch, and truncates it at a header of impossible size. */
static void inspect(struct drain *drain, struct ring *ring, struct batch *batch)
{
	u64 records = 0;
	size_t at = 0;

	for (size_t size; (size = ring_record_size(batch->data + at, batch->size - at));
	     at += size) {
		const u8 *data = batch->data + at;
		u32 type = record_header_at(data).type;

		ring->largest = max_u64(ring->largest, size);
		if (type == PERF_RECORD_SAMPLE) {
			size_t run = record_run_size((struct bytes){ data, batch->size - at },
						     record_header_at(data));

			records += run / size - 1;
			size = run;
		}
		records++;
		if (type == PERF_RECORD_LOST && size >= 3 * sizeof(u64))
			drain->lost += take_off_own_loss(drain, ring - drain->session->rings.items,
							 batch->data + at + 2 * sizeof(u64));
	}
	if (at < batch->size)
		warn_of_damage(drain, batch->size - at);
	batch->size = at;
	drain->records += records;
}

/* Whether the kernel may have dropped records after the last that was taken from a forward ring. */
static bool has_overflowed(const struct session *s, size_t index)
{
	const struct ring *ring = &s->rings.items[index];

	return ring->position == ring->seen_head &&
	       loss_ring_was_full(
		       ring, plan_largest_record(s->plan.rings[index].first, s->limits.max_stack));
}

/* Adds to the pass the bytes that each AUX record in @batch names. */
static void take_aux(struct drain *drain, size_t index, const struct batch *batch)
{
	struct ring *ring = &drain->session->rings.items[index];
	struct aux_body body;

	for (size_t at = 0; at < batch->size; at += record_header_at(batch->data + at).size) {
		if (!aux_body_at(batch->data + at, &body) || !aux_body_names_bytes(&body) ||
		    !body.size || body.size > ring->aux.size)
			continue;

		struct batch *piece = batch_new_aux(AUX_OF_RING | index, body.offset, body.size);

		piece->aux_was_full = ring_take_aux(ring, body.offset, piece->data, body.size);
		pass_add(drain->pass, piece);
	}
}

static void add_batch(struct drain *drain, size_t index, struct batch *batch)
{
	const struct plan *plan = &drain->session->plan;
	struct ring *ring = &drain->session->rings.items[index];
	size_t size = batch->size;

	inspect(drain, ring, batch);
	if (ring->aux.size)
		take_aux(drain, index, batch);
	if (batch->size < size || has_overflowed(drain->session, index))
		batch->full_until = session_now(drain->session);
	batch->has_one_thread = plan->rings[index].cpu < 0;
	batch->has_one_event = plan->rings[index].exclusive;
	batch->like = drain->catalog->sources[plan->rings[index].first - plan->events];
	batch->ring = index;
	batch->exclusive = plan->rings[index].exclusive;
	batch->replayed = ring->backward;
	pass_add(drain->pass, batch);
}

static void take_forward(struct drain *drain, size_t index)
{
	const struct rings *rings = &drain->session->rings;
	struct ring *ring = &rings->items[index];
	size_t share = max_u64(drain->pass_limit / rings->count, RECORD_SIZE_MAX);
	size_t pending = ring_pending(ring);
	size_t size = pending > share ? ring_whole_records(ring, share) : pending;

	if (!size)
		return;

	struct batch *batch = batch_new(NULL, size);

	drain->pass->is_partial |= size < pending;
	ring_take(ring, batch->data, size);
	add_batch(drain, index, batch);
}

static void take_backward(struct drain *drain, size_t index)
{
	struct ring *ring = &drain->session->rings.items[index];
	struct batch *batch = batch_new(NULL, ring->size);
	u64 earlier_head = ring->position;

	batch->size = ring_dump(ring, batch->data);
	batch->follows_gap = batch->size < earlier_head - ring->position;
	if (ring->damage)
		warn_of_damage(drain, ring->damage);

	/* Shrink the batch, since the queue's limit counts only the bytes that are used. */
	add_batch(drain, index, batch_resize(batch, batch->size));
}

static size_t queue_pass(struct drain *drain, bool is_stopped)
{
	const struct rings *rings = &drain->session->rings;
	struct pass *pass = drain->pass;

	assert(pass); /* no pass follows the last */
	pass->time = session_now(drain->session);
	pass->began = clock_now();
	for (size_t i = 0; i < rings->count; i++) {
		if (rings->items[i].header && !rings->items[i].backward)
			take_forward(drain, i);
		else if (rings->items[i].header && drain->dump_wanted)
			take_backward(drain, i);
	}
	drain->dump_wanted = false;
	drain->drained_at = pass->ended = clock_now();
	pass->is_last = is_stopped && !pass->is_partial;
	drain->pass = pass->is_last ? NULL : pass_new();

	size_t size = pass->size;

	queue_push(drain->queue, pass);
	return size;
}

size_t drain_rings(struct drain *drain)
{
	size_t size = 0;

	pthread_mutex_lock(&drain->lock);
	if (queue_is_full(drain->queue))
		drain->ever_full = true;
	else if (drain->pass)
		size = queue_pass(drain, false);
	pthread_mutex_unlock(&drain->lock);
	return size;
}

void drain_note_enabled(struct drain *drain)
{
	pthread_mutex_lock(&drain->lock);
	drain->pass->enabled_at = session_now(drain->session);
	existing_find_sleepers(drain->session, drain->pass);
	pthread_mutex_unlock(&drain->lock);
}

void drain_note_disabling(struct drain *drain)
{
	pthread_mutex_lock(&drain->lock);
	drain->is_disabling = true;
	drain->pass->disabled_at = session_now(drain->session);
	pthread_mutex_unlock(&drain->lock);
}

void drain_counts(struct drain *drain)
{
	const struct session *s = drain->session;

	pthread_mutex_lock(&drain->lock);
	if (drain->pass->size < min_u64(WAITING_COUNTS_MAX, drain->pass_limit))
		counts_gather(s, drain->catalog, session_now(s), drain->pass);
	pthread_mutex_unlock(&drain->lock);
}

void drain_dump(struct drain *drain)
{
	pthread_mutex_lock(&drain->lock);
	if (!drain->dump_wanted && queue_is_full(drain->queue))
		error_hint(
			warnings_add(&drain->pass->warnings,
				     "SIGUSR2 came while the buffer was full, so its dump was put "
				     "off until there was room"),
			"raise --buffer, or write to a file");
	drain->dump_wanted = true;
	pthread_mutex_unlock(&drain->lock);
}

void drain_finish(struct drain *drain)
{
	pthread_mutex_lock(&drain->lock);
	drain->dump_wanted = true;
	queue_pass(drain, true);
	pthread_mutex_unlock(&drain->lock);
}

bool drain_is_finished(struct drain *drain)
{
	pthread_mutex_lock(&drain->lock);

	bool finished = !drain->pass;

	pthread_mutex_unlock(&drain->lock);
	return finished;
}

void drain_free(struct drain *drain)
{
	pass_free(drain->pass);
	free(drain->own_taken_off);
	pthread_mutex_destroy(&drain->lock);
}
