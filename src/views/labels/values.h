#pragma once

#include "output/value.h"
#include "store/run_labels.h"

/* An object with a member for each label. Its items are in `arena`. */
struct value labels_value(struct arena *arena, const struct run_labels *labels);
