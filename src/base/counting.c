#include "base/counting.h"

#include <stddef.h>

const char *const counter_kind_names[] = { "level", "count", "rate", "cumulative", "state", NULL };
const char *const counter_scope_names[] = { "whole", "cpu", "process", "thread", "device", NULL };
const char *const time_origin_names[] = { "capture",     "own start", "boot", "epoch",
					  "local epoch", "midnight",  NULL };
