#pragma once

#include "store/sample_reader.h"

/* Like sample_reader_read(), but in time order, and in the order of their ids where times are
 * equal. It holds only the samples that a later one might precede. */
struct error *sample_sorter_read(struct sample_reader *reader, const struct sample_query *query,
				 stored_sample_handler handle, void *context);
