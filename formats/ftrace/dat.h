/* trace-cmd's trace.dat, versions 6 and 7. */
#pragma once

#include "formats/reader.h"

bool trace_dat_recognise(struct bytes start);
struct error *trace_dat_read(struct input *input, const struct read_options *options,
			     const struct record_sink *sink);
