/* What `counters` and `diff` share when they read counters. */
#pragma once

#include "cli/query.h"
#include "views/counters/summary.h"

extern const struct option counter_name_option;

/* All zeroes is empty. */
struct counter_answer {
	struct counter_selection selection;
	struct counter_summary summary;
};

/* Fails if the database has no counters. */
struct error *counter_query_load(struct counter_answer *answer, const struct arguments *arguments,
				 const struct database *database, const struct filter *filter);
void counter_answer_free(struct counter_answer *answer);

void counter_query_find_warnings(const struct counter_answer *answer, struct warnings *warnings);
