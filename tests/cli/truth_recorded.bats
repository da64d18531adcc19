#!/usr/bin/env bats
# `why` and `sched` on recordings made now, against workloads that time themselves.

load common
load truth

# A virtual machine can stand still for milliseconds, which no sample shows. A fault fails every time.
# shellcheck disable=SC2034
BATS_TEST_RETRIES=2

setup_file() {
	local name
	cd "$BATS_FILE_TMPDIR" || return
	HOME=$PWD perf record -q -N -e sched:sched_switch --switch-events true >/dev/null 2>&1 &&
		[[ -e /proc/thread-self/schedstat ]] || return 0
	for name in waits server; do
		gcc -D_GNU_SOURCE -O2 -g -fno-optimize-sibling-calls -pthread -o $name \
			"$ROOT/scripts/capture/workloads/$name.c"
	done
}

# record WORKLOAD ARGUMENT...: into perf.db and ledger.tsv. $recorder may replace `perf`.
record() {
	[[ -e $BATS_FILE_TMPDIR/waits ]] || skip "perf cannot record the scheduler here"
	export HOME=$PWD
	# The buffers hold a whole recording, so a recorder that gets no CPU loses nothing.
	"${recorder[@]:-perf}" record -q "${cache_option:--N}" -k mono -m 16M --call-graph dwarf,1024 \
		-e cpu-clock/freq=3999/ -e sched:sched_switch -e sched:sched_waking --switch-events \
		--sample-cpu "$BATS_FILE_TMPDIR/$1" "${@:2}" >ledger.tsv
	pdb import perf.data >/dev/null
}

@test "a request goes through pipes and three processes" {
	record waits 20 chain
	agrees_with ledger.tsv interrupts \
		'client:ask_relay>relay:ask_backend>backend:await_replica sleeping'
}

@test "a mutex is held over a sleep" {
	record waits 20 mutex
	agrees_with ledger.tsv interrupts 'client:take_lock>holder:sleep_with_lock sleeping'
}

@test "a condition variable has many waiters" {
	record waits 20 condition
	agrees_with ledger.tsv interrupts 'client:await_edition>publisher:render_edition running'
}

@test "the last worker of a pool ends the wait" {
	record waits 20 pool
	agrees_with ledger.tsv interrupts ':await_upload sleeping'
}

@test "two threads wake each other in turn" {
	record waits 20 turns
	agrees_with ledger.tsv interrupts 'client:serve_ball>partner:return_ball running'
}

@test "another thread reads from a disk" {
	[[ $(stat -f -c %T .) == @(ext*|xfs) ]] || skip "this folder is not known to be on a disk"
	record waits 10 disk
	agrees_with ledger.tsv interrupts 'client:load_file>reader:read_blocks uninterruptible'
}

@test "there are more threads than CPUs" {
	record waits 15 crowd
	agrees_with ledger.tsv interrupts 'client:sort_records runnable'
	contains "$(jq -r '.rows[].held_by[].comm' why.json)" rival
}

@test "a recording made in a pid namespace gives the same answers" {
	recorder=(unshare --pid --fork --mount-proc perf)
	"${recorder[@]}" --version || skip "no pid namespace can be made here"
	record server 20
	agrees_with ledger.tsv interrupts "${SERVER_CAUSES[@]}"
	# The ids are the namespace's, in which only perf is older than the server.
	(($(jq '[.rows[].tid] | max' why.json) < 20))
}

@test "perf script's text gives the same answers" {
	# perf unwinds the vDSO only from its cache.
	cache_option=--no-no-buildid-cache record server 20
	agrees_with ledger.tsv interrupts "${SERVER_CAUSES[@]}"
	perf script --no-inline --ns --show-switch-events --show-task-events >script.txt
	pdb import script.txt >/dev/null
	agrees_with ledger.tsv interrupts "${SERVER_CAUSES[@]}"
}

@test "a shell's wait for a command goes to that command" {
	ln -sf "$(command -v sh)" "$BATS_FILE_TMPDIR/shell"
	record shell -c 'sleep 0.2; true'
	(($(json '[.rows[] | select(.comm == "sleep" and .state == "sleeping" and .via != []).weight] | add' \
		why --comm shell --limit 0) >= 200000000))
}
