#!/usr/bin/env bats
# The pictures and comparisons of wall time, on traces whose causes are known by construction.

load common

# rounds WORK: 200 times, `client` waits for `helper`, which runs WORK us, and then for a timer.
rounds() {
	awk -v work="$1" 'function say(task, flags, text) { printf "%s [000] %s %.6f: %s\n", task, flags, 1 + t / 1e6, text }
		function switch_(task, from, state, to) { say(task, "d..2", "sched_switch: " from " [120] " state " ==> " to " [120]") }
		function wake(task, flags, name, tid) { say(task, flags, "sched_waking: comm=" name " pid=" tid " prio=120 target_cpu=000") }
		BEGIN {
			switch_("helper-8", "helper:8", "S", "client:7")
			for (i = 0; i < 200; i++) {
				t += 100
				wake("client-7", "d..2", "helper", 8)
				switch_("client-7", "client:7", "S", "helper:8")
				t += work
				wake("helper-8", "d..2", "client", 7)
				switch_("helper-8", "helper:8", "S", "client:7")
				t += 100
				switch_("client-7", "client:7", "S", "idle:0")
				t += 500
				wake("<idle>-0", "d.h2", "client", 7)
				switch_("<idle>-0", "idle:0", "R", "client:7")
			}
		}'
}

@test "the flame graph has the waker on top of the wait, with its time" {
	rounds 1000 >trace.txt
	pdb flame trace.txt --why --tid 7 -o why.svg
	xmllint --noout why.svg
	contains "$(<why.svg)" '340.0 ms of wall time'
	contains "$(grep -o '<title>→ helper[^<]*' why.svg)" '200.0 ms'
}

@test "a cause that doubled is slower, and fails the gate" {
	rounds 1000 >before.txt
	rounds 2000 >after.txt
	equal "$(json '.rows[] | select(.verdict == "slower") | [.function, .before, .after]' \
		diff before.txt after.txt --why --tid 7)" \
		'["client waits → helper runs (no sample)",200000000,400000000]'
	run -3 pdb diff before.txt after.txt --why --tid 7 --fail-above 10
	contains "$output" 'client waits → helper runs'
}

@test "--time clips the causes" {
	rounds 1000 >trace.txt
	equal "$(json '[.wall, [.rows[] | [.comm, .state, .weight]]]' why trace.txt --tid 7 --time 0.0005,0.0015)" \
		'[1000000,[["helper","running",600000],["client","sleeping",300000],["client","running",100000]]]'
}

@test "a recording with no switches says how to make one" {
	run -1 pdb why "$DATA/x86_64/perf-fp/perf.data"
	contains "$output" 'sched:sched_switch'
}
