/* Files of /proc that a loop printed again and again, each round with its time. */
#pragma once

#include "formats/reader.h"

bool proc_dumps_recognise(struct bytes start);
struct error *proc_dumps_read(struct input *input, const struct read_options *options,
			      const struct record_sink *sink);
