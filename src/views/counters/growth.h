/* What to make of the counters that are rising: the gate, and how to find the code that leaks. */
#pragma once

#include "views/counters/summary.h"

enum growth_result { GROWTH_PASSED, GROWTH_FAILED, GROWTH_CANNOT_TELL };
extern const char *const growth_result_names[];

struct growth_gate {
	enum growth_result result;
	char *reason; /* NULL if it passed; the caller owns it */
};

struct growth_gate growth_check(const struct counter_summary *summary);

/* All zeroes is none. */
struct leak_advice {
	const struct counter *counter;
	const char *cache; /* of the slab, if the log names one */
	char *finding;     /* a sentence that leads up to the command */
	char *record, *analyse;
};

/* For the counter of memory that says most about where it goes. */
struct leak_advice leak_advice_find(const struct counter_summary *summary);
void leak_advice_free(struct leak_advice *advice);
