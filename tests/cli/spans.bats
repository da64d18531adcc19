#!/usr/bin/env bats
# `pdb spans`, and the filters that choose spans, on traces that are small enough to work out by eye.

load common

# trace FILE: ftrace text from lines of "TID CPU MILLISECONDS TEXT". Markers need no event.
trace() {
	awk 'BEGIN { print "# tracer: nop" }
		/^CPU:/ { print; next }
		{
			text = $0
			sub(/^[^ ]+ [^ ]+ [^ ]+ /, "", text)
			printf "app%d-%d [%03d] .... %.6f: %s%s\n", $1, $1, $2, 100 + $3 / 1000,
				text ~ /^[BESFI](\||$)/ ? "tracing_mark_write: " : "", text
		}' >"$1"
}

# Frames of 10, 4 and 20 ms, with a tick in each and one between.
frames() {
	trace frames.txt <<-'END'
		7 0 0 B|5|frame
		7 0 1 B|5|draw
		7 0 2 tick: n=1
		8 1 3 tick: n=2
		7 0 4 E
		7 0 10 E
		7 0 11 tick: n=3
		7 0 12 B|5|frame
		7 0 13 tick: n=4
		7 0 16 E
		7 0 17 E
		8 1 20 B|5|frame
		8 1 30 tick: n=5
		8 1 40 E
		7 0 41 B|5|frame
		7 0 42 tick: n=6
	END
}

ms='def ms: if . then . / 1e6 else . end;'

@test "a row has its name's count, total, self time and ranks, and counts the unfinished apart" {
	frames
	equal "$(json "$ms"'.rows[] | [.name, .count, ((.total, .self, .min, .p50, .p90, .max) | ms), .unfinished]' spans frames.txt)" \
		$'["frame",3,34,31,4,10,20,20,1]\n["draw",1,3,3,3,3,3,3,0]'
	equal "$(json .unmatched_ends spans frames.txt)" 1
	equal "$(json "$ms"'[.rows[] | [.name, .pid, .tid, .time, (.duration | ms), .depth]]' spans frames.txt --list)" \
		'[["frame",5,7,0,10,0],["draw",5,7,0.001,3,1],["frame",5,7,0.012,4,0],["frame",5,8,0.02,20,0],["frame",5,7,0.041,null,0]]'
	equal "$(json '.rows[0].count' spans frames.txt --pid 5 --tid 7)" 2
}

@test "a plain SQLite client sees the same spans" {
	frames
	pdb import frames.txt
	equal "$(sqlite3 perf.db 'SELECT name, tid, duration, self, depth, status FROM spans ORDER BY time')" "frame|7|10000000|7000000|0|finished
draw|7|3000000|3000000|1|finished
frame|7|4000000|4000000|0|finished
frame|8|20000000|20000000|0|finished
frame|7|||0|unfinished"
}

@test "--time clips a span, and its self time" {
	frames
	equal "$(json "$ms"'[.rows[] | [.name, .count, (.total, .self | ms), .clipped]]' spans frames.txt --time 3ms,13ms)" \
		'[["frame",2,8,7,2],["draw",1,1,1,1]]'
}

@test "the histogram holds every span of one name" {
	frames
	equal "$(json "$ms"'[.histogram[] | select(.count > 0) | [(.from, .to | ms), .count]]' spans frames.txt --histogram --span frame)" \
		'[[4,5,1],[10,11,1],[20,21,1]]'
	contains "$(pdb spans frames.txt --histogram)" "1 of 2 names"
}

@test "spans choose what their own threads did inside them" {
	frames
	ticks() { json '[.rows[].fields.n]' trace frames.txt --event tick "$@"; }
	equal "$(ticks --span frame)" '[1,4,5]'
	equal "$(ticks --span '^d')" '[1]'
	equal "$(ticks --span frame --slowest 2)" '[1,5]'
	equal "$(ticks --slowest 1 --tid 7)" '[1]'
	equal "$(ticks --longer-than 10ms)" '[5]'
	equal "$(ticks --span frame --time 5ms,25ms)" '[4]'
	equal "$(json .samples top frames.txt --event tick --span frame)" 3
	equal "$(json '[.rows[].duration / 1e6]' spans frames.txt --list --slowest 2)" '[20,10]'
}

@test "a choice of no span says what there is" {
	frames
	run -1 pdb top frames.txt --span frme
	contains "$output" "did you mean 'frame'"
	run -1 pdb spans frames.txt --longer-than 1s
	contains "$output" "the longest takes 20 ms"
	run -2 pdb spans frames.txt --begin tick
	contains "$output" "go together"
	run -1 pdb spans "$DATA/x86_64/perf-fp/perf.data"
	contains "$output" "raw_syscalls:sys_enter"
}

@test "leaks keeps the allocations made in a span, whenever they are freed" {
	trace heap.txt <<-'END'
		7 0 0 get: id=1 size=1
		7 0 1 B|7|request
		7 0 2 get: id=2 size=20
		7 0 3 get: id=3 size=300
		7 0 4 E
		7 0 5 put: id=2
	END
	equal "$(json .outstanding.bytes leaks heap.txt --alloc get --free put --key id --size size --span request)" 300
}

@test "asynchronous spans pair by process, name and cookie, across threads" {
	trace async.txt <<-'END'
		7 0 0 S|5|load|1
		7 0 1 S|5|load|2
		9 0 2 S|6|load|1
		8 1 3 F|5|load|1
		8 1 7 F|5|load|2
		8 1 8 I|5|tap
	END
	equal "$(json "$ms"'[.rows[] | [.tid, (.duration | ms), .depth]]' spans async.txt --list)" '[[7,3,0],[7,6,0],[9,null,0]]'
}

@test "a marker may follow the address that wrote it, as trace-cmd prints it with no symbols" {
	printf '7 0 %d print: 0xffffffff811c375d: %s\n' 0 'B|7|frame' 2 E | trace report.txt
	equal "$(json '[.rows[] | [.name, .total]]' spans report.txt)" '[["frame",2000000]]'
}

@test "an interrupt on one idle CPU chooses nothing of another" {
	trace idle.txt <<-'END'
		0 0 0 irq_handler_entry: irq=9 name=disk
		0 1 1 irq_handler_entry: irq=4 name=net
		0 0 2 tick: n=1
		0 1 3 tick: n=2
		0 0 4 irq_handler_exit: irq=9 ret=handled
		0 1 9 irq_handler_exit: irq=4 ret=handled
	END
	equal "$(json '[.rows[] | [.name, .total / 1e6]]' spans idle.txt)" '[["net",8],["disk",4]]'
	equal "$(json '[.rows[].fields.n]' trace idle.txt --event tick --span disk)" '[1]'
}

@test "any two events make spans, on one thread or by a key" {
	trace pairs.txt <<-'END'
		7 0 0 ask: id=1
		7 0 1 ask: id=2
		8 1 3 answer: to=1
		7 0 9 answer: to=2
		8 1 10 answer: to=3
	END
	lengths() { json "$ms"'[[.rows[] | .duration | ms], .unmatched_ends]' spans pairs.txt --list "$@"; }
	equal "$(lengths --begin ask --end answer)" '[[null,8],2]'
	equal "$(lengths --begin ask --end answer --key id=to)" '[[3,8],1]'
	equal "$(lengths --begin ask --end answer --key id=to --slowest 1)" '[[8],1]'
	equal "$(lengths --begin answer --end answer)" '[[7,null,null],2]'
	run -1 pdb spans pairs.txt --begin ask --end answer --key id
	contains "$output" "to"
	printf '7 0 %d %s\n' 0 'ask: id=1' 1 'ask: id=1' 2 'answer: to=1' 90 'answer: to=1' | trace pairs.txt
	equal "$(lengths --begin ask --end answer --key id=to)" '[[null,1],1]'
}

@test "across lost records a span's length is unknown" {
	trace lost.txt <<-'END'
		7 0 0 B|7|frame
		7 0 0 ask: id=1
		7 0 1 answer: id=1
		7 0 1 E
		7 0 2 B|7|frame
		7 0 2 ask: id=1
		CPU:0 [LOST 4 EVENTS]
		7 0 900 answer: id=1
		7 0 900 E
		7 0 901 B|7|frame
		7 0 901 ask: id=1
		7 0 903 answer: id=1
		7 0 903 E
	END
	for choice in '--span frame' '--begin ask --end answer'; do
		read -ra options <<<"$choice"
		equal "$(json '.rows[0] | [.count, .max, .unfinished, .lost]' spans lost.txt "${options[@]}")" '[2,2000000,1,1]'
	done
}

@test "a ring that overran gives the same spans from its text and its trace.dat" {
	local filter='[.rows[] | [.name, .count, .lost]] | sort'
	equal "$(json "$filter" spans "$DATA/traces/x86_64/overrun.txt.xz")" "$(json "$filter" spans "$DATA/traces/x86_64/overrun.dat.xz")"
	contains "$(pdb spans "$DATA/traces/x86_64/overrun.dat.xz")" "is unknown, as records were lost"
}

@test "events that were only sampled make no spans" {
	printf 'a 7 [000] 1.00000%d: 50 raw_syscalls:sys_%s\n' 1 'enter: NR 0 (3, 0, 0, 0, 0, 0)' 9 'exit: NR 0 = 0' >sampled.txt
	run -1 pdb spans sampled.txt
	contains "$output" "-F or -c left out"
	run -1 pdb spans sampled.txt --begin sys_enter --end sys_exit
	contains "$output" "-F or -c left out"
}

@test "a number is left as it is where nothing tells the architecture" {
	trace bare.txt <<-'END'
		7 0 0 sys_enter: NR 63 (0, 0, 0, 0, 0, 0)
		7 0 1 sys_exit: NR 63 = -14
		7 0 2 sys_enter: NR 1 (0, 0, 0, 0, 0, 0)
		7 0 9 sys_exit: NR 2 = -14
	END
	equal "$(json '[.rows[] | [.name, .count]]' spans bare.txt)" '[["syscall 63",1],["syscall 1",0]]'
	contains "$(json .warnings spans bare.txt)" "give --arch"
	equal "$(json '.rows[0].name' spans bare.txt --arch x86_64)" uname
	equal "$(json '.rows[0].name' spans bare.txt --arch aarch64)" read
	equal "$(json '.rows[0].name' spans bare.txt --arch armv7l)" dup2
}

@test "a call that both kinds of event recorded is one span" {
	trace both.txt <<-'END'
		7 0 0 sys_enter: NR 0 (3, 7ffd00000000, 8, 0, 0, 0)
		7 0 1 sys_read(fd: 3, buf: 7ffd00000000, count: 8)
		7 0 2 sys_exit: NR 0 = 8
		7 0 3 sys_read -> 0x8
	END
	equal "$(json '[.rows[] | [.name, .count]]' spans both.txt --arch x86_64)" '[["read",1]]'
	grep -v ' NR ' both.txt >named.txt
	equal "$(json '[.rows[] | [.name, .count]]' spans named.txt)" '[["read",1]]'
}

@test "--merge-numbers joins markers that carry a frame's number" {
	for i in 1 2 3; do printf '7 0 %d B|7|doFrame 10%d x2\n7 0 %d.5 E\n' $i $i $i; done | trace numbered.txt
	equal "$(json '.rows | length' spans numbered.txt)" 3
	equal "$(json '[.rows[] | [.name, .count]]' spans numbered.txt --merge-numbers)" '[["doFrame N x2",3]]'
}

# requests FILE SEED FACTOR [COUNT]: `parse` takes about 2 ms times FACTOR, and `send` about 3 ms.
requests() {
	awk -v seed="$2" -v factor="$3" -v count="${4:-60}" 'BEGIN {
		srand(seed)
		for (i = 0; i < count; i++) {
			print 7, 0, 100 * i, "B|7|parse"
			print 7, 0, 100 * i + factor * (1.9 + rand() / 5), "E"
			print 7, 0, 100 * i + 50, "B|7|send"
			print 7, 0, 100 * i + 52.9 + rand() / 5, "E"
		}
	}' | trace "$1"
}

@test "diff --spans finds the name that got slower, and the gate fails on it" {
	for i in 1 2 3 4 5; do
		requests "old$i.txt" "$i" 1 && requests "same$i.txt" "1$i" 1 && requests "new$i.txt" "2$i" 1.3
	done
	for side in old same new; do pdb import "$side"?.txt -o "$side.db"; done
	equal "$(json '[.rows[] | [.name, .verdict, (.change / 10 | round + 0 | fabs)]]' diff --spans old.db new.db)" \
		'[["parse","slower",3],["send","same",0]]'
	equal "$(json '.rows[0].verdict' diff --spans new.db old.db)" faster
	run -3 pdb diff --spans old.db new.db --fail-above 10
	contains "$output" "p50 of parse"
	equal "$(json .gate.result diff --spans old.db new.db --fail-above 50)" passed
	equal "$(json .gate.result diff --spans old.db same.db --fail-above 10)" passed
	equal "$(json '[.basis, .rows[].verdict]' diff --spans old1.txt old1.txt)" '["identical","same","same"]'
}

@test "the gate on spans passes only on evidence" {
	cannot_tell() {
		run -1 pdb diff --spans "$1" "$2" --fail-above 10
		contains "$output" "$3"
	}
	requests old.txt 1 1
	requests new.txt 2 1.15
	cannot_tell old.txt new.txt "may be noise"
	requests few.txt 3 1 2
	cannot_tell old.txt few.txt "too few"
	requests same.txt 4 1
	sed 's/|parse/|read/' same.txt >renamed.txt
	cannot_tell old.txt renamed.txt "has finished spans only"
	sed '20a CPU:0 [LOST 9 EVENTS]' same.txt >lost.txt
	cannot_tell old.txt lost.txt "lost records"
	{ cat same.txt && seq -f 'a-9 [000] .... 200.%06g: tracing_mark_write: B|7|parse' 30; } >hung.txt
	cannot_tell old.txt hung.txt "never end"
	cannot_tell old.txt "$DATA/x86_64/perf-fp/perf.data" "no finished span"
}
