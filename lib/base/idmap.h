/* A hash table from 64-bit keys to non-null pointers that it does not own. Zeroed, it is empty. */
#pragma once

#include "lib/base/types.h"

struct idmap_slot {
	u64 key;
	void *value; /* null in a free slot */
};

struct idmap {
	struct idmap_slot *slots;
	size_t capacity; /* 0, or a power of two that is at least twice the count */
	size_t count;
};

/* Hashes @bytes into a key. Different bytes can collide, though hardly ever. */
u64 idmap_key(struct bytes bytes);

/* Hashes a series of words into a key: start with a @hash of 0, and mix each @word in. */
static inline u64 idmap_mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * 0xbf58476d1ce4e5b9ULL;
	return hash ^ hash >> 31;
}

static inline size_t idmap_home(const struct idmap *map, u64 key)
{
	return (key * 0x9e3779b97f4a7c15ULL) >> (64 - __builtin_ctzll(map->capacity));
}

/* The slot that holds @key, or the free one where it would go. */
static inline struct idmap_slot *idmap_probe(const struct idmap *map, u64 key)
{
	size_t i = idmap_home(map, key);

	while (map->slots[i].value && map->slots[i].key != key)
		i = (i + 1) & (map->capacity - 1);
	return &map->slots[i];
}

static inline void *idmap_get(const struct idmap *map, u64 key)
{
	return map->count ? idmap_probe(map, key)->value : NULL;
}

/* Both return the value that was there, or null. */
void *idmap_put(struct idmap *map, u64 key, void *value);
void *idmap_remove(struct idmap *map, u64 key);

/* Empties the map, after calling @release, unless it is null, on every value. */
void idmap_clear(struct idmap *map, void (*release)(void *value));
