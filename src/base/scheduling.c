#include "base/scheduling.h"

#include <stddef.h>

const char *const cpu_context_names[] = { "unknown", "task", "softirq", "hardirq", NULL };
const char *const thread_state_names[] = { "unknown",  "running",         "runnable",
					   "sleeping", "uninterruptible", NULL };
const char *const interval_ending_names[] = {
	"unseen",  "switch out", "switch in", "thread", "thread or interrupt",
	"softirq", "hardirq",    "idle",      NULL
};
