/* Explains why a capture answers less than it could, and what to do about it. */
#pragma once

#include "query/warnings.h"

/* No samples, too few, no stacks, or hidden kernel addresses. */
void advise_on_recording(struct warnings *warnings, const struct catalog *catalog, double samples);

/* The command or step that would name a dso's addresses; NULL if none would. The caller owns it. */
char *advise_on_binary(const struct catalog *catalog, const struct dso *dso, const char *database);
