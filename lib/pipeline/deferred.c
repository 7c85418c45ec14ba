#include "lib/pipeline/deferred.h"

#include "lib/base/mem.h"

struct chain {
	size_t size;
	u8 frames[];
};

void deferred_add(struct deferred *deferred, const struct record *rec)
{
	struct cursor c = cursor_over(rec->body);
	u64 cookie = cursor_u64(&c);
	struct bytes frames = cursor_array(&c, cursor_u64(&c), 8);
	struct chain *chain = mem_alloc(sizeof(*chain) + frames.size);

	chain->size = frames.size;
	if (frames.size)
		memcpy(chain->frames, frames.data, frames.size);
	free(idmap_put(&deferred->chains, cookie, chain));
}

void deferred_forget(struct deferred *deferred, const struct record *rec)
{
	struct cursor c = cursor_over(rec->body);

	free(idmap_remove(&deferred->chains, cursor_u64(&c)));
}

bool deferred_join(struct deferred *deferred, struct sample *sample)
{
	struct bytes *callchain = &sample->callchain;

	if (!(sample->fields & PERF_SAMPLE_CALLCHAIN) || callchain->size < 16)
		return true;

	size_t kept = callchain->size - 16;

	if (load_u64(callchain->data + kept) != PERF_CONTEXT_USER_DEFERRED)
		return true;

	const struct chain *chain =
		idmap_get(&deferred->chains, load_u64(callchain->data + kept + 8));

	if (!chain)
		return false;
	deferred->joined = mem_resize(deferred->joined, kept + 8 + chain->size);
	memcpy(deferred->joined, callchain->data, kept);
	deferred->joined[kept / 8] = PERF_CONTEXT_USER;
	memcpy(deferred->joined + kept / 8 + 1, chain->frames, chain->size);
	*callchain = (struct bytes){ (u8 *)deferred->joined, kept + 8 + chain->size };
	return true;
}

void deferred_free(struct deferred *deferred)
{
	idmap_clear(&deferred->chains, free);
	free(TAKE(deferred->joined));
}
