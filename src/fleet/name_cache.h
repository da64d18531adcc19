/* The frames, stacks and threads that a pull has fetched so far. Each is fetched once. */
#pragma once

#include "base/strpool.h"
#include "fleet/client.h"
#include "formats/record.h"

struct fetched_stack {
	size_t first; /* in `links` */
	uint32_t depth;
};

struct fetched_thread {
	const char *process, *thread; /* NULL if unknown */
};

/* Rows are numbered from 1 as they are wanted, and fetched many at a time. */
struct wanted_rows {
	struct idmap numbers;
	struct buffer ids; /* of those that are yet to be fetched */
};

/* All zeroes is empty. */
struct name_cache {
	struct strpool texts;
	struct wanted_rows wanted_frames, wanted_stacks, wanted_threads;
	VEC(struct named_frame) frames;
	VEC(struct fetched_stack) stacks;
	VEC(struct fetched_thread) threads;
	VEC(uint32_t) links;            /* the numbers of each stack's frames, leaf first */
	struct idmap functions, builds; /* by name and binary; by file and function */
	VEC(uint32_t) build_counts;     /* by function */
};

/* The row's number, which is an index once name_cache_fetch() has succeeded. */
uint32_t name_cache_want(struct wanted_rows *rows, uint64_t id);
struct error *name_cache_fetch(struct name_cache *names, struct client *client);
void name_cache_free(struct name_cache *names);
