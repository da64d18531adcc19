/* The names of a run's spans. One enters the catalog only when a span is stored with it. */
#pragma once

#include "store/catalog.h"

struct span_label {
	struct span_name is;
	uint32_t row;   /* in the catalog, or 0 */
	bool has_ended; /* some span with it has had an end */
};

/* Starts as all zeroes but for `catalog`. */
struct span_labels {
	struct catalog *catalog;
	VEC(struct span_label) all;
	struct idmap variants, index;
};

/* Ids count from 1. The texts are copied. */
uint32_t span_labels_find(struct span_labels *labels, struct span_name name);
uint32_t span_labels_row(struct span_labels *labels, uint32_t label);
void span_labels_free(struct span_labels *labels);
