#!/usr/bin/env bats
# pdb sched, and off-CPU time in a range.

load common

# switch CPU MILLISECONDS FROM STATE TO, where a thread is NAME:TID.
switch() {
	printf '%s [%03d] d..2 1.%03d000: sched_switch: prev_comm=%s prev_pid=%d prev_prio=120 prev_state=%s ==> next_comm=%s next_pid=%d next_prio=120\n' \
		"${3/:/-}" "$1" "$2" "${3%:*}" "${3#*:}" "$4" "${5%:*}" "${5#*:}"
}

# wake CPU MILLISECONDS WAKER FLAGS WOKEN
wake() {
	printf '%s [%03d] %s 1.%03d000: sched_waking: comm=%s pid=%d prio=120 target_cpu=000\n' \
		"${3/:/-}" "$1" "$4" "$2" "${5%:*}" "${5#*:}"
}

# In milliseconds:  0     10    20    30    40    50    60    70    80    90    100
#   a               run   sleep ready ready run   disk  disk  ready run   run
#   b               ?     run   run   ready ready run   run   run   sleep sleep
#   c               ?     ?     ?     run   sleep ...
story() {
	switch 0 0 idle:0 R a:7
	switch 0 10 a:7 S b:8
	wake 0 20 b:8 d..2 a:7
	switch 0 30 b:8 R+ c:9
	switch 0 40 c:9 S a:7
	switch 0 50 a:7 D b:8
	wake 0 70 b:8 d.h2 a:7
	switch 0 80 b:8 S idle:0
	switch 1 80 idle:0 R a:7
	switch 1 100 a:7 S idle:0
}

TIMES='[.running, .runnable, .sleeping, .uninterruptible, .unknown] | map(. / 1e6)'

@test "each thread's time is split into its states" {
	story >in.txt
	equal "$(json ".rows[] | [.tid, .comm, ($TIMES), .switches]" sched in.txt)" \
		'[8,"b",[50,20,20,0,10],2]
[7,"a",[40,30,10,20,0],3]
[9,"c",[10,0,60,0,30],1]'
	equal "$(json '.rows[].delay' sched in.txt --sort runnable)" \
		'{"count":2,"p50":10000000,"p99":20000000,"max":20000000}
{"count":1,"p50":20000000,"p99":20000000,"max":20000000}
{"count":0,"p50":null,"p99":null,"max":null}'
	equal "$(json '.rows[] | [.cpu, .running / 1e6, .runnable / 1e6, .switches]' sched in.txt --by cpu)" \
		$'[0,80,40,5]\n[1,20,10,1]'
	equal "$(pdb sched in.txt --format csv --limit 1 2>/dev/null)" \
		'run,pid,tid,comm,running,runnable,sleeping,uninterruptible,unknown,switches,delay_count,delay_p50,delay_p99,delay_max
1,,8,b,50000000,20000000,20000000,0,10000000,2,1,20000000,20000000,20000000'
}

@test "the longest delays name what ran instead, whatever the filters" {
	story >in.txt
	equal "$(json '.worst_delays[] | [.time, .duration / 1e6, .cpu, (.instead | map([.comm, .running / 1e6]))]' \
		sched in.txt --tid 7)" $'[0.02,20,0,[["b",10],["c",10]]]\n[0.07,10,1,[]]'
	run -0 pdb sched in.txt --tid 7
	contains "$output" 'b (8) 10.0 ms, c (9) 10.0 ms'
	contains "$output" 'idle 10.0 ms'
	equal "$(json '.worst_delays | map(.tid)' sched in.txt --delays 2)" '[7,8]'
}

@test "--list gives the intervals in time order, and an interrupt is no waker" {
	story >in.txt
	equal "$(json '.rows[] | [.time * 1000, .duration / 1e6, .state, .cpu, .waker]' sched in.txt --list --comm a)" \
		'[0,10,"running",0,null]
[10,10,"sleeping",0,8]
[20,20,"runnable",0,null]
[40,10,"running",0,null]
[50,20,"uninterruptible",0,null]
[70,10,"runnable",1,null]
[80,20,"running",1,null]'
	equal "$(json '.rows | map(.time) | . == sort' sched in.txt --list)" true
	equal "$(json '.rows' sched in.txt --list --limit 3)" "$(json '.rows[:3]' sched in.txt --list)"
}

@test "--time clips, and a switch belongs to one range" {
	story >in.txt
	equal "$(json ".rows[] | [($TIMES), .switches, .delay.max / 1e6]" sched in.txt --tid 7 --time 25ms,55ms)" \
		'[[10,15,0,5,0],1,15]'
	equal "$(json '.rows[] | [.time, .duration, .state]' sched in.txt --tid 7 --list --time 55ms,60ms)" \
		'[0.055,5000000,"uninterruptible"]'
	equal "$(json '.rows[].switches' sched in.txt --tid 7 --time ,50ms)" 1
	equal "$(json '.rows[].switches' sched in.txt --tid 7 --time 50ms,)" 2
	run -1 pdb sched in.txt --time 5,6
	contains "$output" 'times run from 0 to 0.100 seconds'
}

@test "runs have rows of their own, and one with no switches is named as left out" {
	story >in.txt
	echo 'main;work 1' >folded.txt
	pdb import in.txt folded.txt in.txt
	equal "$(json '.rows | map([.run, .running / 1e6])' sched --comm a)" '[[1,40],[3,40]]'
	contains "$(json '.warnings[]' sched)" '1 run with no scheduler events is left out'
	equal "$(json '.rows | map(.run)' sched --run 3 --by cpu)" '[3,3]'
	run -1 pdb sched --run 2
	contains "$output" 'run 2 of perf.db has no thread states'
}

@test "lost records give unknown time" {
	story | sed '/1.050000/ s/.*/CPU:0 [LOST 1 EVENTS]/' >in.txt
	equal "$(json '.rows[] | [.running, .uninterruptible] | map(. / 1e6)' sched in.txt --tid 7)" '[30,0]'
	equal "$(json '.rows[].unknown / 1e6' sched in.txt --tid 7)" 30
	contains "$(json '.warnings[]' sched in.txt)" 'across lost records'
}

@test "what a recording lacks is named, with the command that records it" {
	story | grep -v sched_waking >in.txt
	contains "$(json '.warnings[]' sched in.txt)" 'trace-cmd record -e sched_switch -e sched_waking'
	equal "$(json ".rows[] | $TIMES" sched in.txt --tid 7)" '[40,0,30,30,0]'
	run -1 pdb sched "$DATA/x86_64/perf-fp/perf.data"*
	contains "$output" 'record with `perf record -e sched:sched_switch'
	xz -dc "$DATA/format-1/perf.db.xz" >old.db
	run -1 pdb sched old.db
	contains "$output" 'old.db is of format 1, which holds no thread states'
}

@test "every grouping, the list and SQL add up to the same" {
	import_fixture x86_64/perf-server-system
	local by running
	running=$(json '.rows[0].ns' sql "SELECT sum(duration) AS ns FROM thread_states WHERE state = 'running'")
	for by in thread process cpu; do
		equal "$(json '[.rows[].running] | add' sched --by $by)" "$running"
	done
	equal "$(json '[.rows[] | select(.state == "running") | .duration] | add' sched --list)" "$running"
	equal "$(json '[.rows[] | select(.comm == "server")] | length' sched --by process)" 1
	# perf's own start, before its events were on, is no part of the run.
	equal "$(json '.rows[0].time' trace --limit 1)" 0
}

@test "a thread that was made before the events were on is not waiting for a CPU" {
	equal "$(json '[.rows[].runnable] | max < 5e6' sched "$DATA/x86_64/perf-offcpu/perf.data")" true
}

@test "--focus keeps the waits that began under a function" {
	import_fixture x86_64/perf-offcpu-task
	equal "$(json '.rows[] | [.running, .switches, (.sleeping / 1e8 | round)]' sched --focus wait_for_disk)" '[0,10,5]'
}

@test "off-CPU time in a range is the part of each wait that lies there" {
	import_fixture x86_64/perf-offcpu-task
	local from range
	from=$(json '[.rows[] | select(.duration > 9e7)][0].time + 0.01' sched --list)
	range=$from,$(jq -n "$from + 0.05")
	equal "$(json '[.samples, .weight, .rows[0].function]' top -e off-cpu --time "$range")" '[1,50000000,"wait_for_network"]'
	for range in 0.1,0.75 0.333,2 ,0.01; do
		equal "$(json .weight top -e off-cpu --time $range)" \
			"$(json '.rows[] | .runnable + .sleeping + .uninterruptible' sched --time $range)"
	done
}

@test "so is that of perf record --off-cpu, whose samples stand at the ends of waits" {
	printf 'app 500 [000] %s: %s offcpu-time:\n\t401200 nap (/bin/app)\n\n' 1.000000 1000 3.000000 1500000000 >in.txt
	equal "$(json .weight top in.txt --time 0.25,1)" 500000000
}

@test "a wait for a CPU gets the CPU that the thread then ran on, where switch records have none" {
	cat >in.txt <<-'END'
		a 7 [000] 1.000000: sched:sched_switch: prev_comm=a prev_pid=7 prev_prio=120 prev_state=R+ ==> next_comm=x next_pid=9 next_prio=120
		a 7 [-01] 1.000001: PERF_RECORD_SWITCH OUT preempt
		a 7 [-01] 1.010000: PERF_RECORD_SWITCH IN
		a 7 [001] 1.020000: sched:sched_switch: prev_comm=a prev_pid=7 prev_prio=120 prev_state=S ==> next_comm=x next_pid=9 next_prio=120
	END
	equal "$(json '.rows | map([.state, .cpu])' sched in.txt --list)" '[["runnable",1],["running",1]]'
}

@test "a recording of some CPUs says so" {
	# The option is as long as the one that it replaces.
	xz -dc "$DATA/x86_64/perf-server-system/perf.data.xz" | LC_ALL=C sed 's/--sample-cpu/--cpu=0,2-13/' >perf.data
	contains "$(json '.warnings[]' sched perf.data)" 'only CPU 0,2-13 was recorded'
}
