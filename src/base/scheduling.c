#include "base/scheduling.h"

#include <stddef.h>

const char *const cpu_context_names[] = { "unknown", "task", "softirq", "hardirq", NULL };
const char *const thread_state_names[] = { "unknown",  "running",         "runnable",
					   "sleeping", "uninterruptible", NULL };
