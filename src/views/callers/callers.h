/* Who calls a function, and what it calls. */
#pragma once

#include "query/top.h"

/* In each row `total` is the cost of the samples in which that call appears, once or more. */
struct callers {
	struct top_row function; /* if several binaries have one of the name, dso lists them */
	char *binaries;
	struct top_rows callers, callees;
};

/* `typed` is as for function_search(). Call callers_free() even if this fails. */
struct error *callers_find(const struct profile *profile, const char *typed, struct callers *out);
void callers_free(struct callers *callers);
