/* The counters that a query chooses, and their values within its time. */
#pragma once

#include "query/selection.h"
#include "store/counter_reader.h"

/* The names of the shared filters that apply to counters. It ends in NULL. */
extern const char *const counter_filter_names[];

struct counter_selection {
	struct selection selection;
	const struct catalog *catalog;
	VEC(uint32_t) counters; /* the catalog's ids, in order */
	struct counter_reader reader;
	struct counter_points points;
};

/* `patterns` are regular expressions, of which a name must match one if there are any. Fails if
 * nothing is left, unless the filter may match nothing. Call counter_selection_close() even then.
 */
struct error *counter_selection_open(struct counter_selection *out, const struct database *database,
				     const struct filter *filter, struct name_list patterns);
void counter_selection_close(struct counter_selection *selection);

/* A point, and the time that it speaks for, as far as --time keeps that. */
struct counter_piece {
	struct counter_point point; /* its time is moved to the edge if it lies outside */
	int64_t start, end;
	double part; /* how much of a count's interval is kept, up to 1 */
};

struct counter_series {
	const struct counter *counter;
	VEC(struct counter_piece) pieces;
};

/* Replaces what `series` holds. The counter need not be one of those chosen. */
struct error *counter_series_load(struct counter_selection *selection, uint32_t counter,
				  struct counter_series *series);
void counter_series_free(struct counter_series *series);

struct counter_totals {
	double min, mean, max, first, last;
	double total;   /* NAN where a sum means nothing */
	double covered; /* nanoseconds */
	double counted; /* the mean share; 0 if unknown */
};

/* All are NAN if there are no pieces. */
struct counter_totals counter_series_totals(const struct counter_series *series);

static inline double counter_piece_length(const struct counter_piece *piece)
{
	return (double)piece->end - (double)piece->start;
}

/* Seconds from the start of the counter's run. */
static inline double counter_seconds(const struct catalog *catalog, const struct counter *counter,
				     int64_t time)
{
	return (double)((long double)time - MAX(catalog->runs.items[counter->run].start_time, 0)) /
	       1e9;
}
