/* The maps that bpftrace prints, where their keys hold stacks. */
#pragma once

#include "formats/reader.h"

bool bpftrace_recognise(struct bytes start);
struct error *bpftrace_read(struct input *input, const struct read_options *options,
			    const struct record_sink *sink);
