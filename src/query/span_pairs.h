/* Makes spans of the samples of two events, for --begin, --end and --key. */
#pragma once

#include "query/span_scan.h"

/* Visits all of them in the chosen runs, whatever the other filters say. */
struct error *span_pairs_scan(struct span_scanner *scanner, span_visitor visit, void *context);
