/* Trace Event JSON, as Chromium, uftrace, clang and `pdb export` write it. */
#pragma once

#include "formats/reader.h"

bool trace_event_recognise(struct bytes start);
struct error *trace_event_read(struct input *input, const struct read_options *options,
			       const struct record_sink *sink);
