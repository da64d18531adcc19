#!/usr/bin/env bats
# Perfetto traces. protoc encodes them, from real ftrace recordings or from perfetto/*.txtpb.

load common

PARTS=$BATS_TEST_DIRNAME/perfetto
SHARED_TRACES=${SHARED_TRACES:-$ROOT/../shared/traces}
SPANS='.rows | sort_by(.time)[] | "\(.name) \(.tid) \(.time * 1e9 | round) \(.duration) \(.depth)"'

encode() {
	protoc --proto_path="$PARTS" --encode=Trace trace.proto
}

notes() {
	json '.rows[].message' sql 'select message from notes' "$1"
}

# same_answers TEXT COMPACT: encodes ftrace text, and compares what pdb makes of the two.
same_answers() {
	awk -v compact="$2" -f "$PARTS/from-ftrace.awk" "$1" | encode >trace
	pdb import "$1" -o text.db --force
	pdb import trace -o trace.db --force
	local filter words
	while IFS=@ read -r filter words; do
		read -ra words <<<"$words"
		equal "$(json "$filter" "${words[@]}" trace.db)" "$(json "$filter" "${words[@]}" text.db)"
	done <<-'END'
		[.rows[] | [.tid, .running, .runnable, .sleeping, .uninterruptible, .unknown, .switches, .delay]] | sort[]@sched
		[.rows[] | [.tid, .time, .duration, .state, .cpu, .waker]] | sort[]@sched --list
		[.rows[] | [.name, .tid, .time, .duration, .depth]] | sort[]@spans --list
	END
}

@test "an ftrace recording gives the answers of its text, in plain and in compact events" {
	xzcat "$DATA/traces/x86_64/frames.dat.xz" >frames.dat
	# With the interrupt flags, laid out as the kernel does.
	trace-cmd report -N -t -l frames.dat | sed -E 's/^( *.{1,8}-[0-9]+) +([0-9]+)([^ 0-9][^ ]+) +/\1 [00\2] \3 /; s/print: +0x[0-9a-f]+:/print:/' >frames.txt
	local compact causes='.rows | group_by(.state, .tid, [.via[].tid])[] | [.[0].state, .[0].tid, (map(.weight) | add)]'
	for compact in 0 1; do
		same_answers frames.txt $compact
		equal "$(json "$causes" why trace.db --span '^frame$')" "$(json "$causes" why text.db --span '^frame$')"
	done
	# What the compact form leaves out is put back.
	local switches='select sample_time, sample_cpu, sample_tid, prev_pid, prev_prio, next_comm, next_pid from sched_switch'
	equal "$(json '.rows[]' sql "$switches" trace.db)" "$(json '.rows[]' sql "$switches" text.db)"
}

@test "an Android device's recording gives the answers of its text" {
	[[ -d $SHARED_TRACES ]] || skip "no traces of devices"
	grep -a '\[00[0-9]\]' "$SHARED_TRACES/trace_surfaceflinger.html" >device.txt
	same_answers device.txt 1
	equal "$(json '.rows[0].running' sched trace.db --tid 1165)" 15105000
	equal "$(json '.rows[0].total' spans trace.db --span '^DrawFrame$')" 10396000
	local points='[.rows[] | [.name, .instance, .time, .value]] | sort[]'
	equal "$(json "$points" counters trace.db --list)" "$(json "$points" counters text.db --list)"
}

@test "allocations pair as they do in text" {
	xzcat "$DATA/text/kmem-ftrace.txt.xz" >kmem.txt
	awk -f "$PARTS/from-ftrace.awk" kmem.txt | encode >trace
	equal "$(json '[.allocated, .freed, .outstanding]' leaks trace)" \
		"$(json '[.allocated, .freed, .outstanding] | select(all)' leaks kmem.txt)"
}

@test "compact events get their threads, states and wakers" {
	encode <"$PARTS/kernel.txtpb" >trace
	equal "$(json '.rows[] | select(.duration > 0) | "\(.state) \(.duration) \(.waker)"' sched trace --list --tid 20)" \
		"running 1000 null
uninterruptible 1000 21
runnable 500 null
running 500 null
sleeping 500 null"
	equal "$(json '.rows[] | select(.tid == 21) | [.pid, .comm, .running, .runnable]' sched trace)" '[20,"worker",1500,1900]'
	equal "$(json '[.rows[].fields.prev_state]' trace trace --event sched_switch)" '[0,130,4096,1]'
	contains "$(pdb trace trace --event sched_switch)" 'D|K'
	equal "$(json '.rows[].process' top trace --event sys_enter --by process)" com.example.app
}

@test "without flags, a wakeup between an interrupt's entry and exit is the interrupt's" {
	encode >trace <<-'END'
		packet { ftrace_events { cpu: 0
		  event { timestamp: 100 pid: 5 sched_switch { prev_pid: 5 prev_state: 1 next_pid: 6 } }
		  event { timestamp: 200 pid: 6 irq_handler_entry { irq: 3 name: "disk" } }
		  event { timestamp: 210 pid: 6 sched_waking { pid: 5 } }
		  event { timestamp: 220 pid: 6 irq_handler_exit { irq: 3 } }
		  event { timestamp: 300 pid: 6 sched_waking { pid: 7 } } } }
	END
	equal "$(json '[.rows[] | select(.state != "running" and .state != "runnable") | [.tid, .waker]] | sort' sched trace --list --tid 5 --tid 7)" \
		'[[5,null],[7,6]]'
}

@test "syscalls, interned kernel functions and probes are spans" {
	encode <"$PARTS/kernel.txtpb" >trace
	equal "$(json "$SPANS" spans trace --list)" "read 20 150 30 0
vfs_read 20 160 10 0
flush_to_disk 21 1100 50 0
do_sync 21 1200 60 0"
}

@test "generic and self-described events have their fields, and serve leaks" {
	encode <"$PARTS/kernel.txtpb" >trace
	equal "$(json '.rows[] | [.label, .level]' sql 'select * from fan_speed' trace)" '["left",-2]'
	equal "$(json .outstanding.bytes leaks trace --preset kgsl)" 8192
	equal "$(json .outstanding.bytes leaks trace --preset dma-heap)" 65536
}

@test "polled files are counters" {
	encode <"$PARTS/kernel.txtpb" >trace
	equal "$(json '.rows[] | "\(.name) \(.unit) \(.instance) \(.first) \(.last)"' counters trace | LC_ALL=C sort)" \
		"MemAvailable kB null 900 700
VmRSS kB 20 64 64
cpufreq_khz kHz 0 300 300
cpufreq_khz kHz 1 600 600
nr_free_pages null null 50 50
oom_score_adj null 20 -900 -900"
}

@test "what is not read is counted by name" {
	encode <"$PARTS/kernel.txtpb" >trace
	contains "$(notes trace)" "the fields of ext4_sync_file_enter (1), ftrace event 9999 (1), buddy_info (1), frame_timeline_event (2), packet field 999 (1)"
}

@test "track events follow their clocks, interned names, defaults and tracks" {
	encode <"$PARTS/track-events.txtpb" >trace
	equal "$(json "$SPANS" spans trace --list | grep -v vsync)" "frame 11 0 1000000 0
layout 11 100000 200000 1
fetch 11 150000 500000 0
decode 12 200000 400000 0
legacy 13 400000 30000 0"
	equal "$(json '.rows[] | [.sample_time, .sample_comm]' sql "select * from trace_event where name = 'vsync'" trace)" '[1001350000,"main"]'
	equal "$(json '.rows[] | .category + .args' sql "select * from trace_event where name = 'frame'" trace)" \
		'ui{"number":-3,"view":{"id":"a\"b","seen":[true]}}'
	equal "$(json '.rows[] | "\(.name) \(.instance) \(.value)"' counters trace --list | sort)" "heap 11 5120
heap 11 7168
load 10 1.5
load 10 4
queue 10 9"
	contains "$(notes trace)" "flow events (1)"
}

@test "call stacks have their names, later symbols and weights" {
	encode <"$PARTS/samples.txtpb" >trace
	equal "$(pdb export trace | LC_ALL=C sort)" "ui;[truncated];ui::draw();schedule_[k] 10000000
ui;main;paint;blend_[i] 10000000
ui;main;ui::draw() 20000000"
	equal "$(json '[.rows[].time * 1e6 | round]' trace trace --event stack-samples --comm sampled)" '[500,750]'
	equal "$(json '.rows[].process' top trace --by process)" viewer
	contains "$(json '.warnings[]' top trace)" "lost 6 samples"
}

@test "compressed packets are opened" {
	encode <"$PARTS/track-events.txtpb" >plain
	escaped() { od -An -v -tx1 | tr -d '\n' | sed 's/ /\\x/g'; }
	echo "packet { compressed_packets: \"$(perl -MCompress::Zlib -0777 -ne 'print compress($_)' plain | escaped)\" }" | encode >deflated
	echo "packet { zstd_compressed_packets: \"$(zstd <plain | escaped)\" }" | encode >packed
	equal "$(json .rows spans deflated --list)" "$(json .rows spans plain --list)"
	equal "$(json .rows spans packed --list)" "$(json .rows spans plain --list)"
	encode >corrupt <<<'packet { compressed_packets: "\x78\x9c\x01\x02" }'
	run -1 pdb import corrupt
	contains "$output" "packet at 0x0: its compressed data is corrupt"
}

@test "a writer's lost packets leave its spans unfinished, and not long" {
	encode >trace <<-'END'
		packet { track_descriptor { uuid: 1 thread { pid: 5 tid: 5 } } }
		packet { trusted_packet_sequence_id: 2 sequence_flags: 1 timestamp: 100 track_event { type: BEGIN track_uuid: 1 name: "first" } }
		packet { trusted_packet_sequence_id: 2 sequence_flags: 2 timestamp: 8000 previous_packet_dropped: true track_event { type: BEGIN track_uuid: 1 name_iid: 7 } }
		packet { trusted_packet_sequence_id: 2 sequence_flags: 3 timestamp: 9000 track_event { type: END track_uuid: 1 } }
		packet { trusted_packet_sequence_id: 2 sequence_flags: 2 timestamp: 9100 track_event { type: BEGIN track_uuid: 1 name: "second" } }
		packet { trusted_packet_sequence_id: 2 sequence_flags: 2 timestamp: 9150 track_event { type: END track_uuid: 1 } }
	END
	equal "$(json '[.rows[] | [.name, .total, .unfinished]] | sort' spans trace)" '[["first",0,1],["second",50,0]]'
	contains "$(notes trace)" "lost in 1 place"
	contains "$(notes trace)" "track_event that refers to lost packets (1)"
}

@test "a CPU's lost events leave unknown time, however the trace tells of them" {
	local sign
	for sign in 'ftrace_events { lost_events: true' 'ftrace_events { previous_bundle_end_timestamp: 5000' \
		'previous_packet_dropped: true ftrace_events {'; do
		encode >trace <<-END
			packet { trusted_packet_sequence_id: 2 ftrace_events { cpu: 0
			  event { timestamp: 1000 pid: 0 sched_switch { prev_pid: 0 prev_state: 0 next_pid: 5 } }
			  event { timestamp: 1100 pid: 5 print { buf: "B|5|frame\n" } } } }
			packet { trusted_packet_sequence_id: 2 $sign cpu: 0
			  event { timestamp: 9000 pid: 5 print { buf: "E|5\n" } }
			  event { timestamp: 9200 pid: 5 sched_switch { prev_pid: 5 prev_state: 1 next_pid: 0 } } } }
		END
		equal "$(json '.rows[] | [.running, .unknown]' sched trace)" '[300,7900]'
		equal "$(json '.rows[] | [.total, .unfinished]' spans trace)" '[0,1]'
	done
}

@test "in a ring buffer that wrapped, a wait is unknown until every CPU has begun" {
	encode >trace <<-'END'
		packet { ftrace_events { cpu: 0
		  event { timestamp: 1000 pid: 5 sched_switch { prev_pid: 5 prev_state: 1 next_pid: 0 } }
		  event { timestamp: 3000 pid: 0 sched_switch { prev_pid: 0 prev_state: 0 next_pid: 5 } } } }
		packet { ftrace_events { cpu: 1 event { timestamp: 4000 pid: 0 cpu_idle { state: 1 cpu_id: 1 } } } }
		packet { trace_stats { buffer_stats { chunks_overwritten: 40 } } }
	END
	equal "$(json '.rows[] | [.sleeping, .unknown, .running]' sched trace)" '[0,2000,1000]'
	contains "$(json '.warnings[]' sched trace)" "40 chunks of the trace's start are missing"
}

@test "ftrace's own clock is brought onto the trace's" {
	encode >trace <<-'END'
		packet { ftrace_events { cpu: 0 ftrace_clock: 3 ftrace_timestamp: 5000 boot_timestamp: 7005000
		  event { timestamp: 1000 pid: 5 print { buf: "hello" } } } }
	END
	equal "$(json '.rows[].sample_time' sql 'select * from print' trace)" 7001000
}

@test "a file that is cut off gives its whole packets" {
	encode <"$PARTS/samples.txtpb" >whole
	sed '/timestamp: 20000000/,$d' "$PARTS/samples.txtpb" | encode >start
	head -c $(($(wc -c <start) + 5)) whole >trace
	equal "$(json .samples top trace)" 2
	contains "$(json '.warnings[]' top trace)" "cut off"
}

@test "impossible packets are refused with their place" {
	echo 'packet { ftrace_events { cpu: 0 compact_sched { switch_timestamp: [1, 2] switch_prev_state: 1 } } }' | encode >short
	run -1 pdb import short
	contains "$output" "packet at 0x0: its compact events lack a next_comm"
	{ encode <"$PARTS/samples.txtpb" && printf '\n\xff\xff\xff\xff\x07'; } >huge
	run -1 pdb import huge
	contains "$output" "past the limit of 536870912"
}
