/* Explains why a capture answers less than it could, and what to do about it. */
#pragma once

#include "store/database.h"
#include "views/info/overview.h"

/* No samples, too few, no stacks, or hidden kernel addresses. */
void advice_on_recording(struct warnings *warnings, const struct catalog *catalog, double samples);

/* Stacks that stopped for want of a binary which `symbolize` has found since. */
void advice_on_unwinding(struct warnings *warnings, const struct database *database);

/* The command or step that would name a binary's addresses, and unwind through it; NULL if none is
 * needed or none would. The caller owns it. */
char *advice_on_binary(const struct database *database, const struct binary_coverage *binary);
