/* One function's share of the profile, for each value of a label. */
#pragma once

#include "fleet/capture.h"
#include "statistics/distributions.h"

struct trend_request {
	const char *function, *key;
	const char *event; /* NULL: the first of the first capture */
};

/* Fractions. The interval is NAN for a single capture. */
struct trend_share {
	double value;
	struct interval interval;
};

struct trend_row {
	const char *label; /* NULL for the captures that lack it */
	size_t captures;
	struct trend_share self, total;
};

/* All zeroes is empty. The rows are in the order of their labels, as versions sort. */
struct trend {
	VEC(struct trend_row) rows;
	VEC(const char *) functions; /* the full names that count */
	struct strpool texts;
	const char *event;
	size_t without_event; /* captures */
};

/* It points into `captures`, of which there must be some. */
struct error *trend_find(struct trend *trend, struct client *client,
			 const struct captures *captures, struct trend_request request);
void trend_free(struct trend *trend);
