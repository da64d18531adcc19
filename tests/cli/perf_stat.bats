#!/usr/bin/env bats
# What perf stat prints, in each layout and locale. The numbers expected are those in the text.

load common
load counter_logs

plain() {
	cat <<-'END'
		copied 3 blocks

		 Performance counter stats for 'system wide' (5 runs):

		          1,234.50 msec task-clock        #    0.222 CPUs utilized      ( +-  2.00% )
		             2,132      page-faults       #   67.078 K/sec
		   <not supported>      branches
		     3,000,000,000      cpu_core/cycles/  #    2.430 GHz                ( +-  1.00% )  (66.67%)
		                                          #    0.25  stalled cycles per insn

		            1.0981 +- 0.0189 seconds time elapsed  ( +-  1.72% )

		Some events weren't counted. Try disabling the NMI watchdog:
	END
}

@test "counts keep their unit, spread and share of time, in every locale" {
	plain >english.log
	plain | sed '/[0-9]/y/,./.,/' >german.log
	plain | sed 's/,/\xe2\x80\xaf/g; /[0-9]/s/\./,/g' >french.log
	plain | sed 's/,/ /g; /[0-9]/s/\./,/g' >spaced.log
	plain | sed "s/,/'/g" >swiss.log
	plain | sed 's/3,000,000,000/3,00,00,00,000/' >indian.log
	local log
	for log in *.log; do
		equal "$(points "$log" 'name, value, unit, round(spread, 4), repeats, counted')" \
			"cpu_core/cycles/|3000000000||30000000|5|66.67 page-faults|2132|||5|100 task-clock|1234.5|msec|24.69|5|100 time elapsed|1.0981|seconds|0.0189|5|"
	done
	equal "$(json '.rows[] | select(.name == "branches") | [.points, .mean]' counters log.db)" '[0,null]'
}

@test "a number that no other settles is refused, unless it must be a whole count" {
	printf " Performance counter stats for 'x':\n\n  1.234 cycles\n" >cut.log
	misfit cut.log 'line 3' ambiguous
	printf '#  time  counts unit events\n  1.000000000  1.234  page-faults\n' >intervals.log
	equal "$(points intervals.log)" 'page-faults||1234'
	contains "$(pdb info log.db)" 'decimal mark'
}

@test "-x takes any separator, also a comma where the decimal mark is one" {
	local separator wanted='cpu/event=0x3c,umask=0/|7|50 task-clock|14.8|100'
	for separator in ',' ';' $'\t' ' ' '|' ' :: '; do
		printf '%s\n' '14.80_msec_task-clock_2.93%_14799201_100.00_0.248_CPUs utilized' \
			'<not counted>__cycles_0.00%_0_100.00__' '_____0.25_stalled cycles per insn' \
			'7__cpu/event=0x3c,umask=0/_1.00%_99_50.00__' | sed "s/_/$separator/g" >x.log
		equal "$(points x.log 'name, value, counted')" "$wanted"
	done
	printf '%s\n' '14,80,msec,task-clock,1,86%,14953800,100,00,0,CPUs utilized' \
		'7,,cpu/event=0x3c,umask=0/,0,02%,99,50,00,139,K/sec' >x.log
	equal "$(points x.log 'name, value, counted')" "$wanted"
}

@test "intervals are points, and the totals after them are not" {
	cat >plain.log <<-'END'
		#           time CPU                    counts unit events
		     1.000000000 CPU0                   10.50 msec task-clock   #  0.043 CPUs utilized
		     1.000000000 CPU1           <not counted> msec task-clock
		#           time CPU                    counts unit events
		     2.500000000 CPU0                    0.25 msec task-clock
		     2.500000000 CPU1                    3.00 msec task-clock

		 Performance counter stats for 'system wide':

		CPU0                   10.75 msec task-clock

		       2.500000000 seconds time elapsed
	END
	printf '%s;task-clock;1;100.00;;\n' '1.000000000;CPU0;10.50;msec' '2.500000000;CPU0;0.25;msec' \
		'2.500000000;CPU1;3.00;msec' 'summary;CPU0;10.75;msec' >separated.log
	printf '{%s, "unit" : "msec", "event" : "task-clock", "pcnt-running" : 100,00}\n' \
		'"interval" : 1.000000000, "cpu" : "0", "counter-value" : "10,500000"' \
		'"interval" : 2.500000000, "cpu" : "0", "counter-value" : "0,250000"' \
		'"interval" : 2.500000000, "cpu" : "1", "counter-value" : "3,000000"' \
		'"cpu" : "0", "counter-value" : "10,750000"' >json.log
	local log
	for log in *.log; do
		equal "$(points "$log" 'instance, seconds, interval / 1e9, value')" \
			'0|1|1|10.5 0|2.5|1.5|0.25 1|2.5|1.5|3'
	done
}

@test "cores, sockets, threads and cgroups are instances" {
	cat >plain.log <<-'END'
		 Performance counter stats for 'system wide':

		S0-D0-C1           2          1,000,000      cycles
		S1                16                123      cycles
		   Web Content-77                  5.25 msec task-clock
		                                    456      cycles      system.slice

		       1.000000000 seconds time elapsed
	END
	printf '%s,1,100.00,,\n' S0-D0-C1,2,1000000,,cycles S1,16,123,,cycles \
		'Web Content-77,5.25,msec,task-clock' 456,,cycles,system.slice >separated.log
	local log
	for log in *.log; do
		equal "$(points "$log" '' "unit IS NOT 'seconds'")" \
			'cycles|S0-D0-C1|1000000 cycles|S1|123 cycles|system.slice|456 task-clock|77|5.25'
	done
}

@test "appended outputs are repeats, or with -I go on at their dates" {
	{ plain && plain | sed 's/2,132/2,140/'; } >totals.log
	equal "$(points totals.log value "name = 'page-faults'")" '2132 2140'
	printf '# started on Thu Dec 31 %s 2026\n\n1.000000000,%d,,cycles,1,100.00,,\n' \
		11:00:00 5 11:01:00 6 >intervals.log
	equal "$(points intervals.log 'after, value')" '0|5 60|6'
	cat totals.log intervals.log >mixed.log
	misfit mixed.log 'with and without -I'
}

@test "a line among the counts that does not fit is named" {
	plain | sed '6s/2,132/2,1x2/' >bad.log
	misfit bad.log 'line 6'
}

@test "an empty file says where perf stat writes" {
	: >perf.log
	misfit perf.log 'standard error' 'perf stat -o'
}

@test "perf stat record gives what perf stat printed" {
	local options
	perf stat -e page-faults true 2>/dev/null || skip "perf cannot count here"
	for options in '' '-I 20'; do
		# shellcheck disable=SC2086 # no option, or two words
		perf stat record -o stat.data $options -e task-clock,page-faults sleep 0.05 2>stat.log
		equal "$(points stat.data 'name, time, unit, round(value, 2)' "unit IS NOT 'seconds'")" \
			"$(points stat.log 'name, time, unit, value' "unit IS NOT 'seconds'")"
		contains "$(points stat.data 'name, unit')" 'task-clock|msec'
		rm stat.data
	done
}
