/* Perfetto's protobuf traces, as Android and Chromium write them. */
#pragma once

#include "formats/reader.h"

bool perfetto_recognise(struct bytes start);
struct error *perfetto_read(struct input *input, const struct read_options *options,
			    const struct record_sink *sink);
