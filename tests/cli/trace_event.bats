#!/usr/bin/env bats
# Reading Trace Event JSON.

load common

EVERY_PHASE=$ROOT/tests/fuzz/inputs/trace_event/every-phase
SPANS='.rows | sort_by(.time, .depth)[] | "\(.name) \(.tid) \(.time * 1e9 | round) \(.duration) \(.depth)"'
TOTALS='[.rows[] | [.name, .count, .total]] | sort'
FIRST='{"ph":"X","name":"a","pid":1,"tid":1,"ts":0,"dur":3}'
SECOND='{"ph":"X","name":"b","pid":1,"tid":1,"ts":1,"dur":1}'

notes() {
	json '.rows[].message' sql 'select message from notes' "$1"
}

@test "each phase of a span pairs, in any order, to the nanosecond" {
	equal "$(json "$SPANS" spans "$EVERY_PHASE" --list | grep -v 'tick\|never')" "outer 2 0 40000 0
request 2 1000 30000 0
request 2 2000 7000 0
parse 2 3000 1000 1
load 2 5000 20000 0
inner 2 10250 5500 1"
	equal "$(json '.rows[] | select(.unfinished > 0) | .name' spans "$EVERY_PHASE")" "never ends"
}

@test "events are listed with their names and arguments" {
	equal "$(json '.rows[] | [.comm, .file, .duration]' sql \
		"select sample_comm as comm, args ->> 'file' as file, duration from trace_event where name = 'inner'" "$EVERY_PHASE")" '["main","a.c",5500]'
	equal "$(json '.rows[0].fields | [.phase, .name, .category]' trace "$EVERY_PHASE" --event trace_event)" '["B","outer","work"]'
}

@test "each argument of a counter is a series" {
	equal "$(json '.rows[] | "\(.name) \(.instance) \(.first) \(.last)"' counters "$EVERY_PHASE" | sort)" "pets cats 1 2 3
pets dogs 1 1.5 1.5
queue 3 7 7"
}

@test "samples have their stacks, in both forms" {
	equal "$(pdb export "$EVERY_PHASE" --event v8-samples | sort)" "main;(anonymous)_[j] 1
main;(anonymous)_[j];draw_[j] 2"
	equal "$(json '[.rows[].time * 1e6 | round]' trace "$EVERY_PHASE" --event v8-samples)" '[12,15,19]'
	equal "$(pdb export "$EVERY_PHASE" --event cycles | sort)" "main;start 5
main;start;copy 1"
}

@test "events without stacks do not count as unnamed samples" {
	contains "$(pdb import "$EVERY_PHASE")" "named    100.00% of frames"
	contains "$(printf 'a;[unknown] 1\na;b 3\n' | pdb import - --force)" "named    87.50% of frames"
}

@test "what is passed over is counted by name" {
	contains "$(notes "$EVERY_PHASE")" "flow events (1), etwTraceEvents (1)"
	contains "$(json '.warnings[]' spans "$EVERY_PHASE")" "events whose ts is no time in microseconds (1)"
}

@test "asynchronous spans with one id may overlap" {
	jq -n '[["b", "x", 0], ["b", "y", 2], ["e", "x", 5], ["e", "y", 9]] | map({ph: .[0], name: .[1], ts: .[2], id: 0})' >trace
	equal "$(json '[.rows[] | [.name, .total, .self]] | sort' spans trace)" '[["x",5000,2000],["y",7000,7000]]'
}

@test "a complete event without a length takes no other span's end" {
	echo '[{"ph":"B","name":"a","ts":0}, {"ph":"X","name":"b","ts":1,"dur":null}, {"ph":"E","ts":5}]' >trace
	equal "$(json "$TOTALS" spans trace)" '[["a",1,5000]]'
	contains "$(json '.warnings[]' spans trace)" "complete events without a dur (1)"
}

@test "lists may be left open or end in a comma, as writers leave them" {
	local text
	for text in "[$FIRST,$SECOND]" "[$FIRST,$SECOND" "[$FIRST,$SECOND,"$'\n' "[$FIRST,$SECOND,]" "[$FIRST,$SECOND,{}]" \
		$'\xef\xbb\xbf\r\n'"[$FIRST,"$'\r\n'"$SECOND]" "{\"traceEvents\":[$FIRST,$SECOND, ],\"otherData\":{\"a\":1}}" \
		"[$FIRST] [$SECOND]"; do
		printf %s "$text" >trace
		equal "$(json "[($TOTALS), .warnings]" spans trace)" '[[["a",1,3000],["b",1,1000]],[]]'
	done
}

@test "a file that is cut off gives its whole events" {
	local text
	for text in "[$FIRST,${SECOND:0:48}" "{\"traceEvents\":[$FIRST,"; do
		printf %s "$text" >trace
		equal "$(json "$TOTALS" spans trace)" '[["a",1,3000]]'
		contains "$(json '.warnings[]' spans trace)" "cut off"
	done
}

@test "broken JSON, other JSON and input past a limit are refused with the cause" {
	printf '[%s,\n%s\n%s]' "$FIRST" "$SECOND" "$FIRST" >trace
	run -1 pdb import trace
	contains "$output" "line 3"
	echo '[{"ph":"C","ts":1,"args":{"loss":NaN}}]' >trace
	run -1 pdb import trace
	contains "$output" "near \`NaN"
	printf 'Saved:\n[%s]' "$FIRST" >trace
	run -1 pdb import trace
	contains "$output" "other text above it"
	echo '{"name": "pdb", "version": 1}' >trace
	run -1 pdb import trace
	contains "$output" "JSON, but has no trace events"
	printf '[{"ph":"X","args":%s' "$(printf '[%.0s' {1..200})" >trace
	run -1 pdb import trace
	contains "$output" "limit of 100 levels"
	echo '{"traceEvents":[{"ph":"P","ts":1,"sf":1}],"stackFrames":{"1":{"name":"f","parent":1}}}' >trace
	run -1 pdb import trace
	contains "$output" "a stack calls itself"
}

@test "threads stay apart whatever their ids, and times may be negative" {
	cat >trace <<-'END'
		[{"ph":"B","name":"a","pid":1,"tid":0,"ts":-5}, {"ph":"B","name":"b","pid":2,"tid":0,"ts":-4},
		{"ph":"B","name":"c","pid":"GPU","tid":"stream 7","ts":-3}, {"ph":"B","name":"d","pid":1,"tid":140737353971520,"ts":-2},
		{"ph":"E","pid":1,"tid":0,"ts":0}, {"ph":"E","pid":2,"tid":0,"ts":10},
		{"ph":"E","pid":"GPU","tid":"stream 7","ts":20}, {"ph":"E","pid":1,"tid":140737353971520,"ts":30}]
	END
	equal "$(json "$TOTALS" spans trace)" '[["a",1,5000],["b",1,14000],["c",1,23000],["d",1,32000]]'
	equal "$(json '.rows[].name' spans trace --comm 'stream 7')" c
	contains "$(notes trace)" "1 thread had the number of a thread in another process"
}

@test "the kernel's text beside the events gives thread states, and explains the spans" {
	jq -Rs '{systemTraceEvents: ., traceEvents: [{ph: "X", name: "frame", pid: 5, tid: 5, ts: 1000100, dur: 700}]}' >trace <<-'END'
		# tracer: nop
		<idle>-0 [000] d..2 1.000000: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=ui next_pid=5 next_prio=120
		ui-5 [000] d..2 1.000200: sched_switch: prev_comm=ui prev_pid=5 prev_prio=120 prev_state=D ==> next_comm=swapper/0 next_pid=0 next_prio=120
		<idle>-0 [000] d.h2 1.000600: sched_waking: comm=ui pid=5 prio=120 target_cpu=000
		<idle>-0 [000] d..2 1.000650: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=ui next_pid=5 next_prio=120
		ui-5 [000] d..2 1.000900: sched_switch: prev_comm=ui prev_pid=5 prev_prio=120 prev_state=S ==> next_comm=swapper/0 next_pid=0 next_prio=120
	END
	equal "$(json '[.rows[] | [.state, .weight]] | sort' why trace --span frame)" \
		'[["runnable",50000],["running",250000],["uninterruptible",400000]]'
}

@test "uftrace's calls are those of its own dump" {
	cat >calls.c <<-'END'
		__attribute__((noinline)) void leaf(void) { for (volatile int i = 0; i < 1000; i++) continue; }
		__attribute__((noinline)) void branch(void) { leaf(); leaf(); leaf(); }
		int main(void) { for (int i = 0; i < 50; i++) branch(); }
	END
	cc -pg -o calls calls.c
	uftrace record --no-event --no-libcall ./calls || skip "uftrace cannot record here"
	uftrace dump --chrome >trace
	equal "$(json '[.rows[] | [.name, .count]] | sort' spans trace)" '[["branch",50],["leaf",150],["main",1]]'
	equal "$(json '.rows[] | select(.name == "leaf") | .min' spans trace)" \
		"$(uftrace dump | awk '/\[entry\] leaf/ { start = $1 } /\[exit \] leaf/ {
			split(start, a, "."); split($1, b, "."); print (b[1] - a[1]) * 1e9 + b[2] - a[2] }' | sort -n | head -n 1)"
}

@test "clang's spans have the file's sums, and nest" {
	echo 'int f(int a) { return a * 3; } int g(int a) { return f(a) + 1; }' >a.c
	clang -O1 -ftime-trace -ftime-trace-granularity=0 -c a.c
	equal "$(json '[.rows[] | [.name, .count, .total / 1000]] | sort' spans a.json)" \
		"$(jq -c '[.traceEvents[] | select(.ph == "X")] | group_by(.name) | map([.[0].name, length, (map(.dur) | add)])' a.json)"
	equal "$(json '.rows[].depth' spans a.json --list --span '^Backend$')" 1
}
