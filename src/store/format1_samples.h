#pragma once

#include "store/sample_reader.h"

/* Gives all of a run's samples with all their fields, and checks every number. */
struct error *format1_read_samples(struct sample_reader *reader, const struct run *run,
				   stored_sample_handler handle, void *context);
