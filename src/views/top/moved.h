/* Says how much cost went from hidden frames to their callers. */
#pragma once

#include "query/profile.h"

/* A sentence, or NULL if no frames are hidden. The caller owns it. */
char *moved_cost_describe(const struct profile *profile);
