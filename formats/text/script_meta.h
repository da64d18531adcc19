/* The lines of perf script that are not samples: its --header, and --show-*-events. */
#pragma once

#include "formats/text/script_head.h"

struct error *script_read_comment(struct text_stream *stream, struct str line);
/* For a head whose rest is "PERF_RECORD_...". */
struct error *script_read_side_band(struct text_stream *stream, const struct script_head *head);
