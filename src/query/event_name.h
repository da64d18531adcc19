/* Takes apart the names that perf gives to events, such as "cpu_core/cycles,period=1000/Pu". */
#pragma once

#include "base/strpool.h"
#include "store/catalog.h"

struct event_name {
	/* The kind of core that counted it, such as "cpu_core"; NULL if the name gives none. */
	const char *core_pmu;
	const char *plain; /* the name without that: "cycles:Pu" */
	/* What is counted, in one spelling and without how it is sampled: "cycles:u". */
	const char *quantity;
};

/* The texts are interned in `pool`. */
struct event_name event_name_parse(const struct event *event, struct strpool *pool);
