/* Limits on untrusted input, far above real use. docs/formats.md lists them for users. */
#pragma once

#include <stdint.h>

#define MAX_STACK_DEPTH 65536
#define MAX_NAME_BYTES (1 << 20)
#define MAX_LINE_BYTES (16 << 20)
#define MAX_EVENTS 16384
#define MAX_EVENT_NAME_BYTES 4096
/* Series, each of any number of points. */
#define MAX_COUNTERS 500000
/* Of one tracepoint. */
#define MAX_FIELDS 512
/* Spans that have begun and not ended: in one another, and in all. */
#define MAX_SPAN_DEPTH 4096
#define MAX_OPEN_SPANS 262144
/* Of one record or header section, which are held in memory whole. */
#define MAX_SECTION_BYTES (512 << 20)

/* Compressed data may grow to the allowance plus the ratio times its own size. */
#define EXPANSION_ALLOWANCE (UINT64_C(256) << 20)
#define EXPANSION_RATIO 4096
