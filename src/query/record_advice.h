/* How to record the scheduler, with the tool that made the first run which a selection keeps. */
#pragma once

#include "query/selection.h"

#define PERF_RECORD_STATES "perf record -e sched:sched_switch -e sched:sched_waking --switch-events"

const char *record_command_for_states(const struct selection *selection);
/* With their stacks and CPU samples too, as far as that tool can. */
const char *record_command_for_causes(const struct selection *selection);
