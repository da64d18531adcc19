/* Reads spans, from only those blocks that may have some of the wanted ones. Format 1 has none. */
#pragma once

#include "store/database.h"
#include "store/span.h"

struct span_query {
	int64_t from, to;  /* those that overlap from <= time < to, whole */
	const bool *names; /* by id: those to visit; NULL for all */
};

/* One with no length belongs to the range that holds its moment. */
static inline bool span_overlaps(const struct span *span, int64_t from, int64_t to)
{
	return span->start < to && (span->end > from || span->start >= from);
}

/* The span is valid for the call. */
typedef struct error *(*span_handler)(void *context, const struct span *span);

/* Goes run by run, and only roughly by time: a span comes after those that are in it. */
struct error *span_reader_read(const struct database *database, const struct span_query *query,
			       span_handler handle, void *context);
