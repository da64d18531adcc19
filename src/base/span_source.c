#include "base/span_source.h"

#include <stddef.h>

const char *const span_source_names[] = { "marker", "syscall",   "irq",   "softirq", "function",
					  "probe",  "workqueue", "block", "binder",  NULL };
