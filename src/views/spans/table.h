/* The results of `pdb spans`. */
#pragma once

#include "output/output.h"
#include "views/spans/summary.h"

/* The lines above any of its tables, and the JSON keys beside `rows`. */
void spans_put_heading(struct output *output, const struct span_summary *summary);

/* Each writes its first `count` rows. */
void spans_put_rows(struct output *output, const struct span_row *rows, size_t count, bool is_main);
void spans_put_list(struct output *output, const struct selection *selection,
		    const struct named_span *spans, size_t count);

/* The row must have finished spans. */
void spans_put_histogram(struct output *output, const struct span_row *row);
