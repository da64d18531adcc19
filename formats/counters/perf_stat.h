/* What `perf stat` prints, for people or with -x or -j. */
#pragma once

#include "formats/reader.h"

bool perf_stat_recognise(struct bytes start);
struct error *perf_stat_read(struct input *input, const struct read_options *options,
			     const struct record_sink *sink);
