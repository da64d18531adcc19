/* The names that people see: each as short as it can be while it differs from all the others. */
#pragma once

#include <stdbool.h>

#include "base/strpool.h"

struct shown_name {
	const char *full;
	const char *file;  /* NULL unless that is all that tells it from another */
	const char *shown; /* the result */
};

/* Entries with equal full names and files get equal results, which last as long as `pool`. With
 * `keeps_full`, a name is only given its file. */
void shown_names_choose(struct shown_name *names, size_t count, bool keeps_full,
			struct strpool *pool);
