#include "lib/script/runner_aux.h"

#include <sys/syscall.h>

#include "lib/record/aux_record.h"
#include "lib/script/runner_open.h"
#include "ring.h"

/* The kernel overwrites a read-only AUX area, and the AUX records then do not locate any bytes. */
static bool can_drain(const struct runner *r, const struct runner_mapping *m)
{
	return m->has_aux_data && m->writable && m->process == r->process;
}

/* A record may wrap round the ring's end, but none of its words does. */
static u64 word_at(struct bytes ring, u64 position)
{
	return load_u64(ring.data + position % ring.size);
}

static void log_bytes(struct runner *r, const struct runner_mapping *aux, struct mmap_page *page,
		      const struct aux_body *body)
{
	struct ring_span span = ring_span_at((struct bytes){ (const u8 *)aux->page, aux->size },
					     body->offset, body->size);

	runner_log(r, (struct log_entry){ LOG_AUX, .ring = (s32)(aux->ring - r->rings),
					  .ret = ring_aux_is_full(page, page->aux_tail, aux->size),
					  .value = body->offset, .size = body->size });
	runner_log_bytes(r, span.first.data, span.first.size);
	runner_log_bytes(r, span.second.data, span.second.size);
}

void runner_drain_aux(struct runner *r, const struct runner_mapping *mapping, u64 from, u64 size)
{
	struct bytes ring = { (const u8 *)mapping->page + r->page_size, mapping->ring->size };
	const struct runner_mapping *aux = mapping->ring->has_aux ? r->shared->last_mapping : NULL;

	while (aux && (aux->ring != mapping->ring || !can_drain(r, aux)))
		aux = aux->prev;
	for (u64 at = from, length; aux && at - from < size; at += length) {
		u64 words[1 + sizeof(struct aux_body) / 8];
		struct aux_body body;

		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			words[i] = word_at(ring, at + 8 * i);
		length = ring_record_size((const u8 *)words, size - (at - from));
		if (!length)
			return;
		if (!aux_body_at((const u8 *)words, &body) || !aux_body_names_bytes(&body) ||
		    !body.size || body.size > aux->size)
			continue;
		log_bytes(r, aux, mapping->page, &body);
		if (mapping->writable)
			ring_store_aux_tail(mapping->page, body.offset + body.size);
	}
}

void runner_stop_aux(struct runner *r, const struct runner_fd *fd)
{
	for (const struct runner_mapping *m = r->shared->first_mapping; m; m = m->next)
		if ((!fd || m->fd == fd) && can_drain(r, m) && runner_has_open(r, m->fd))
			syscall(SYS_ioctl, m->fd->number, PERF_IOC_DISABLE, 0L);
}
