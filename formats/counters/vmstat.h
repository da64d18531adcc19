/* What the program vmstat prints. */
#pragma once

#include "formats/reader.h"

bool vmstat_recognise(struct bytes start);
struct error *vmstat_read(struct input *input, const struct read_options *options,
			  const struct record_sink *sink);
