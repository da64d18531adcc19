/* The self time of spans that cross an edge of --time. */
#pragma once

#include "query/span_scan.h"

/* Sets each one's `self` to that of the part that is kept. */
struct error *clipping_find_self(const struct selection *selection, struct named_spans *spans);
