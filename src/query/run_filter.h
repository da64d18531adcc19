/* The runs that --run and --where choose. */
#pragma once

#include "query/selection.h"

/* The set lasts as long as the database. */
struct run_set run_filter_choose(const struct filter *filter, const struct database *database);
/* Sets the selection's runs, and drops the threads of the others. */
struct error *run_filter_narrow(struct selection *selection);
