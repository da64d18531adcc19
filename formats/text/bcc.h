/* What bcc's profile, offcputime and stackcount print without -f, and their libbpf-tools twins. */
#pragma once

#include "formats/reader.h"

bool bcc_recognise(struct bytes start);
struct error *bcc_read(struct input *input, const struct read_options *options,
		       const struct record_sink *sink);
