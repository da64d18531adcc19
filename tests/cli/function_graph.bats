#!/usr/bin/env bats
# function_graph, as the kernel prints it with each of its options, as trace-cmd does, and in binary.

load common
load text
load traces

# Prints "FUNCTION COUNT NANOSECONDS" from text that has funcgraph-tail's names on its braces.
totals_in_text() {
	awk '/ us +\|/ {
		match($0, /[0-9.]+ us/)
		duration = substr($0, RSTART, RLENGTH - 3)
		sub(/.*\| *(} \/\* )?/, "")
		sub(/[( ].*/, "")
		count[$0]++
		total[$0] += sprintf("%.0f", duration * 1000)
	}
	END { for (name in count) printf "%s %d %.0f\n", name, count[name], total[name] }' | sort
}

totals() {
	json '.rows[] | select(.source == "function" and .count > 0) | "\(.name) \(.count) \(.total)"' \
		spans "$1" --limit 0 | sort
}

# calls FILE: "NAME TID DEPTH DURATION" for each finished call.
calls() {
	pdb import "$1" -o calls.db >/dev/null 2>calls.log
	json '[.rows[] | "\(.name) \(.tid) \(.depth) \(.duration)"] | join(", ")' sql \
		"SELECT * FROM spans WHERE source = 'function' AND status = 'finished' ORDER BY tid, time, depth" calls.db
}

@test "every layout gives the kernel's durations, on the same threads" {
	local layout wanted
	unpack_trace x86_64/graph-{default,tail,times,latency,full}.txt
	wanted=$(totals_in_text <graph-tail.txt)
	contains "$wanted" 'do_nanosleep 5 '
	for layout in default tail times latency full; do
		echo $layout
		equal "$(totals graph-$layout.txt)" "$wanted"
		equal "$(calls graph-$layout.txt | tr , '\n' | grep -v '^ *[^ ]* 0 ' | sort)" \
			"$(calls graph-full.txt | tr , '\n' | grep -v '^ *[^ ]* 0 ' | sort)"
		lacks "$(<calls.log)" skipped
	done
}

@test "trace.dat and trace-cmd's report of it give them too" {
	local arch
	for arch in x86_64 mipsel; do
		unpack_trace $arch/graph{.dat,-tail.txt}
		trace-cmd report -O fgraph:tailprint -i graph.dat >report.txt
		equal "$(totals graph.dat)" "$(totals_in_text <report.txt)"
		trace-cmd report -i graph.dat >report.txt
		equal "$(totals report.txt)" "$(totals graph.dat)"
		equal "$(totals graph-tail.txt | cut -d ' ' -f 1,2)" "$(totals graph.dat | cut -d ' ' -f 1,2)"
	done
}

@test "the events and markers among the calls count as they do in binary" {
	unpack_trace x86_64/graph{.dat,-times.txt}
	local filter='[.rows[] | [.tid, .switches, (.running / 1e6 | round)]] | sort'
	equal "$(json "$filter" sched graph-times.txt)" "$(json "$filter" sched graph.dat)"
	equal "$(json '.rows[0].count' spans graph-times.txt --span '^frame$')" 5
}

@test "text with no times or no durations says what to turn on" {
	unpack_trace x86_64/graph-{default,no-durations}.txt
	contains "$(json .warnings spans graph-default.txt)" funcgraph-abstime
	contains "$(json .warnings spans graph-no-durations.txt)" funcgraph-duration
	equal "$(json '[.rows[] | [.count, .min > 20e6]]' spans graph-no-durations.txt --span '^do_nanosleep$')" '[[5,true]]'
}

@test "return values, return addresses, arguments, modules and every overhead mark" {
	write new.txt '# tracer: function_graph' \
		' 1)               |  outer(file=0xffff8880, flags=2) { /* <-caller+0x10/0x40 */' \
		' 1)   0.250 us    |    first(); /* = -22 */' \
		' 1) + 10.50 us    |    poll [ath9k](); /* <-outer+0x8/0x20 ret=0x1f */' \
		' 1)               |    inner.isra.0() {' \
		' 1) # 1000.500 us |    } /* inner.isra.0 ret=0x0 */' \
		' 1) * 10000.25 us |    a();' \
		' 1) @ 100000.5 us |    b();' \
		' 1) $ 2000000 us  |  } /* outer = 0x2 */'
	equal "$(calls new.txt)" 'outer null 0 2000000000, first null 1 250, poll null 1 10500, inner.isra.0 null 1 1000500, a null 1 10000250, b null 1 100000500'
	equal "$(json '[.rows[].fields.retval]' trace new.txt)" '[null,-22,31,null,0,null,null,2]'
	equal "$(json '.rows[] | select(.function == "poll").dso' top new.txt -e funcgraph_entry)" '[ath9k]'
}

@test "a call goes on across a switch and on another CPU, and the first task is known from its switch" {
	write moved.txt \
		' 0)               |  read() {' \
		' ------------------------------------------' \
		' 0)    cat-10     =>     sh-20     ' \
		' ------------------------------------------' '' \
		' 0)   1.000 us    |  write();' \
		' 1)   2.000 us    |  poll();' \
		' ------------------------------------------' \
		' 1)    sshd-30    =>    cat-10     ' \
		' ------------------------------------------' '' \
		' 1) ! 500.000 us  |  }'
	equal "$(calls moved.txt)" 'read 10 0 500000, write 20 0 1000, poll 30 0 2000'
	equal "$(<calls.log)" "$(grep abstime calls.log)"
	sed -E 's/^ [01]\) (.*\|)/\1/' moved.txt >mixed.txt
	refused mixed.txt 'line 1' funcgraph-proc
}

@test "an event between an interrupt's arrows is not the task's" {
	write arrows.txt \
		'1.000000 |   0)  a-1  |               |  /* sched_switch: prev_comm=a prev_pid=1 prev_prio=120 prev_state=S ==> next_comm=b next_pid=2 next_prio=120 */' \
		'1.100000 |   0)  b-2  |   ==========> |' \
		'1.100000 |   0)  b-2  |               |  do_IRQ() {' \
		'1.100001 |   0)  b-2  |               |    /* sched_waking: comm=a pid=1 prio=120 target_cpu=000 */' \
		'1.100005 |   0)  b-2  |   5.000 us    |  }' \
		'1.100005 |   0)  b-2  |   <========== |'
	equal "$(calls arrows.txt)" 'do_IRQ 2 0 5000'
	equal "$(json '[.rows[].ended_by]' sql "SELECT ended_by FROM thread_states WHERE state = 'sleeping'" calls.db)" '["hardirq"]'
}

@test "a return without its call is no span, unless tracing_thresh has left only returns" {
	write late.txt ' 0) ! 900.000 us  |    } /* schedule */' ' 0)   1.000 us    |    fput();' ' 0) ! 950.000 us  |  } /* read */'
	equal "$(calls late.txt)" 'fput null 0 1000'
	contains "$(<calls.log)" '2 function returns have no call'
	grep -v fput late.txt >slow.txt
	equal "$(totals slow.txt)" $'read 1 950000\nschedule 1 900000'
}

@test "a call across lost events has no length" {
	write lost.txt '1.000000 |   0)  a-1  |               |  read() {' 'CPU:0 [LOST 90 EVENTS]' \
		'5.000000 |   0)  a-1  |   2.000 us    |  }' '5.000010 |   0)  a-1  |   3.000 us    |  read();'
	equal "$(calls lost.txt)" 'read 1 0 3000'
}

@test "cut-off text gives its whole lines" {
	unpack_trace x86_64/graph-tail.txt
	local line
	line=$(grep -n -m 1 '} /\* do_nanosleep' graph-tail.txt | cut -d : -f 1)
	head -n "$line" graph-tail.txt | head -c -30 >cut.txt
	equal "$(totals cut.txt)" "$(head -n $((line - 1)) graph-tail.txt | totals_in_text)"
	contains "$(json .warnings spans cut.txt)" 'cut off'
}
