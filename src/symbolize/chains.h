/* Checks the locations of frame-pointer chains against the code: see base/chain.h. */
#pragma once

#include "symbolize/state.h"

/* For a catalog that has been indexed. Where a binary is missing, earlier findings stand. */
void chains_check(struct symbolizer *symbolizer);
/* Follows the naming. Adds the locations that stand for lost frames, if any are lost. */
void chains_add_markers(struct catalog *catalog);
