/* ftrace's text: tracefs's trace and trace_pipe, atrace, and `trace-cmd report`. */
#pragma once

#include "formats/reader.h"

bool ftrace_recognise(struct bytes start);
struct error *ftrace_read(struct input *input, const struct read_options *options,
			  const struct record_sink *sink);
