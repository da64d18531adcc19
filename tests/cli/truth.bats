#!/usr/bin/env bats
# `why` and `sched` on the fixtures whose workloads timed themselves.

load common
load truth

# fixture_agrees ARCH/NAME LACKS CAUSE...
fixture_agrees() {
	import_fixture "$1" >/dev/null
	agrees_with "$DATA/$1/truth.tsv" "${@:2}"
}

@test "a server's waits for a helper, a lock and a timer, on three architectures" {
	local arch
	for arch in x86_64 arm64 mipsel; do
		fixture_agrees $arch/perf-server interrupts "${SERVER_CAUSES[@]}"
	done
}

@test "the table names the server's functions, and not those of its static C library" {
	import_fixture mipsel/perf-server >/dev/null
	run -0 pdb why --comm server
	contains "$output" "server waits in fetch_row → database runs compress_page"
	contains "$output" "server waits in append_log → logger sleeps in flush_log (usleep)"
	contains "$output" "database waits for a CPU; the CPU was held by indexer"
}

@test "a recording of the system also has the wait for a CPU after each sleep" {
	fixture_agrees x86_64/perf-server-system "" "${SERVER_CAUSES[@]}" 'server:limit_rate runnable'
	equal "$(jq -c .warnings why.json)" '[]'
}

@test "a recording of one program says that its sleeps may hide waits for a CPU" {
	# As if the timers' interrupts had landed on another program, and not on the indexer.
	xzcat "$DATA/text/server-script.txt.xz" |
		sed -E '/^ *indexer .*sched_waking/s/ pid=[0-9]+/ pid=9999/' >script.txt
	pdb import script.txt >/dev/null
	contains "$(json .warnings why --comm server)" "includes the wait for a CPU that followed"
}

@test "perf sched record and ftrace text give the threads to blame, without stacks" {
	local causes=('server running' 'server sleeping' 'server>database running' 'server>logger sleeping')
	fixture_agrees x86_64/perf-server-sched stacks "${causes[@]}"
	pdb import "$DATA/text/server-ftrace.txt.xz" >/dev/null
	agrees_with "$DATA/text/server-ftrace.tsv" stacks "${causes[@]}"
}

@test "perf script's text gives the causes that its perf.data does" {
	pdb import "$DATA/text/server-script.txt.xz" >/dev/null
	agrees_with "$DATA/x86_64/perf-server/truth.tsv" interrupts "${SERVER_CAUSES[@]}"
}

@test "a request goes through pipes and three processes" {
	fixture_agrees x86_64/perf-waits-chain interrupts \
		'client:ask_relay>relay:ask_backend>backend:await_replica sleeping'
}

@test "a mutex is held over a sleep" {
	fixture_agrees x86_64/perf-waits-mutex interrupts 'client:take_lock>holder:sleep_with_lock sleeping'
}

@test "the last worker of a pool ends the wait" {
	fixture_agrees x86_64/perf-waits-pool interrupts ':await_upload sleeping' ':resize_image running'
}

@test "two threads wake each other in turn" {
	fixture_agrees x86_64/perf-waits-turns interrupts 'client:serve_ball>partner:return_ball running'
}

@test "there are more threads than CPUs" {
	fixture_agrees x86_64/perf-waits-crowd interrupts 'client:sort_records runnable'
	# Three rivals at the usual priority weigh 1024 each, and the indexer at nice 5 weighs 335.
	equal "$(jq '[.rows[].held_by[]] | (map(select(.comm == "rival").weight) | add) / (map(.weight) | add)
		| . > 0.85 and . < 0.95' why.json)" true
}

@test "sched agrees with perf sched timehist and latency" {
	local folder=$DATA/x86_64/perf-server-sched
	import_fixture x86_64/perf-server-sched >/dev/null
	json '.rows[] | "\(.tid) \(.switches) \(.running / 1e6) \(.delay.max / 1e6)"' sched --limit 0 >found
	# perf does not count a thread's last moments, after its exit, as its own.
	# shellcheck disable=SC2016
	run -0 awk 'function far(a, b, most) { return a - b > most || b - a > most }
		FILENAME == "found" { switches[$1] = $2; running[$1] = $3; delay[$1] = $4; next }
		/^ *(server|database|logger|indexer|watchdog)\[/ {
			tid = $1; sub(/.*\[/, "", tid); tid += 0
			print far(switches[tid], $3, 4) || far(running[tid], $4, 0.7) ? $0 : "timehist agrees"
		}
		/^ *(database|indexer):/ {
			tid = $1; sub(/.*:/, "", tid); most = $0; sub(/.*max: */, "", most)
			print far(delay[tid], most + 0, 0.001) ? $0 : "latency agrees"
		}' found "$folder"/guest-{timehist,latency}.txt
	equal "$(uniq -c <<<"$output" | xargs)" "5 timehist agrees 2 latency agrees"
}

# exit_during FUNCTION PID CREATOR: thread 10 waits there for 100 ms with no wakeup. Thread 11 of the
# process PID, which CREATOR made, sleeps for 90 ms of them and exits.
exit_during() {
	local switch='sched:sched_switch: prev_comm=%s prev_pid=%d prev_prio=120 prev_state=S ==> next_comm=x next_pid=9 next_prio=120'
	local frames='\n\tffffffff81000010 __schedule+0x1 ([kernel.kallsyms])\n\t1010 %s+0x1 (/lib/libc.so.6)\n\n'
	# shellcheck disable=SC2059
	{
		echo 'parent 10/10 [000] 1.000000: sched:sched_waking: comm=x pid=9 prio=120 target_cpu=000'
		echo "parent $3/$3 [000] 1.000000: PERF_RECORD_FORK($2:11):($3:$3)"
		echo "child $2/11 [001] 1.000000: PERF_RECORD_SWITCH IN"
		printf "parent 10/10 [000] 1.000000: $switch$frames" parent 10 "$1"
		printf "child $2/11 [001] 1.000000: $switch$frames" child 11 nanosleep
		echo "child $2/11 [001] 1.090000: PERF_RECORD_SWITCH IN"
		echo "child $2/11 [001] 1.099000: PERF_RECORD_EXIT($2:11):($3:$3)"
		echo 'parent 10/10 [000] 1.100000: PERF_RECORD_SWITCH IN'
	} >script.txt
	pdb import script.txt >/dev/null 2>&1
	json '.rows[0] | "\(.weight / 1e6) \(.comm) \(.state) \([.maybe_woken_by[].tid])"' why --tid 10
}

@test "an exit stands in for the wakeup that perf misses, but only for a wait that it ends" {
	equal "$(exit_during waitpid 11 10)" '90 child sleeping []'
	equal "$(exit_during pthread_join 10 10)" '90 child sleeping []'
	equal "$(exit_during waitpid 10 10)" '100 parent unknown [11]'
	equal "$(exit_during read 11 10)" '100 parent unknown [11]'
	equal "$(exit_during waitpid 11 12)" '100 parent unknown []'
}
