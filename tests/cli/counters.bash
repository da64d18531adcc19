# shellcheck shell=bash
# Small logs and traces for the tests of counters.

# stat_output NAME=VALUE[+-PERCENT]...: one output of perf stat, of five runs if it has spreads.
stat_output() {
	local pair value spread runs=''
	[[ $* != *+-* ]] || runs=' (5 runs)'
	printf "\n Performance counter stats for './work'%s:\n\n" "$runs"
	for pair; do
		value=${pair#*=} spread=''
		[[ $value != *+-* ]] || spread="( +-  ${value#*+-}% )"
		value=${value%+-*}
		[[ $pair != task-clock* ]] || value+=' msec'
		printf '%23s %-30s %s\n' "$value" "${pair%%=*}" "$spread"
	done
	printf '\n       2.000000000 seconds time elapsed\n\n'
}

# clocked_run PHASE...: `perf script` text of one CPU. Each PHASE is FUNCTION:KHZ:SAMPLES, and its
# samples are a millisecond apart.
clocked_run() {
	tr ' ' '\n' <<<"$*" | awk -F : -v start="${START:-100}" '
		function stamp() { return sprintf("app 7/7 [000] %.6f:", start + (now++) / 1000) }
		{
			if ($2)
				print stamp(), 1, "power:cpu_frequency: state=" $2, "cpu_id=0\n\tffffffff81000000 notify ([kernel.kallsyms])\n"
			now -= !!$2
			for (i = 0; i < $3; i++)
				print stamp(), 1000000, "cpu-clock:\n\t401000", $1, "(/app)\n\t402000 main (/app)\n"
		}'
}
