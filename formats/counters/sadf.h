/* What `sadf -d` prints. */
#pragma once

#include "formats/reader.h"

bool sadf_recognise(struct bytes start);
struct error *sadf_read(struct input *input, const struct read_options *options,
			const struct record_sink *sink);
