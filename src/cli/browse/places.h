/* The views that a key leads to from anywhere. */
#pragma once

#include "cli/browse/view.h"

/* Leaves *out NULL if the key is none of theirs. Fails if the data has nothing for it. */
struct error *places_open(struct scope *scope, int key, struct view **out);
/* Appends, for the last line, the keys of the views that only some data has. */
void places_append_hints(struct buffer *out, const struct scope *scope);
