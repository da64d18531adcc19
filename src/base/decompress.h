/* gzip, xz and zstd as input filters. */
#pragma once

#include "base/input.h"

#define DECOMPRESS_MAGIC_BYTES 6

/* Makes the filter for a stream that begins with `start`; false if it is not compressed. */
bool decompress_filter_for(struct bytes start, struct input_filter *out);

/* For one zlib stream, which has no magic number. What follows it is left unread. */
struct input_filter decompress_zlib_filter(void);

/* Refuses data that has grown out of all proportion. */
struct error *decompress_check_growth(uint64_t compressed_size, uint64_t size);
