/* Reads a capture of any format, which it recognises by content. */
#pragma once

#include "base/input.h"
#include "formats/record.h"

/* How much of an input's start a format sees to recognise it, unless the input is shorter. */
#define FORMAT_PROBE_BYTES (64 << 10)

extern const char *const capture_format_names[];

/* What a reader needs beyond the bytes. Any may be NULL. */
struct read_options {
	const char *format;    /* one of capture_format_names, in place of recognising it */
	const char *directory; /* that holds the other files of a `perf record --threads` capture */
	const char *formats;   /* a copy of tracefs events/, for a capture that lost its own */
};

/* The format that capture_read() would take it for; NULL if none. */
const char *capture_format_name(struct input *input);

/* Delivers the whole capture to `sink`. Errors give the place and the cause but not the file. */
struct error *capture_read(struct input *input, const struct read_options *options,
			   const struct record_sink *sink);
