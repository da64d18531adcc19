/* Draws counters as SVG, a panel for each, on one axis of time. */
#pragma once

#include <stdio.h>

#include "views/counters/summary.h"

/* Draws the summary's first `limit` rows that have several points. Fails if there are none. */
struct error *counters_plot(FILE *stream, struct counter_selection *selection,
			    const struct counter_summary *summary, size_t limit);
