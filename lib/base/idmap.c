#include "lib/base/idmap.h"

#include "lib/base/cursor.h"
#include "lib/base/mem.h"

u64 idmap_key(struct bytes bytes)
{
	u64 hash = idmap_mix(0, bytes.size);
	size_t at = 0;

	for (; at + 8 <= bytes.size; at += 8)
		hash = idmap_mix(hash, load_u64(bytes.data + at));
	for (; at < bytes.size; at++)
		hash = idmap_mix(hash, bytes.data[at]);
	return hash;
}

static void grow(struct idmap *map)
{
	struct idmap old = *map;

	map->capacity = old.capacity ? 2 * old.capacity : 16;
	map->slots = mem_array(map->capacity, sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].value)
			*idmap_probe(map, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

void *idmap_put(struct idmap *map, u64 key, void *value)
{
	if (2 * (map->count + 1) > map->capacity)
		grow(map);

	struct idmap_slot *slot = idmap_probe(map, key);
	void *old = slot->value;

	*slot = (struct idmap_slot){ key, value };
	map->count += !old;
	return old;
}

void *idmap_remove(struct idmap *map, u64 key)
{
	void *old = idmap_get(map, key);

	if (!old)
		return NULL;

	size_t mask = map->capacity - 1;
	size_t hole = idmap_probe(map, key) - map->slots;

	/* A search stops at a free slot, so move back each later entry that the hole would hide. */
	for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		if (((i - idmap_home(map, map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
	return old;
}

void idmap_clear(struct idmap *map, void (*release)(void *value))
{
	for (size_t i = 0; release && i < map->capacity; i++)
		if (map->slots[i].value)
			release(map->slots[i].value);
	free(map->slots);
	*map = (struct idmap){ 0 };
}
