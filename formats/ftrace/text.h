/* ftrace's text: tracefs's trace and trace_pipe, atrace, and `trace-cmd report`, from any tracer.
 */
#pragma once

#include "formats/reader.h"

bool ftrace_recognise(struct bytes start);
struct error *ftrace_read(struct input *input, const struct read_options *options,
			  const struct record_sink *sink);
/* The same for text that came inside another format. */
struct error *ftrace_read_entries(struct input *input, const struct record_sink *sink);
