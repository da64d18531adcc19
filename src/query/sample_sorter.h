#pragma once

#include "store/sample_reader.h"

/* Gives a run's samples of the chosen events in time order, and in the order of their ids where
 * times are equal. Only the chosen fields are set. Both arrays are indexed by id, and `fields` may
 * be NULL. It holds only the samples that a later one might precede. */
struct error *read_samples_sorted(struct sample_reader *reader, const struct run *run,
				  const bool *events, const bool *fields,
				  stored_sample_handler handle, void *context);
