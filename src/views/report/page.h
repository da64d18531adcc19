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
};

struct report_heading {
	const char *title;
	const char *path; /* as it was typed */
	VEC(struct report_option) options;
	const struct report_listings *listings;
	bool counts_inlines_apart;
	const struct overview *overview; /* its warnings head the page */
};

/* The report's cells must have been merged. */
void pack_profile(struct buffer *parts, const struct report *report,
		  const struct report_heading *heading);
void pack_listing(struct buffer *parts, const struct report_listing *listing);
/* Once for each kind of memory, under a number of its own. The rows must be by stack. */
void pack_leaks(struct buffer *parts, const struct leaks *leaks, size_t number);
void pack_diff(struct buffer *parts, const struct diff *diff);

void report_write(FILE *stream, const struct buffer *parts);
