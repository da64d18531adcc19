#include "query/record_advice.h"

#include "base/text.h"

#define TRACE_CMD "trace-cmd record -e sched_switch -e sched_waking"
#define PERF_CAUSES                                                                                \
	"perf record --call-graph dwarf,4096 -e cpu-clock -e sched:sched_switch -e sched:sched_waking --switch-events --sample-cpu"
#define SIMPLEPERF_CAUSES                                                                          \
	"simpleperf record -a -g -e cpu-clock,sched:sched_switch,sched:sched_waking"

/* trace-cmd and atrace take no CPU samples, so for causes another tool is named. The last row
 * fits any format. */
static const struct recorder {
	const char *format, *states, *causes;
} recorders[] = {
	{ "trace.dat", TRACE_CMD, PERF_CAUSES },
	{ "ftrace", TRACE_CMD, PERF_CAUSES },
	{ "systrace", "atrace sched", SIMPLEPERF_CAUSES },
	{ "atrace", "atrace sched", SIMPLEPERF_CAUSES },
	{ "perfetto", "perfetto -o FILE -t 10s sched", SIMPLEPERF_CAUSES },
	{ "simpleperf", "simpleperf record -a -e sched:sched_switch,sched:sched_waking",
	  SIMPLEPERF_CAUSES },
	{ "", PERF_RECORD_STATES, PERF_CAUSES },
};

static const struct recorder *recorder_of(const struct selection *selection)
{
	const char *format =
		catalog_fact(selection->catalog, run_set_first(selection->runs, selection->catalog),
			     FACT_FORMAT);
	const struct recorder *recorder = recorders;
	while (!text_starts_with(format ? format : "", recorder->format))
		recorder++;
	return recorder;
}

const char *record_command_for_states(const struct selection *selection)
{
	return recorder_of(selection)->states;
}

const char *record_command_for_causes(const struct selection *selection)
{
	return recorder_of(selection)->causes;
}
