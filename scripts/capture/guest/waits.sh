# shellcheck shell=dash source-path=SCRIPTDIR
# Threads that wait for each other. Events are on the clock that the workloads' ledgers use.
# shellcheck source=common.sh
. /guest/common.sh

lab=/opt/lab
requests=30

# scheduled NAME PERF-RECORD-ARGS...: the recording that `pdb why` asks for.
scheduled() {
	fixture "$1"
	shift
	logged perf record -N -k mono -m 1024 --call-graph dwarf,512 -e cpu-clock/freq=1999/ \
		-e sched:sched_switch -e sched:sched_waking --switch-events --sample-cpu \
		-o perf.data "$@" >truth.tsv
	perf_report -i perf.data >guest-report.txt
}

if [ "$ARCH" != x86_64 ]; then
	scheduled perf-server $lab/server $requests
	exit
fi

perf probe -x $lab/server -a handle_request -a 'handle_request%return'
scheduled perf-server -e 'probe_server:*' $lab/server $requests
perf script --no-inline --ns --show-switch-events --show-task-events >/out/text/server-script.txt
perf probe -d 'probe_server:*'
scheduled perf-server-system -a $lab/server $requests

for kind in chain mutex pool turns crowd; do
	scheduled "perf-waits-$kind" $lab/waits 20 $kind
done

fixture perf-server-sched
logged perf sched record -N -k mono -o perf.data $lab/server $requests >truth.tsv
perf sched timehist -s >guest-timehist.txt
perf sched latency -p >guest-latency.txt
perf_report -i perf.data >guest-report.txt

echo 0 >$tracefs/tracing_on
echo mono >$tracefs/trace_clock
echo record-tgid >$tracefs/trace_options
echo sched:sched_switch sched:sched_waking sched:sched_wakeup sched:sched_wakeup_new \
	>$tracefs/set_event
echo 1 >$tracefs/tracing_on
$lab/server $requests $tracefs/trace_marker >/out/text/server-ftrace.tsv
echo 0 >$tracefs/tracing_on
cat $tracefs/trace >/out/text/server-ftrace.txt
