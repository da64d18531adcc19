#!/usr/bin/env bats
# pdb counters: its figures, trends, ratios, plot and gate, and the counters of traces.

load common
load counters

setup_file() {
	"$DATA/counters/simulate" >"$BATS_FILE_TMPDIR/leak.log"
	"$DATA/counters/simulate" 0 >"$BATS_FILE_TMPDIR/sound.log"
}

# row NAME FILTER ARGUMENT...
row() {
	local name=$1 filter=$2
	shift 2
	json ".rows[] | select(.name == \"$name\") | $filter" counters "$@"
}

intervals() {
	printf '%s\n' '1.0,100,,cycles,1000,100.00,,' '1.0,50,,instructions,1000,100.00,,' \
		'2.0,200,,cycles,1000,100.00,,' '2.0,<not counted>,,instructions,0,0.00,,' \
		'3.0,400,,cycles,1000,100.00,,' '3.0,950,,instructions,1000,100.00,,' |
		sed 's/^\(.\)\.0/     \1.000000000/'
}

@test "a level's mean is weighted by time, and --time clips it" {
	printf 'time,queue\n0,10\n1,20\n9,5\n10,7\n' >log
	equal "$(row queue '[.points, .min, .mean, .max, .first, .last, .total, .instance]' log)" '[4,5,17.5,20,10,7,null,null]'
	equal "$(row queue '[.mean, .first, .last]' log --time 5,9.5 | jq -c 'map(. * 9 | round)')" '[165,180,45]'
	equal "$(json '[.rows[] | [.time, .value]]' counters log --list --time 5,9.5)" '[[5,20],[9,5]]'
}

@test "counts sum, and --time keeps its share of an interval" {
	intervals >log
	equal "$(row cycles '[.points, .total, .kind]' log)" '[3,700,"count"]'
	equal "$(row cycles .total log --time 0.5,2.25)" 350
	equal "$(json '[.rows[] | [.time, .value]]' counters log --list --name cycles --time 0.5,2.25)" '[[1,50],[2,200],[2.25,100]]'
	run -1 pdb counters log --time 10,
	contains "$output" "times run from 0 to 3.000 seconds"
}

@test "a ratio is of the intervals in which both were counted" {
	intervals >log
	equal "$(json '[.ratios[] | [.name, .value]]' counters log)" '[["insn per cycle",2]]'
}

@test "ratios keep modes and kinds of core apart" {
	stat_output task-clock=500.00 cycles=1500000000 instructions=3000000000 branches=2000 branch-misses=50 \
		LLC-loads=800 LLC-load-misses=200 cache-misses:u=7 cache-references:k=70 \
		cpu_atom/cycles/=1000 cpu_atom/instructions/=500 cpu_core/instructions/=900 >log
	equal "$(json '[.ratios[] | "\(.name)=\(.value)"] | join(";")' counters log)" \
		'CPUs utilized=0.25;GHz=3;insn per cycle=2;branch miss rate=2.5;LLC-load miss rate=25;insn per cycle (cpu_atom)=0.5'
	contains "$(pdb counters log)" "2.50%  branch-misses / branches"
}

@test "a counter that was not supported has a row and no zero" {
	stat_output task-clock=2.50+-2.00 'cycles=<not supported>' >log
	equal "$(row cycles '[.points, .mean, .total, .trend]' log)" '[0,null,null,"unsure"]'
	equal "$(row task-clock '[.unit, .total, .spread, .repeats]' log)" '["msec",2.5,0.05,5]'
	contains "$(pdb counters log)" "not counted"
	run -1 pdb counters log --plot out.svg
	contains "$output" "perf stat -I"
	[[ ! -e out.svg ]]
}

@test "the slow leak comes first with its rate, and its cache is named" {
	cp "$BATS_FILE_TMPDIR/leak.log" .
	equal "$(json '[.rows[] | select(.trend == "rising").name] | sort' counters leak.log)" '["SUnreclaim","kmalloc-512"]'
	equal "$(json '[.rows[:2][].trend] | unique' counters leak.log)" '["rising"]'
	equal "$(row SUnreclaim '.per_hour > 1.7 and .per_hour < 2.3 and .per_hour_low < 2 and .per_hour_high > 2' leak.log)" true
	equal "$(json .leak.cache counters leak.log)" kmalloc-512
	contains "$(pdb leaks --list-presets)" "$(json .leak.record counters leak.log)"
	run -3 pdb counters leak.log --fail-growing
	contains "$output" "The slab cache kmalloc-512 is growing"
	contains "$output" "▁▁▂▂"
	contains "$(pdb counters leak.log --name SUnreclaim)" "/proc/slabinfo would name their cache"
}

@test "a daily cycle and a cache that filled pass the gate" {
	cp "$BATS_FILE_TMPDIR/sound.log" .
	equal "$(json '[.gate.result, ([.rows[].trend] | unique), .leak]' counters sound.log --fail-growing)" '["passed",["flat"],null]'
}

@test "the gate does not pass without evidence" {
	printf 'time,used\n0,1\n1,2\n2,3\n' >short
	run -1 pdb counters short --fail-growing
	contains "$output" "cannot tell: no counter has the 6 points"
	printf 'time,used\n0,0\n1,10\n2,13\n3,30\n4,33\n5,52\n6,56\n7,70\n' >doubtful
	run -1 pdb counters doubtful --fail-growing
	contains "$output" "used may be rising"
	gzip <"$BATS_FILE_TMPDIR/sound.log" | head -c 15000 >cut.gz
	run -1 pdb counters cut.gz --fail-growing --name SUnreclaim
	contains "$output" "cannot tell"
}

@test "a count since boot is judged by its rate, and a restart hides no leak" {
	awk 'BEGIN { for (i = 0; i < 60; i++) { t = i < 45 ? i : i - 45
		printf "%d.00 1.00\nnr_free_pages 500\nnr_slab_unreclaimable %d\npgfault %d\n", 60 + 60 * t, 100 + 3 * t, 1000 * t } }' >log
	equal "$(row pgfault '[.trend, .total]' log)" '["flat",58000]'
	equal "$(row nr_slab_unreclaimable '[.trend, (.per_hour | round)]' log)" '["rising",180]'
}

trace() {
	cat <<-'END'
		# tracer: nop
		app-100 (100) [000] .... 10.000000: rss_stat: mm_id=77 curr=1 member=1 size=1048576B
		app-101 (100) [000] .... 10.000000: cpu_frequency: state=1000000 cpu_id=1
		app-102 (100) [000] .... 11.000000: rss_stat: mm_id=77 curr=1 type=MM_ANONPAGES size=12345678B
		kswapd0-50 (50) [001] .... 12.000000: rss_stat: mm_id=77 curr=0 member=1 size=4096B
		kswapd0-50 (50) [001] .... 12.000000: rss_stat: mm_id=78 curr=0 member=1 size=8192B
		kworker-9 (9) [001] .... 12.000000: thermal_temperature: thermal_zone=battery id=3 temp_prev=1000 temp=-1500
		app-101 (100) [000] .... 12.000000: gpu_mem_total: gpu_id=0 pid=0 size=80000000
		app-101 (100) [000] .... 12.000000: gpu_mem_total: gpu_id=0 pid=100 size=4096
		<idle>-0 (0) [001] d..2 13.000000: cpu_idle: state=4294967295 cpu_id=1
		app-101 (100) [000] .... 13.000000: cpu_frequency: state=2000000 cpu_id=1
		app-101 (100) [000] .... 14.000000: tracing_mark_write: C|100|<queue> & "co"|2.25
	END
}

@test "a trace's counters, in JSON and in SQL" {
	trace | pdb import - -o perf.db
	local points='rss_stat.anon 100 1048576;rss_stat.anon 100 12345678;rss_stat.anon 100 4096;'
	points+='cpu_frequency 1 1000000;cpu_frequency 1 2000000;thermal_temperature battery -1500;'
	points+='gpu_mem_total null 80000000;gpu_mem_total 100 4096;cpu_idle 1 -1;<queue> & "co" 100 2.25'
	equal "$(json '[.rows[] | "\(.name) \(.instance) \(.value)"] | join(";")' counters --list)" "$points"
	equal "$(sqlite3 perf.db "SELECT name || ' ' || coalesce(instance, 'null') || ' ' || value FROM counters" | sort)" \
		"$(tr ';' '\n' <<<"$points" | sort)"
	# The last value holds until the trace ends.
	equal "$(row cpu_frequency '[.mean, .unit]')" '[1250000,"kHz"]'
	equal "$(row cpu_idle .mean)" null
}

@test "filters choose counters, and say what there is" {
	trace | pdb import - -o perf.db
	equal "$(json '[.rows[].name]' counters --cpu 1)" '["cpu_frequency","cpu_idle"]'
	equal "$(json '[.rows[].name]' counters --pid 100 --name ^gpu --name rss)" '["gpu_mem_total","rss_stat.anon"]'
	equal "$(json '.rows | length' counters --comm app)" 3
	run -1 pdb counters --name cpu_frequncy
	contains "$output" "did you mean 'cpu_frequency'"
	run -1 pdb counters --cpu 5
	contains "$output" "the CPUs are 1"
	run -1 pdb counters "$DATA/x86_64/perf-fp/perf.data"*
	contains "$output" "has no counters"
}

@test "the plot is well formed, and has a panel for each counter" {
	pdb counters "$BATS_FILE_TMPDIR/leak.log" --plot out.svg --limit 3
	xmllint --noout out.svg
	equal "$(grep -c 'class="data"' out.svg) $(grep -c 'class="trend"' out.svg)" "3 2"
	printf 'time,<b>&used\n0,1\n1,2\n' | pdb counters - --plot - >out.svg
	xmllint --noout out.svg
	contains "$(<out.svg)" "&lt;b&gt;&amp;used"
}

@test "values that are no short decimals are stored exactly" {
	awk 'BEGIN { print "time,x"; for (i = 0; i < 1500; i++) printf "%d,%.15g\n", i, i < 600 ? i / 100 : 1 / (i + 1) }' >log
	pdb import log
	equal "$(json '.rows[].value' counters --list | awk '{ printf "%.15g\n", $1 }')" "$(tail -n +2 log | cut -d , -f 2)"
	equal "$(sqlite3 perf.db 'SELECT value FROM counters WHERE time = 7e9')" 0.07
}

@test "import, info and top speak of a log's counters" {
	contains "$(pdb import "$BATS_FILE_TMPDIR/sound.log" 2>&1)" $'Wrote perf.db\n  counters 10, with 5,760 points'
	equal "$(json '[.counters, .warnings]' info)" '[10,[]]'
	contains "$(pdb top)" "only counters, which \`pdb counters"
}

@test "top shows events side by side, with their ratios" {
	awk 'function samples(count, period, event, name) {
			while (count--) printf "app 7 %.3f: %d %s:\n\t401000 %s (/app)\n\t402000 main (/app)\n\n", 1 + (now++) / 1000, period, event, name
		}
		BEGIN {
			samples(30, 1000, "cycles", "chase"); samples(10, 1000, "cycles", "add")
			samples(3, 2000, "instructions", "chase"); samples(15, 2000, "instructions", "add")
			samples(6, 50, "cache-misses", "chase"); samples(1, 50, "cache-misses", "rare")
		}' | pdb import -
	local events=(--events 'cycles,instructions,cache-misses')
	equal "$(json '[.rows[:3][] | [.function, .events[].self_weight, .ratios[]]]' top "${events[@]}")" \
		'[["chase",30000,6000,300,0.2,50],["add",10000,30000,0,3,0],["rare",0,0,50,null,null]]'
	equal "$(json '.ratios["insn per cycle"]' top "${events[@]}")" 0.9
	equal "$(json '.rows[0] | [.function, .ratios["insn per cycle"]]' top "${events[@]}" --sort total)" '["main",0.9]'
	contains "$(pdb top "${events[@]}" | tr -s ' ')" "75.00% 16.67% 85.71% 0.20 chase"
	equal "$(pdb top "${events[@]}" --format csv | sed -n 2p | tr -d '\r')" "30000,6000,300,0.2,50,chase,app"
	equal "$(json .ratios top "${events[@]}" --weight samples)" '{}'
	run -1 pdb top --events cycles,branches
	contains "$output" "no event 'branches'"
}
