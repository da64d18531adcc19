/* Reads thread states, a thread and a range of time at a time. Format 1 has none. */
#pragma once

#include "store/block_reader.h"
#include "store/thread_interval.h"

/* Enough that following a chain of wakers back and forth loads each block once. */
#define INTERVAL_CACHE_BLOCKS 256

struct interval_reader {
	struct block_index index; /* by life, then time; empty if no run has states */
	struct block_reader blocks;
	struct block cache[INTERVAL_CACHE_BLOCKS];
};

/* Call interval_reader_close() even if this fails. */
struct error *interval_reader_open(struct interval_reader *reader, const struct database *database);
void interval_reader_close(struct interval_reader *reader);

/* It owns nothing, and any number may be in use at once. */
struct interval_cursor {
	struct interval_reader *reader;
	uint32_t life;
	int64_t from, to;
	size_t block, row;
};

/* Goes through the intervals of one thread that overlap from <= time < to, in order. They come
 * whole: the first may start before `from`, and the last end after `to`. `life` is as in struct
 * thread. */
struct interval_cursor interval_cursor_at(struct interval_reader *reader, uint32_t life,
					  int64_t from, int64_t to);
/* It has at most so many intervals left. */
size_t interval_cursor_bound(const struct interval_cursor *cursor);
/* *has_interval is false after the last. */
struct error *interval_cursor_next(struct interval_cursor *cursor, struct thread_interval *interval,
				   bool *has_interval);
