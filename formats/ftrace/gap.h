#pragma once

#include "formats/record.h"

/* Says that entries of `cpu` are missing, from its last one up to `end`. */
static inline struct error *ftrace_deliver_gap(const struct record_sink *sink, int32_t cpu,
					       int64_t end)
{
	return sink_emit(sink, &(struct record){ .type = RECORD_LOSS,
						 .time = end,
						 .pid = NO_ID,
						 .tid = NO_ID,
						 .loss.cpu = cpu });
}
