#include "lib/plan/copies.h"

#include <assert.h>
#include <string.h>

#include "lib/base/idmap.h"

/* Copies each target once, so that events still share it and its threads are listed only once. */
static struct target *copy_target(struct copies *copies, const struct target *target,
				  struct idmap *copied)
{
	struct target *copy = idmap_get(copied, (uintptr_t)target);

	if (copy)
		return copy;
	copy = targets_add(&copies->targets);
	target_complete(copy, target);
	copy->kind = target->kind;
	idmap_put(copied, (uintptr_t)target, copy);
	return copy;
}

void copies_make(struct copies *copies, const struct events *events)
{
	struct idmap copied = { 0 };

	for (size_t i = 0; i < events->count; i++) {
		struct event **link = MEM_PUSH(copies->events.items, copies->events.count);

		for (const struct event *event = events->items[i]; event; event = event->fallback) {
			*link = mem_dup(event, sizeof(*event));
			(*link)->target = copy_target(copies, event->target, &copied);
			link = &(*link)->fallback;
		}
	}
	idmap_clear(&copied, NULL);
}

void copies_drop(struct copies *copies, size_t index)
{
	assert(index < copies->events.count);

	struct events *events = &copies->events;
	AUTO_FREE struct event *event = events->items[index];

	events->items[index] = event->fallback;
	if (!event->fallback)
		memmove(&events->items[index], &events->items[index + 1],
			(--events->count - index) * sizeof(*events->items));
}

void copies_free(struct copies *copies)
{
	while (copies->events.count)
		copies_drop(copies, copies->events.count - 1);
	free(TAKE(copies->events.items));
	targets_free(&copies->targets);
}
