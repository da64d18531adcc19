#include "store/thread_interval.h"

#include <stddef.h>

const char *const interval_ending_names[] = {
	"unseen",  "switch out", "switch in", "thread", "thread or interrupt",
	"softirq", "hardirq",    "idle",      NULL
};
