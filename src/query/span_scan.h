/* Goes through the spans that the filters choose: those of the import, or those of two events. */
#pragma once

#include "query/selection.h"
#include "store/span.h"

struct named_span {
	struct span
		is; /* whole, even if it crosses an edge of --time. Its name is 0 if not stored. */
	uint32_t run;
	/* Equal names have equal addresses, and last as long as the scanner. */
	const char *name;
	const char *source;
	bool is_asynchronous;
};

struct named_spans {
	struct named_span *items;
	size_t count, capacity;
};

typedef struct error *(*span_visitor)(void *context, const struct named_span *span);

struct span_scanner {
	const struct selection *selection;
	struct span_choice choice; /* the filter's, which the caller may change before a scan */
	struct strpool texts;
	uint64_t unmatched_ends; /* of two events, in the last scan */
};

static inline struct span_scanner span_scanner_of(const struct selection *selection)
{
	return (struct span_scanner){ .selection = selection, .choice = selection->filter.spans };
}

void span_scanner_free(struct span_scanner *scanner);

/* In no order of time. Unfinished spans and instants come too, unless the choice is by length. */
struct error *span_scan(struct span_scanner *scanner, span_visitor visit, void *context);
/* The same, into `out` and by their starts, outer ones first. Release it with vec_free(). */
struct error *span_scan_into(struct span_scanner *scanner, struct named_spans *out);

/* For a scan that found nothing, with what there is instead. */
NEVER_NULL struct error *span_scan_empty_error(const struct span_scanner *scanner);

static inline int64_t span_length(const struct span *span)
{
	return span->end - span->start;
}

/* The part of it that --time keeps. */
struct time_window span_kept_part(const struct selection *selection, const struct named_span *span);

/* For qsort(), of named spans. */
int span_compare_starts(const void *left, const void *right);
int span_compare_slowest(const void *left, const void *right);
