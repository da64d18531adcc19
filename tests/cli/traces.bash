# shellcheck shell=bash
# For the tests of ftrace's formats.

SHARED_TRACES=${SHARED_TRACES:-$ROOT/../shared/traces}

need_shared_traces() {
	[[ -d $SHARED_TRACES ]] || skip "no public traces in $SHARED_TRACES"
}

# unpack_trace ARCH/FILE...: into the current folder.
unpack_trace() {
	local file
	for file; do
		xz -dc "$DATA/traces/$file.xz" >"${file##*/}"
	done
}

# From `trace-cmd report -R -t`, prints "TID NANOSECONDS" for each time from a switch to the next.
runs_between_switches() {
	awk '$4 == "sched_switch:" {
		sub(/\./, "", $3)
		if (running[$2]) printf "%d %.0f\n", running[$2], $3 - since[$2]
		running[$2] = substr($(NF - 1), length("next_pid=") + 1) + 0
		since[$2] = $3 + 0
	}'
}
