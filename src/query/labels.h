/* Finds the kernel's words for a value of a tracepoint's field. */
#pragma once

#include "store/catalog.h"

struct labels {
	struct idmap fields; /* a number for each run, event and field name that has labels */
	struct idmap values; /* the label's id, by value and that number */
};

void labels_init(struct labels *labels, const struct catalog *catalog);
void labels_free(struct labels *labels);

/* NULL if the value has none. */
const char *labels_find(const struct labels *labels, const struct catalog *catalog, uint32_t run,
			uint32_t field, uint64_t value);
