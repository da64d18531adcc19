#!/usr/bin/env bats
# CPUs with several kinds of core, where perf records one event as a part for each.

load common

BEFORE=$DATA/hybrid/before.data.xz
AFTER=$DATA/hybrid/after.data.xz

# script FILE 'EVENT FUNCTION SAMPLES'...: `perf script` text.
script() {
	local file=$1
	shift
	printf '%s\n' "$@" | awk -v start="$((++STARTS))" '{
		for (i = 0; i < $3; i++)
			printf "app 1 %.6f: 1000 %s: %16x %s (/app)\n", start + ++n / 1000, $1, 4096 * NR, $2
	}' >"$file"
}

# counted FIRST SECOND: top's event and samples, for 2 samples of one and 98 of the other.
counted() {
	script two.txt "$1 startup 2" "$2 crunch 98"
	json '"\(.event) \(.samples)"' top two.txt
}

@test "the parts of an event are summed in every command" {
	pdb import "$BEFORE" 2>/dev/null
	equal "$(json '[.event, .samples, .weight]' top)" '["cycles:P",440,420000000]'
	equal "$(json .samples top --time 0,)" 440
	equal "$(json '.rows | length' trace --event cycles)" 440
	equal "$(pdb export --format folded | awk '{ sum += $NF } END { print sum }')" 420000000
	equal "$(pdb export --format csv | grep -c ,cycles:P,)" 440
	contains "$(pdb flame)" "cycles:P: 440 samples"
	[[ $(pdb info) =~ cycles:P\ +440\  ]]
	equal "$(json '[.events[] | [.name, .samples, .part_of]]' info)" \
		'[["cpu_atom/cycles/P",40,"cycles:P"],["cpu_core/cycles/P",400,"cycles:P"]]'
}

@test "each part can be chosen, and a name without a PMU is the whole" {
	pdb import "$BEFORE" 2>/dev/null
	for choice in cpu_atom/cycles/P=40 cpu_atom=40 cpu_core/cycles/=400 cpu_core/cycles=400 \
		cycles=440 cycles:P=440 cycles/P=440; do
		equal "$(json .samples top --event "${choice%=*}")" "${choice#*=}"
		equal "$(json '.rows | length' trace --event "${choice%=*}")" "${choice#*=}"
	done
	contains "$(pdb top)" "cpu_atom/cycles/P, cpu_core/cycles/P"
	contains "$(pdb top --event cpu_core)" "Other events, for --event: cpu_atom/cycles/P"
}

@test "every spelling of one event is one" {
	equal "$(counted cpu_atom/cycles/P cpu_core/cycles/P)" "cycles:P 100"
	equal "$(counted cpu_atom/cycles:u/ cpu_core/cycles:u/)" "cycles:u 100"
	equal "$(counted cpu_lowpower/cycles:Pu/ cpu_core/cpu-cycles/uppp)" "cycles:u 100"
	equal "$(counted armv8_cortex_a53/cycles/ armv8_cortex_a72/cycles/)" "cycles 100"
	equal "$(counted armv8_pmuv3_0/inst_retired/ armv8_pmuv3_1/inst_retired/)" "inst_retired 100"
	equal "$(counted armv7_cortex_a7/cycles,period=1000/ armv7_cortex_a15/cycles,period=4000/)" "cycles 100"
	equal "$(counted apple_icestorm_pmu/cycles/P apple_firestorm_pmu/cycles/P)" "cycles:P 100"
	equal "$(counted cpu_atom/mem-loads,ldlat=30/P cpu_core/mem-loads,ldlat=30/)" "mem-loads,ldlat=30 100"
}

@test "different events are never summed" {
	for pair in "cpu_atom/cycles/ cpu_core/instructions/" "cpu_atom/cycles/u cpu_core/cycles/k" \
		"cpu_atom/cycles:u/ cpu_core/cycles/" "cpu_core/cycles/P cpu_core/cycles/" \
		"cycles cpu_core/cycles/" "cpu_atom/event=0x3c/ cpu_core/event=0xc0/" \
		"cpu_atom/mem-loads,ldlat=30/ cpu_core/mem-loads,ldlat=60/" "ibs_op// ibs_fetch//" \
		"armv8_pmuv3_0/cycles/ arm_dsu_0/cycles/" "cpu_atom/cycles/ cpu_core/ref-cycles/"; do
		equal "$(counted "${pair% *}" "${pair#* }")" "${pair% *} 2"
	done
}

@test "several events on two kinds of core are several sums" {
	script all.txt 'cpu_atom/cycles/P a 1' 'cpu_atom/cycles/ a 2' 'cpu_atom/instructions/ a 4' \
		'cpu_core/cycles/P a 8' 'cpu_core/cycles/ a 16' 'cpu_core/instructions/ a 32'
	equal "$(json .samples top all.txt) $(json .samples top all.txt -e cycles) $(json .samples top all.txt -e instructions)" \
		"9 18 36"
	contains "$(pdb top all.txt)" "Other events, for --event: cycles, instructions"
}

@test "a capture that has lost its event names still has one event" {
	xzcat "$AFTER" | head -c -300 >cut.data
	equal "$(json '[.event, .samples]' top cut.data)" '["cycles",840]'
}

@test "the gate sees a doubling on the big cores" {
	run -3 pdb diff "$BEFORE" "$AFTER" --fail-above 10
	equal "$(json '[.before.samples, .after.samples]' diff "$BEFORE" "$AFTER")" '[440,840]'
	run -0 pdb diff "$BEFORE" "$AFTER" --fail-above 10 --event cpu_atom
}

@test "a side that ran on one kind of core, or on a CPU with one kind, still compares" {
	script both.txt 'cpu_atom/cycles/P work 100' 'cpu_core/cycles/P work 400'
	script small.txt 'cpu_atom/cycles/P work 1000'
	script big.txt 'page-faults work 7' 'cpu_core/cycles/P work 2000'
	script plain.txt 'cycles:P work 4000'
	for case in both,small,100 both,big,300 small,big,100 both,plain,700; do
		IFS=, read -r before after change <<<"$case"
		for event in "" --event=cycles; do
			equal "$(json '[.event, .overall.change]' diff "$before.txt" "$after.txt" $event)" "[\"cycles:P\",$change]"
		done
		run -3 pdb diff "$before.txt" "$after.txt" --fail-above 10
		lacks "$output" "events differ"
	done
	contains "$(pdb diff small.txt big.txt)" "cpu_atom has 100% of the samples before, and 0% after"

	script small2.txt 'cpu_atom/cycles/P work 2000'
	pdb import small.txt big.txt both.txt -o runs.db 2>/dev/null
	equal "$(json '[.before.runs, (.before.samples * 3 | round)]' diff runs.db small2.txt)" '[3,3500]'
}
