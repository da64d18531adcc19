#!/usr/bin/env bats
# trace.dat, against trace-cmd's own reading and the kernel's text of the same buffers.

load common
load text
load traces

# Prints "TIME CPU TID EVENT FIELD=VALUE..." for each event but the stacks.
events_by_trace_cmd() {
	trace-cmd report -R -t -i "$1" | awk '
		match($0, /-[0-9]+ +\[[0-9]+\] +[0-9]+\.[0-9]+: /) {
			split(substr($0, RSTART + 1, RLENGTH - 3), head, /[][ ]+/)
			$0 = substr($0, RSTART + RLENGTH)
			sub(/\./, "", head[3])
			sub(/^0+/, "", head[3])
			if (sub(/:$/, "", $1) && $1 !~ /_stack$/)
				print head[3], head[2] + 0, head[1], $0
		}'
}

events_by_pdb() {
	pdb import "$1" -o events.db >/dev/null 2>&1
	pdb sql --format csv \
		"SELECT time, cpu, tid, substr(event, instr(event, ':') + 1) FROM samples WHERE event != 'off-cpu' ORDER BY sample" events.db |
		tail -n +2 | tr -d '\r' | tr , ' '
}

# agrees_with_trace_cmd FILE [FILE-FOR-TRACE-CMD]: in each event's time, CPU, task, name and fields.
agrees_with_trace_cmd() {
	events_by_trace_cmd "${2:-$1}" >theirs
	[[ -s theirs ]]
	diff <(events_by_pdb "$1") <(cut -d ' ' -f 1-4 theirs)
	pdb trace events.db --limit 0 --format json | jq -c '.rows[] | select(.event != "off-cpu") | .fields' >fields
	# Each value that is printed as plain text or a small decimal, which all but addresses are.
	paste -d '\n' fields theirs | jq -Rrn '
		[inputs | fromjson as $ours | ("\(input) " | gsub("=0+(?=[0-9]+ )"; "=")) as $theirs | $ours | to_entries[] | "\(.key)=" as $key |
			select((.value | tostring | test("^[0-9]{1,9}$")) or (.key | test("comm|name|buf|path"))) |
			select(($theirs | contains(" \($key)0x")) or (.key | test("state|flags")) | not) |
			(" \($key)\(.value) " | gsub(" +"; " ")) as $field | if $theirs | contains($field) then "same" else "\($field)in \($theirs)" end] |
		unique[]' >differences
	equal "$(<differences)" same
}

# Of a system call's two names, pdb shows the one that perf does.
stacks_by_trace_cmd() {
	trace-cmd report -i "$1" | sed 's/^=> __se_sys/=> sys/' | awk '
		/kernel_stack:/ { if (stack) print stack; stack = ""; is_stray = before ~ /DROPPED/ }
		/^=> / && !is_stray { stack = stack " " $2 }
		{ before = $0 }
		END { if (stack) print stack }' | sort
}

stacks_by_pdb() {
	json '.rows[] | select(.event != "off-cpu" and .stack != []) | " " + (.stack | join(" "))' \
		trace "$1" --limit 0 | sort
}

@test "every event of each recording is what trace-cmd reports" {
	local name
	for name in x86_64/{frames,kmem,overrun,function,graph,user-stacks} mipsel/{frames,kmem,graph}; do
		echo "$name"
		unpack_trace "$name.dat"
		agrees_with_trace_cmd "${name#*/}.dat"
	done
}

@test "both versions, byte orders and word sizes, compressed or not" {
	local form
	for form in '6' '6 big' '6 32' '6 big 32' '' 'big 32' 'zstd' 'zstd big' 'zstd 32'; do
		echo "$form"
		# shellcheck disable=SC2086
		write_trace_dat made.dat 1500 odd $form
		agrees_with_trace_cmd made.dat
		equal "$(stacks_by_pdb events.db)" "$(stacks_by_trace_cmd made.dat)"
		equal "$(json '.rows[].fields.message' trace events.db -e bprint --limit 0)" \
			"$(trace-cmd report -i made.dat | sed -n 's/.*bprint: *[^ ]*: //p')"
		equal "$(json '.rows[0].count' sql "SELECT count FROM notes WHERE kind = 'lost'" events.db)" \
			"$(trace-cmd report -i made.dat | awk -F '[[ ]' '/DROPPED/ { sum += $3 } END { print sum }')"
	done
	# Debian's trace-cmd is built without zlib.
	write_trace_dat zlib.dat 1500 odd zlib 32
	agrees_with_trace_cmd zlib.dat made.dat
}

@test "what trace-cmd converts, and what comes through a pipe" {
	unpack_trace x86_64/frames.dat
	trace-cmd convert -i frames.dat -o six.dat --file-version 6 --compression none >/dev/null
	trace-cmd convert -i frames.dat -o plain.dat --compression none >/dev/null
	agrees_with_trace_cmd six.dat frames.dat
	agrees_with_trace_cmd plain.dat frames.dat
	equal "$(gzip <six.dat | json .rows spans -)" "$(json .rows spans frames.dat)"
}

@test "threads have trace-cmd's names, and the file says what recorded it" {
	unpack_trace x86_64/frames.dat
	equal "$(json '.rows[] | "\(.comm)-\(.tid)"' trace frames.dat --limit 0 | sort -u)" \
		"$(trace-cmd report -i frames.dat | awk '/\[/ { print $1 }' | sort -u)"
	equal "$(json '.runs[0].facts | [.format, .arch, .recorder, .long_size]' info frames.dat)" \
		'["trace.dat","x86_64","trace-cmd 3.1.6","8"]'
}

@test "markers, system calls and running time" {
	local arch
	for arch in x86_64 mipsel; do
		unpack_trace $arch/frames.dat
		equal "$(json '[.rows[] | [.name, .count, .min > 20e6]] | sort' spans frames.dat --span '^frame$|vsync')" \
			'[["frame",5,true],["wait for vsync",5,true]]'
		equal "$(json '[.rows[] | [.count, .min > 20e6]]' spans frames.dat --span nanosleep)" '[[5,true]]'
		json '.rows[] | select(.state == "running") | "\(.tid) \(.duration)"' sched frames.dat --list --limit 0 |
			sort >ours
		trace-cmd report -R -t -i frames.dat | runs_between_switches | sort >theirs
		[[ $(wc -l <theirs) -gt 10 ]]
		is_empty "$(comm -13 ours theirs)"
	done
}

@test "kernel stacks are named from the file, and show the leak" {
	local arch
	for arch in x86_64 mipsel; do
		unpack_trace $arch/kmem.dat
		equal "$(stacks_by_pdb kmem.dat)" "$(stacks_by_trace_cmd kmem.dat)"
		# pktparse leaked five pipes, each of which takes two allocations.
		equal "$(json '[.rows[] | select(.stack | tostring | contains("alloc_pipe_info")) | .count] | add' \
			leaks kmem.dat --limit 0)" 10
	done
}

@test "a module's frames are in the module" {
	write_trace_dat made.dat 400 odd
	equal "$(json '[.rows[] | "\(.function) \(.dso)"] | sort | join(", ")' top made.dat -e sched_switch)" \
		'do_nanosleep [kernel.kallsyms], do_syscall_64 [kernel.kallsyms], poll_radio [radio], schedule [kernel.kallsyms]'
}

@test "user stacks are named through the maps of --proc-map" {
	unpack_trace x86_64/user-stacks.dat
	mkdir -p root/opt/lab
	xz -dc "$DATA/traces/x86_64/pktparse.xz" >root/opt/lab/pktparse
	equal "$(json '[.rows[].stack | map(select(. != "[unknown]"))[:2] | join(" ")] | group_by(.) | map([.[0], length])' \
		trace user-stacks.dat --symfs root -e sys_enter_pipe2 --limit 0)" \
		'[["session_leak_pipe kmem_mode",2],["session_open_close kmem_mode",8]]'
}

@test "the function tracer's entries are a function and its caller" {
	unpack_trace x86_64/function.{dat,txt}
	local filter='[.rows[].stack]'
	equal "$(json "$filter" trace function.dat -e function --limit 0)" \
		"$(json "$filter" trace function.txt -e function --limit 0)"
	contains "$(json "$filter" trace function.dat -e function --limit 0)" '["vfs_write","ksys_write"]'
}

@test "instances are merged, and an event that two of them recorded counts once" {
	unpack_trace x86_64/instances.dat
	trace-cmd report -R -t -i instances.dat | grep -v '^ *again: .* sched_switch:' >once.txt
	equal "$(events_by_pdb instances.dat | cut -d ' ' -f 4 | sort | uniq -c)" \
		"$(grep -oP '\d: \K\w+(?=:)' once.txt | sort | uniq -c)"
	equal "$(events_by_pdb instances.dat | grep -v sched_switch)" \
		"$(events_by_trace_cmd instances.dat | cut -d ' ' -f 1-4 | grep -v sched_switch)"
	contains "$(json .warnings info events.db)" 'recorded by more than one instance'
	trace-cmd convert -i instances.dat -o seven.dat --file-version 7 --compression zstd >/dev/null
	equal "$(json .rows sched seven.dat)" "$(json .rows sched events.db)"
}

@test "where a buffer has wrapped, nothing is known of a sleeper until every CPU has begun" {
	unpack_trace x86_64/overrun.{dat,txt}
	trace-cmd report -i overrun.dat >report.txt
	local file begun
	begun=$(awk '$2 ~ /^\[/ && !seen[$2]++ { last = $3 } END { printf "%.0f", (last - 0.00001) * 1e9 }' report.txt)
	for file in overrun.dat overrun.txt report.txt; do
		pdb import $file -o $file.db >summary 2>/dev/null
		contains "$(<summary)" "1,680 records"
		equal "$(json '[.rows[].state]' sql "SELECT DISTINCT state FROM thread_states
			WHERE time < $begun AND duration > 0 ORDER BY 1" $file.db)" '["running","unknown"]'
	done
}

@test "a gap is known before the other CPUs' events in it, however many they are" {
	awk 'BEGIN {
		print "# tracer: nop\n# entries-in-buffer/entries-written: 100001/900000   #P:2"
		for (i = 0; i < 100000; i++)
			printf "t-%d [000] %.6f: sched_switch: prev_comm=t prev_pid=%d prev_prio=120 prev_state=S ==> next_comm=t next_pid=%d next_prio=120\n",
				1 + i % 2, 1 + i / 1e5, 1 + i % 2, 2 - i % 2
		print "u-3 [001] 2.000000: e: n=1"
	}' >wrapped.txt
	equal "$(json '[.rows[] | select(.tid < 3) | [.running > 0.49e9, .sleeping]]' sched - < <(cat wrapped.txt))" '[[true,0],[true,0]]'
}

@test "a cut-off file gives the events before the cut" {
	local form size
	for form in 6 '' zstd; do
		write_trace_dat whole.dat 12000 $form
		events_by_pdb whole.dat | sort >all
		size=$(stat -c %s whole.dat)
		head -c $((size * 7 / 10)) whole.dat >cut.dat
		events_by_pdb cut.dat | sort >some
		is_empty "$(comm -13 all some)"
		equal "$(grep -c '^[0-9]* [01] ' some)" "$(grep -c '^[0-9]* [01] ' all)"
		equal "$(grep -c '^[0-9]* 3 ' some)" 0
		contains "$(json .warnings sched events.db)" 'cut off'
		# CPU 3 is missing, and any thread that seems to sleep may have run there.
		equal "$(json '[.rows[].sleeping] | add' sched events.db)" 0
	done
}

@test "a cut that takes only version 7's table loses no event" {
	unpack_trace x86_64/{frames,user-stacks}.dat
	local file
	for file in frames.dat user-stacks.dat; do
		head -c -170 $file >cut.dat
		agrees_with_trace_cmd cut.dat $file
	done
}

@test "a latency tracer's file holds the kernel's text" {
	unpack_trace x86_64/function.txt
	write_trace_dat made.dat 10 6
	{ head -c "$(grep -abo flyrecord made.dat | cut -d : -f 1)" made.dat && printf 'latency  \0' && cat function.txt; } >latency.dat
	equal "$(json .rows trace latency.dat)" "$(json .rows trace function.txt)"
}

@test "a trace with no stacks is not said to lack names" {
	run -0 pdb import "$DATA/traces/x86_64/frames.dat.xz"
	contains "$output" 'stacks   none'
	lacks "$output" missing
}

@test "damage is named, and costs only its page" {
	write_trace_dat whole.dat 2000 6
	head -c 500 whole.dat >early.dat
	refused early.dat 'cut off before its first event'
	{ printf '\x17\x08\x44tracing8' && tail -c +12 whole.dat; } >newer.dat
	refused newer.dat "version '8'"
	write_trace_dat packed.dat 2000 zstd
	printf 'garbage!' | dd of=packed.dat bs=1 seek=$((4096 + 12)) conv=notrunc status=none
	refused packed.dat 'CPU 0' 'compressed block at byte 4100 is damaged'

	events_by_pdb whole.dat >all
	printf '\xff\xff\xff' | dd of=whole.dat bs=1 seek=$((4 * 4096 + 8)) conv=notrunc status=none
	events_by_pdb whole.dat >some
	equal "$(diff all some | grep -c '^>')" 0
	(($(wc -l <all) - $(wc -l <some) < 150))
	contains "$(json .warnings sched events.db)" '1 page is damaged'
}

@test "recordings from devices" {
	need_shared_traces
	local name
	for name in trace_idle sched_load; do
		gzip -dc "$SHARED_TRACES/$name.dat.gz" >$name.dat
		agrees_with_trace_cmd "$SHARED_TRACES/$name.dat.gz" $name.dat
	done
	equal "$(json '.rows[0].running' sched sched_load.dat --tid 3104)" 13615280
	equal "$(json '.rows[0].running' sched trace_idle.dat --tid 6240)" 2214320
}
