/* Explains why a capture answers less than it could, and what to do about it. */
#pragma once

#include "store/database.h"
#include "views/info/overview.h"

/* No samples, too few, no stacks, or hidden kernel addresses. */
void advise_on_recording(struct warnings *warnings, const struct catalog *catalog, double samples);

/* Stacks that stopped for want of a binary which `symbolize` has found since. */
void advise_on_unwinding(struct warnings *warnings, const struct database *database);

/* The command or step that would name a binary's addresses, and unwind through it; NULL if none is
 * needed or none would. The caller owns it. */
char *advise_on_binary(const struct database *database, const struct binary_coverage *binary);
