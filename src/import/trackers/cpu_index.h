/* Numbers CPUs from 1, in the order in which they are first seen. Every record asks for its own. */
#pragma once

#include "base/idmap.h"

#define COMMON_CPUS 512

/* All zeroes is empty. Release it by freeing `all`. */
struct cpu_index {
	struct idmap all;
	uint32_t common[COMMON_CPUS]; /* the same numbers, with no hashing */
};

static inline uint32_t cpu_index_number(struct cpu_index *index, int32_t cpu)
{
	uint32_t key = (uint32_t)cpu;
	if (key < COMMON_CPUS && index->common[key])
		return index->common[key];
	uint32_t number = idmap_number(&index->all, key, 0);
	if (key < COMMON_CPUS)
		index->common[key] = number;
	return number;
}
