/* ftrace's text as Android's tools wrap it: in a systrace page, or compressed by `atrace -z`. */
#pragma once

#include "formats/reader.h"

bool systrace_recognise(struct bytes start);
struct error *systrace_read(struct input *input, const struct read_options *options,
			    const struct record_sink *sink);
