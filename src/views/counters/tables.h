/* The output of `pdb counters`. */
#pragma once

#include "output/output.h"
#include "views/counters/growth.h"

/* The counts, and a sentence for each counter that is rising. */
void counters_put_heading(struct output *output, const struct counter_summary *summary);
void counters_put_gate(struct output *output, const struct growth_gate *gate);
void counters_put_rows(struct output *output, const struct counter_summary *summary, size_t count);
void counters_put_ratios(struct output *output, const struct counter_summary *summary,
			 size_t count);
void counters_put_advice(struct output *output, const struct counter_summary *summary);

/* At most `limit` points, counter by counter. */
struct error *counters_put_points(struct output *output, struct counter_selection *selection,
				  size_t limit);
