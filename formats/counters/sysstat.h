/* What sar, mpstat and pidstat print. */
#pragma once

#include "formats/reader.h"

bool sysstat_recognise(struct bytes start);
struct error *sysstat_read(struct input *input, const struct read_options *options,
			   const struct record_sink *sink);
