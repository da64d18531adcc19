#include "base/idmap.h"

#include "base/alloc.h"

void idmap_grow(struct idmap *map)
{
	struct idmap old = *map;
	map->capacity = MAX(old.capacity * 2, 16);
	/* A probe reads before it writes, so each untouched page would fault twice. */
	map->slots = xreallocarray(NULL, map->capacity, sizeof(*map->slots));
	memset(map->slots, 0, map->capacity * sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++) {
		if (old.slots[i].id)
			*idmap_probe(map, old.slots[i].key, old.slots[i].subkey) = old.slots[i];
	}
	free(old.slots);
}

uint32_t idmap_remove(struct idmap *map, uint64_t key, uint32_t subkey)
{
	struct idmap_slot *found = map->count ? idmap_probe(map, key, subkey) : NULL;
	if (!found || !found->id)
		return 0;
	uint32_t id = found->id;
	size_t mask = map->capacity - 1, hole = (size_t)(found - map->slots);
	/* Pull back every later entry whose probe passed over the hole. */
	for (size_t i = (hole + 1) & mask; map->slots[i].id; i = (i + 1) & mask) {
		size_t home = hash_pair(map->slots[i].key, map->slots[i].subkey) & mask;
		if (((i - home) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].id = 0;
	map->count--;
	return id;
}

void idmap_free(struct idmap *map)
{
	free(map->slots);
	*map = (struct idmap){ 0 };
}
