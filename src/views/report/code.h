/* The instructions and source lines of a report's hottest functions. */
#pragma once

#include "views/annotate/annotate.h"
#include "views/report/report.h"

struct report_listing {
	uint32_t function; /* the report's */
	struct annotation
		annotation; /* its costs mix all events, so only the cells' mean anything */
};

struct report_listings {
	struct report_listing *items;
	size_t count, capacity;
	VEC(struct annotated_file) files; /* of them all and of the quotes, each once */
	struct annotation quotes;         /* holds the source around the lines of leaks */
};

/*
 * Annotates the `limit` functions with the most self cost in each event, and the hottest of as many
 * threads, and gives their cells a row. It must come before report_merge_cells(). Call
 * report_listings_free() even if it fails.
 */
struct error *report_annotate(struct report *report, size_t limit,
			      const struct annotate_options *options, struct report_listings *out);
void report_gather_files(struct report_listings *listings);
void report_listings_free(struct report_listings *listings);
