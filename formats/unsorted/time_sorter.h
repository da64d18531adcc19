/* Puts any number of items in order of time, through a temporary file if they are many. Items of
 * one time keep the order in which they were added. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

struct time_sorter;

/* It holds about `memory` bytes of items at once. */
struct time_sorter *time_sorter_new(size_t memory);
void time_sorter_free(struct time_sorter *sorter);

struct error *time_sorter_add(struct time_sorter *sorter, int64_t time, struct bytes item);
/* Comes between the last item added and the first taken. */
struct error *time_sorter_finish(struct time_sorter *sorter);
/* Takes the earliest item, which is valid until the next call. Its data is NULL if none is left
 * up to the time `last`. */
struct error *time_sorter_take(struct time_sorter *sorter, int64_t last, int64_t *time,
			       struct bytes *item);
