/* Any table of times and values. */
#pragma once

#include "formats/reader.h"

bool time_table_recognise(struct bytes start);
struct error *time_table_read(struct input *input, const struct read_options *options,
			      const struct record_sink *sink);
