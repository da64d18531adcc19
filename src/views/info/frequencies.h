/* The time that each CPU spent at each frequency. */
#pragma once

#include "output/output.h"
#include "query/frequency.h"

/* People see it only if a frequency moved, and at most `limit` rows. */
void info_put_frequencies(struct output *output, const struct catalog *catalog,
			  const struct cpu_clocks *clocks, size_t limit);
