/* Checks the locations of frame-pointer chains against the code: see base/chain.h. */
#pragma once

#include "symbolize/state.h"

/* For a dso whose locations have been grouped. Without its binary, earlier findings stand. */
void chains_check_dso(struct symbolizer *symbolizer, uint32_t dso);
/* Follows the last dso. Adds the locations that stand for lost frames, if any are lost. */
void chains_add_markers(struct catalog *catalog);
