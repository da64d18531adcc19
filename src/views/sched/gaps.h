/* What a recording does not show of thread states, and how to record that. */
#pragma once

#include "query/warnings.h"
#include "views/sched/summary.h"

/* Fails, and says what to do, unless a run that the selection keeps has thread states. */
struct error *sched_check_states(const struct selection *selection,
				 const struct interval_reader *reader);
void sched_warn_of_gaps(struct warnings *warnings, const struct selection *selection,
			const struct interval_reader *reader, const struct sched_summary *summary);
