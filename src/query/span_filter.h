/* The rows of the filter table that choose spans. */
#pragma once

#include "query/selection.h"

/* Keeps of each thread only its time in the chosen spans that are finished. It follows the other
 * filters, which limit the choice. */
struct error *span_filter_narrow(struct selection *selection);
