#!/usr/bin/env bats
# Spans of real recordings, against the workloads' own counts and clocks, and against perf.

load common

TRACES=$DATA/traces

# has_counts ARCH/NAME SUFFIX [OPTION...]: each name has the count that the workload printed, and a
# total that lies within the workload's own time for it and is over the 3 ms that each one sleeps.
has_counts() {
	local rows name count time
	rows=$(json .rows spans "$TRACES/$1$2.xz" "${@:3}")
	while IFS=$'\t' read -r name count time; do
		equal "$1$2 $name $(jq --arg name "$name" '.[] | select(.name == $name) | .count' <<<"$rows")" "$1$2 $name $count"
		[[ ! $time ]] || equal "$(jq --arg name "$name" --argjson time "$time" \
			'.[] | select(.name == $name) | .min >= 3e6 and .total <= $time' <<<"$rows")" true
	done < <(xzcat "$TRACES/$1.tsv.xz" | tail -n +2 | grep -v getppid) # which the shell before it also calls
}

@test "system calls are named by each architecture and ABI, even where text does not say which" {
	for name in x86_64/calls x86_64/calls32 arm64/calls arm64/calls32 mipsel/calls; do
		for suffix in .data -script.txt -ftrace.txt; do
			has_counts "$name" "$suffix"
		done
	done
	contains "$(json .warnings spans "$TRACES/arm64/calls-ftrace.txt.xz")" "named as on arm64"
}

@test "a return from a signal handler ends its call" {
	for arch in x86_64 arm64 mipsel; do
		equal "$(json '[.rows[].count] | add' spans "$TRACES/$arch/calls.data.xz" --span sigreturn)" 3
	done
}

@test "binder transactions, block requests and a probe with its return are the workload's" {
	for suffix in .data -script.txt -ftrace.txt; do
		has_counts x86_64/kernel "$suffix"
		lacks "$(json '[.rows[].name]' spans "$TRACES/x86_64/kernel$suffix.xz")" lone_probe
	done
}

@test "interrupts and work items are as many as their events, under the kernel's names" {
	local text=$TRACES/x86_64/kernel-script.txt.xz
	counts() { sort | uniq -c | awk '{ print $2, $1 }'; }
	spans() { json '.rows[] | "\(.name) \(.count + .unfinished)"' spans "$@" | sort; }
	equal "$(spans "$TRACES/x86_64/kernel.data.xz" --source irq)" \
		"$(xzcat "$text" | sed -n 's/.*irq_handler_entry.* name=//p' | counts)"
	equal "$(spans "$TRACES/x86_64/kernel.data.xz" --source softirq)" \
		"$(xzcat "$text" | sed -n 's/.*softirq_entry.*action=\(.*\)]/\1/p' | counts)"
	local work
	work=$(xzcat "$text" | sed -n 's/.*execute_start.*: function //p' | counts)
	equal "$(spans "$text" --source workqueue)" "$work"
	equal "$(spans "$TRACES/x86_64/kernel.data.xz" --source workqueue --kallsyms "$TRACES/x86_64/kernel-kallsyms.xz")" "$work"
}

@test "counts and totals of system calls are those of perf trace" {
	perf record -q -e raw_syscalls:sys_enter -e raw_syscalls:sys_exit ls -lR "$ROOT/docs" >/dev/null ||
		skip "perf cannot record system calls here"
	perf trace -i perf.data -s -o summary.txt || skip "this perf has no trace command"
	local ours name calls total compared=0
	ours=$(json .rows spans perf.data)
	while read -r name calls total; do
		equal "$(jq -c --arg name "$name" --argjson total "$total" \
			'.[] | select(.name == $name) | [.name, .count, (.total / 1e6 - $total | fabs < 0.001)]' <<<"$ours")" \
			"[\"$name\",$calls,true]"
		compared=$((compared + 1))
	done < <(awk '$1 ~ /^(read|write|close|openat|mmap|getdents64)$/ { print $1, $2, $4 }' summary.txt)
	((compared >= 4))
}

@test "the frames of Android devices take what a separate parser found" {
	local shared=${SHARED_TRACES:-$ROOT/../shared/traces}
	[[ -d $shared ]] || skip "no public traces in $shared"
	frames() { json '.rows[0] | [.count, .total]' spans "$shared/$1" --span '^DrawFrame$'; }
	equal "$(frames decompressed_atrace_data.txt)" '[14,85446000]'
	equal "$(frames compressed_atrace_data.txt)" '[14,85446000]'
	equal "$(frames trace_surfaceflinger.html)" '[1,10396000]'
}

@test "why ranks the slowest requests' causes by their excess, which is the workload's own time" {
	import_fixture x86_64/perf-server
	local own
	own=$(awk '$1 ~ /rebuild_index$/ && $2 == "running" { print $3 }' "$DATA/x86_64/perf-server/truth.tsv")
	excess_in() { json "[.rows[] | select(.state == \"running\" and (.stack | index(\"$1\"))) | .excess] | add / $own" why --span handle_request --slowest 3; }
	equal "$(excess_in rebuild_index | jq '. > 0.95 and . < 1.05')" true
	equal "$(excess_in compress_page | jq 'fabs < 0.05')" true
	equal "$(json '[.rows[].excess] | . == (sort | reverse)' why --span handle_request --slowest 3)" true
	equal "$(json '[.wall, ([.rows[].weight] | add)]' why --span handle_request --slowest 3)" \
		"$(json '.rows[0] | [.total, .total]' spans --slowest 3)"
	equal "$(json '.rows[0] | has("excess")' why --span handle_request)" false
	contains "$(json .warnings why --slowest 30)" "nothing shows what is typical"
}

@test "sched and the report keep the time of the chosen spans" {
	import_fixture x86_64/perf-server
	equal "$(json '[.rows[] | .running + .runnable + .sleeping + .uninterruptible + .unknown] | add' sched --span handle_request --longer-than 30ms)" \
		"$(json '.rows[0].total' spans --longer-than 30ms)"
	contains "$(pdb flame --span handle_request --slowest 3)" parse_request
	pdb report --span handle_request --slowest 3 -o slow.html
	pdb report -o all.html
	(($(wc -c <slow.html) < $(wc -c <all.html)))
}
