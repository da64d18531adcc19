/*
 * A hash map from a (64-bit, 32-bit) key to an id, usually an index into an array. Ids start at
 * 1 throughout pdb, and 0 means none. All zeroes is an empty map.
 */
#pragma once

#include <stddef.h>

#include "base/hash.h"
#include "base/macros.h"

struct idmap_slot {
	uint64_t key;
	uint32_t subkey, id;
};

struct idmap {
	struct idmap_slot *slots;
	size_t count, capacity;
};

void idmap_grow(struct idmap *map);

static inline struct idmap_slot *idmap_probe(const struct idmap *map, uint64_t key, uint32_t subkey)
{
	size_t mask = map->capacity - 1;
	for (size_t i = hash_pair(key, subkey) & mask;; i = (i + 1) & mask) {
		struct idmap_slot *slot = &map->slots[i];
		if (!slot->id || (slot->key == key && slot->subkey == subkey))
			return slot;
	}
}

static inline uint32_t idmap_get(const struct idmap *map, uint64_t key, uint32_t subkey)
{
	return map->count ? idmap_probe(map, key, subkey)->id : 0;
}

/* Starts fetching the key's slot from memory, for a look-up that will follow. */
static inline void idmap_prefetch(const struct idmap *map, uint64_t key, uint32_t subkey)
{
	if (map->slots)
		prefetch(&map->slots[hash_pair(key, subkey) & (map->capacity - 1)]);
}

/* Where the key's id is kept. If that holds 0, the key is new and the caller must store an id
 * there before it uses the map again. */
static inline uint32_t *idmap_at(struct idmap *map, uint64_t key, uint32_t subkey)
{
	if (map->count * 4 >= map->capacity * 3)
		idmap_grow(map);
	struct idmap_slot *slot = idmap_probe(map, key, subkey);
	if (!slot->id) {
		slot->key = key;
		slot->subkey = subkey;
		map->count++;
	}
	return &slot->id;
}

/* Numbers the keys from 1, in the order in which they are first seen. */
static inline uint32_t idmap_number(struct idmap *map, uint64_t key, uint32_t subkey)
{
	uint32_t *number = idmap_at(map, key, subkey);
	if (!*number)
		*number = (uint32_t)map->count;
	return *number;
}

/* Returns the id that the key had, or 0. */
uint32_t idmap_remove(struct idmap *map, uint64_t key, uint32_t subkey);
/* Leaves the map empty. */
void idmap_free(struct idmap *map);
