/* Several events side by side for each row, with the ratios between them. */
#pragma once

#include "output/output.h"
#include "query/ratios.h"
#include "query/top.h"

#define MAX_COMPARED_EVENTS 8

struct event_row {
	struct group group;
	struct cost self[MAX_COMPARED_EVENTS], total[MAX_COMPARED_EVENTS];
};

struct event_table {
	struct profile *const *profiles;
	size_t event_count;
	const struct grouping *grouping;
	bool by_total;
	VEC(struct event_row) rows; /* heaviest first, by the first event and then by the others */
	struct ratios ratios;
};

/* Fills in the rows and ratios, given the first four members. */
void event_table_build(struct event_table *table);
void event_table_free(struct event_table *table);

/* The events' totals and their ratios. */
void event_table_put_heading(struct output *output, const struct event_table *table);
void event_table_put_rows(struct output *output, const struct event_table *table, size_t count);
