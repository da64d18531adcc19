#!/usr/bin/env bats
# pdb diff of counters, and what the CPU's frequency does to diff and info.

load common
load counters

verdicts() {
	json '[.rows[] | select(.name != "time elapsed") | "\(.name // .function) \(.verdict)"] | sort | join(", ")' diff "$@"
}

@test "repeated runs give Welch's interval, a verdict and the gate" {
	stat_output instructions=1000000000+-1.00 >before
	stat_output instructions=1200000000+-1.00 >after
	# ln 1.2 ± t(0.975, 8) × √2 × 1%, where t is 2.306.
	equal "$(json '.rows[0] | [.change, .change_low, .change_high | . * 100 | round]' diff before after)" '[2000,1615,2398]'
	equal "$(json .basis diff before after --name instructions)" runs
	run -3 pdb diff before after --fail-above 10
	contains "$output" "instructions: 1,000,000,000 → 1,200,000,000, +20%"
	pdb diff before after --fail-above 30
	equal "$(verdicts after before --fail-above 10)" "instructions faster"
	equal "$(verdicts before before)" "instructions same"
}

@test "a noisy rise is unsure, and does not pass the gate" {
	stat_output cycles=1000000000+-9.00 cpu-migrations=0+-0.00 >before
	stat_output cycles=1150000000+-9.00 cpu-migrations=1+-0.00 >after
	equal "$(verdicts before after)" "cpu-migrations unsure, cycles unsure"
	run -1 pdb diff before after --fail-above 10
	contains "$output" "cannot tell: cycles"
}

@test "one run a side rests on --noise, and appended outputs or runs measure it" {
	local i
	for i in 1 2 3 4 5; do
		stat_output "cycles=$((1000000000 + i * 1000000))" | tee -a before >"before-$i"
		stat_output "cycles=$((1080000000 + i * 1000000))" | tee -a after >"after-$i"
	done
	equal "$(verdicts before-1 after-1) $(json .basis diff before-1 after-1)" "cycles unsure assumed"
	equal "$(verdicts before-1 before-1)" "cycles same"
	equal "$(verdicts before-1 after-1 --noise 1)" "cycles slower"
	equal "$(verdicts before after)" "cycles slower"
	pdb import before-* -o before.db
	pdb import after-* -o after.db
	equal "$(json .rows diff before.db after.db)" "$(json .rows diff before after)"
}

@test "a counter that a side lacks gets no verdict and no pass" {
	stat_output cycles=1000000000+-0.10 page-faults=5000+-0.10 >before
	stat_output 'cycles=<not supported>' page-faults=5000+-0.10 >after
	equal "$(json '.rows[] | select(.name == "cycles") | [.after, .verdict, .presence]' diff before after)" '[null,"unsure","vanished"]'
	run -1 pdb diff before after --fail-above 10
	contains "$output" "cycles has no value afterwards"
	run -1 pdb diff before after --name cycles
	contains "$output" "no counter in common"
	run -2 pdb diff before after --normalize
	contains "$output" "--normalize is for samples"
}

@test "levels are higher or lower, and less free memory is the regression" {
	table() { awk -v free="$1" 'BEGIN { print "time,MemFree"; for (i = 0; i < 40; i++) print i "," free + i % 3 }'; }
	table 1000 >before
	table 500 >after
	equal "$(verdicts before after)" "MemFree lower"
	run -3 pdb diff before after --fail-above 10
	equal "$(verdicts after before --fail-above 10)" "MemFree higher"
}

@test "perf stat's time is not slower when only the frequency fell" {
	stat_output task-clock=1000.00+-0.10 cycles=2000000000+-0.10 >before
	stat_output task-clock=2000.00+-0.10 cycles=2000000000+-0.10 >after
	equal "$(verdicts before after)" "cycles same, task-clock unsure"
	equal "$(json '.ratios[] | select(.name == "GHz") | [.name, .before, .after, .verdict]' diff before after)" '["GHz",2,1,"lower"]'
	run -1 pdb diff before after --fail-above 10
	contains "$output" "frequency changed by -50%"
}

@test "info gives the time at each frequency" {
	clocked_run warm:0:100 work:2000000:300 work:1000000:500 work:2000000:101 >run
	equal "$(json '[.frequencies[] | [.cpu, .khz, .duration / 1e6]]' info run)" '[[0,2000000,400],[0,1000000,500],[0,null,100]]'
	contains "$(pdb info run | tr -s ' ')" "0 1,000 MHz 500.0 ms 50.00%"
}

@test "a frequency is unknown from lost records to its next change" {
	cat >trace <<-'END'
		# tracer: nop
		app-7 [000] .... 10.000000: cpu_frequency: state=1000000 cpu_id=0
		app-7 [000] .... 11.000000: tick: n=1
		CPU:0 [LOST 5 EVENTS]
		app-7 [000] .... 12.000000: tick: n=2
		app-7 [000] .... 13.000000: cpu_frequency: state=2000000 cpu_id=0
		app-7 [000] .... 14.000000: tick: n=3
	END
	equal "$(json '[.frequencies[] | [.khz, .duration / 1e9]]' info trace)" '[[2000000,1],[1000000,1],[null,2]]'
	equal "$(json '.rows[0].mean' counters trace)" 1500000
}

@test "diff --spans does not call a lower frequency slower code" {
	frames() {
		awk -v khz="$1" -v known="$2" 'BEGIN {
			print "# tracer: nop"
			if (known) print "app-7 [000] .... 10.000000: cpu_frequency: state=" khz " cpu_id=0"
			for (i = 0; i < 200; i++)
				printf "app-7 [000] .... %.6f: tracing_mark_write: B|7|draw\napp-7 [000] .... %.6f: tracing_mark_write: E\n",
					10 + i / 10, 10 + i / 10 + (10000 + i) / khz
		}'
	}
	frames 2000000 1 >before
	frames 1000000 1 >after
	frames 1000000 0 >blind
	equal "$(verdicts before after --spans), $(verdicts before blind --spans)" "draw unsure, draw slower"
}

@test "diff does not call a lower frequency slower code" {
	clocked_run parse:2000000:1000 hash:2000000:1000 >before
	START=200 clocked_run parse:1000000:2000 hash:1000000:2000 >after
	equal "$(verdicts before after)" "hash unsure, main unsure, parse unsure"
	contains "$(json '.warnings[0]' diff before after)" "2 GHz before, and 1 GHz after"
	run -1 pdb diff before after --fail-above 10
	contains "$output" "cannot tell: the CPU's frequency moved"
	# Without the frequency, the same samples are a regression.
	START=200 clocked_run parse:0:2000 hash:0:2000 >blind
	run -3 pdb diff before blind --fail-above 10
}

@test "each function goes by the frequency at its own samples" {
	clocked_run parse:2000000:1000 hash:2000000:1000 >before
	START=200 clocked_run parse:2000000:1600 hash:1000000:2000 >after
	equal "$(verdicts before after)" "hash unsure, main unsure, parse slower"
	run -3 pdb diff before after --fail-above 10
	contains "$output" "10%: parse"
}

@test "a higher frequency does not hide a regression from the gate" {
	clocked_run parse:1000000:1000 >before
	START=200 clocked_run parse:2000000:1000 >after
	run -1 pdb diff before after --fail-above 10
	contains "$output" "cannot tell: the CPU's frequency moved"
}
