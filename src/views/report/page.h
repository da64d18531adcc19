/* The one-file HTML report. Its parts are packed one by one, and then put into the page. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "views/diff/diff.h"
#include "views/info/overview.h"
#include "views/leaks/leaks.h"
#include "views/report/code.h"

/* An option that `pdb top` needs in order to print the report's numbers. */
struct report_option {
	const char *name, *value; /* a flag has no value */
	bool is_filter;           /* else it says how to read a capture */
};

struct report_heading {
	const char *title;
	const char *path; /* as it was typed */
	VEC(struct report_option) options;
	const struct report_listings *listings;
	bool counts_inlines_apart;
	const struct overview *overview; /* its warnings head the page */
};

/* The report's cells must have been merged. It comes last, since other parts add threads. */
void pack_profile(struct buffer *parts, const struct report *report,
		  const struct report_heading *heading);
void pack_listing(struct buffer *parts, const struct report_listing *listing);
struct error *pack_info(struct buffer *parts, const struct database *database,
			const struct overview *overview);
/* The thread states, spans and counters of the first run that the filters keep, if it has any. */
struct error *pack_history(struct buffer *parts, struct report *report, struct warnings *warnings);

struct leak_packing {
	struct buffer *parts;
	struct report *report;
	const struct annotate_options *sources; /* NULL to quote none */
	struct report_listings *listings;       /* which lists the files that are quoted */
	size_t part_count;
};

/* Once for each kind of memory and each word for --by. */
struct error *pack_leaks(struct leak_packing *packing, const struct leaks *leaks, const char *by);
void pack_diff(struct buffer *parts, const struct diff *diff);

void report_write(FILE *stream, const struct buffer *parts);
