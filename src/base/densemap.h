/*
 * An idmap for keys of which one part is an index, such as a parent in a tree. The first key of
 * each index goes into an array, so an index that has only one costs no hashing, and neighbours
 * share the cache. All zeroes is an empty map.
 */
#pragma once

#include "base/idmap.h"
#include "base/vec.h"

struct densemap_slot {
	uint32_t key[2], id;
};

struct densemap {
	VEC(struct densemap_slot) firsts;
	struct idmap others;
};

/* As idmap_at(). */
static inline uint32_t *densemap_at(struct densemap *map, uint32_t index, uint64_t key)
{
	vec_extend_to(&map->firsts, (size_t)index + 1);
	struct densemap_slot *first = &map->firsts.items[index];
	if (!first->id)
		memcpy(first->key, &key, sizeof(key));
	else if (memcmp(first->key, &key, sizeof(key)) != 0)
		return idmap_at(&map->others, key, index);
	return &first->id;
}

static inline void densemap_prefetch(const struct densemap *map, uint32_t index, uint64_t key)
{
	if (index < map->firsts.count)
		prefetch(&map->firsts.items[index]);
	idmap_prefetch(&map->others, key, index);
}

/* Leaves the map empty. */
static inline void densemap_free(struct densemap *map)
{
	vec_free(&map->firsts);
	idmap_free(&map->others);
}
