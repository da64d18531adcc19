#!/usr/bin/env bats
# The choices of `perf script -F`, printed here with perf's own widths.

load common
load text

# Each sample as "comm|tid|period|leaf|caller", with names that resemble other columns.
write_samples() {
	local comm i=0
	for comm; do
		echo "$comm|$((4100 + i))|$((250000 + i))|crunch|main"
		echo "$comm|$((4100 + i))|$((7 + i))|add|main"
		i=$((i + 1))
	done >samples
}

# script FIELDS CHAINS
script() {
	awk -F'|' -v fields=",$1," -v chains="$2" '
		function column(name, format, value) { if (index(fields, "," name ",")) printf format, value }
		function frame(address, name) { printf "%16s %s", address, name; column("dso", " (%s)", "/bin/app") }
		{
			column("comm", chains ? "%s " : "%16s ", $1)
			column("tid", "%5d ", $2)
			column("cpu", "[%03d] ", NR % 2)
			column("time", "%12.6f: ", NR)
			column("period", "%10d ", $3)
			column("event", "%s: ", "cycles")
			printf chains ? "\n\t" : " "
			frame($4 == "add" ? "401200" : "55d00000110a", $4)
			if (chains) { printf "\n\t"; frame("4011f0", $5); printf "\n" }
			column("insnlen", " ilen: %d", 3)
			printf "\n"
		}' samples
}

# wanted FIELDS CHAINS
wanted() {
	awk -F'|' -v fields=",$1," -v chains="$2" '
		$1 == "" && index(fields, ",tid,") { $1 = ":" $2 }
		{ sum[(index(fields, ",comm,") && $1 != "" ? $1 ";" : "") (chains ? $5 ";" : "") $4] += index(fields, ",period,") ? $3 : 1 }
		END { for (stack in sum) print stack, sum[stack] }' samples | LC_ALL=C sort
}

# reads_right FIELDS...
reads_right() {
	local fields chains
	for fields; do
		for chains in 0 1; do
			echo "-F $fields, chains: $chains"
			script "$fields" "$chains" >in.txt
			equal "$(pdb export in.txt --format folded --weight period 2>log | LC_ALL=C sort)" "$(wanted "$fields" "$chains")"
			lacks "$(<log)" skipped
		done
	done
}

@test "any columns may be left out" {
	write_samples app dd 'worker 2' sh
	reads_right '' dso insnlen {comm,,}{tid,,}{period,,}{event,dso} cpu comm,cpu,period time,period comm,time,event
}

@test "a thread may have any name" {
	write_samples app '' '# 3 worker' 'a: b' 1234 'x 1.5: y' '[1]' sh
	reads_right comm,tid comm,tid,event comm,tid,period,dso comm,tid,cpu,time,period,event,dso
}

@test "a thread with no name does not get another's" {
	write_samples '' app '' sh dd
	reads_right comm,time comm,cpu
}

@test "columns with no frame are not taken for folded stacks" {
	printf '%16s %5d \n' app 41001 app 41001 sh 41002 >in.txt
	refused in.txt 'not a capture'
	printf '%16s %10d \n' app 250000 app 250000 >in.txt
	refused in.txt 'not a capture'
}

@test "the sums of perf record --off-cpu have no time" {
	write in.txt 'app 500 [000] 18446744069.414584:  300000000 offcpu-time:' $'\t401200 nap (/bin/app)'
	equal "$(self in.txt)" 'nap 300000000'
	write in.txt 'app 500 [000] 1.000000:  1 offcpu-time:' '      BPF output: 0000: f4 01 00 00  ....'
	refused in.txt 'line 2: ' 'too old' perf.data
}
