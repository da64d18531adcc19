/* How long the spans of each name took. */
#pragma once

#include "query/span_scan.h"
#include "query/warnings.h"
#include "statistics/durations.h"

struct span_row {
	const char *name, *source;
	uint32_t run;               /* if the rows are by run; else 0 */
	struct durations durations; /* of the finished ones, shortest first */
	int64_t total, self;
	uint64_t unfinished, lost; /* the second are among the first */
	uint64_t clipped;          /* of the finished ones, by --time */
};

struct span_summary {
	struct selection selection;
	struct span_scanner scanner;
	VEC(struct span_row) rows; /* the largest total first */
	uint64_t finished, unfinished, lost, clipped, unmatched_ends;
};

enum span_rows { ROWS_BY_NAME, ROWS_BY_NAME_AND_RUN };

/* *summary must stay where it is. Call span_summary_free() even if this fails. */
struct error *span_summary_find(struct span_summary *summary, const struct database *database,
				const struct filter *filter, enum span_rows rows);
void span_summary_free(struct span_summary *summary);

/* What was lost, dropped or inferred. */
void span_summary_warn(const struct span_summary *summary, struct warnings *warnings);
