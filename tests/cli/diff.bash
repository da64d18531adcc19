# shellcheck shell=bash
# What the tests of `pdb diff` share.

# findings ARGUMENT...: "name verdict" for each slower or faster row.
findings() {
	json '[.rows[] | select(.verdict == "slower" or .verdict == "faster") |
		"\(.function // .thread // .process // .dso) \(.verdict)"] | join(", ")' diff "$@"
}

# row FUNCTION FILTER ARGUMENT...
row() {
	local name=$1 filter=$2
	shift 2
	json ".rows[] | select(.function == \"$name\") | $filter" diff "$@"
}

# runs DB STACK=COUNT...: five folded runs, whose counts stray by up to 2% and average to COUNT.
runs() {
	local database=$1 run
	shift
	for run in 0 1 2 3 4; do
		printf '%s\n' "$@" | awk -F= -v run="$run" \
			'{ printf "%s %.0f\n", $1, $2 * (0.98 + (run + NR) % 5 / 100) }' >"$database.$run"
	done
	pdb import "$database".[0-4] -o "$database" 2>/dev/null
}

# script FILE COMM PID FUNCTION@BINARY=SAMPLES...: `perf script` text, with no stacks.
script() {
	local file=$1 comm=$2 pid=$3
	shift 3
	printf '%s\n' "$@" | awk -F'[@=]' -v comm="$comm" -v pid="$pid" '{
		for (i = 0; i < $3; i++)
			printf "%s %d %.6f: 1000000 cpu-clock: %16x %s (%s)\n",
				comm, pid, pid + ++n / 1000, 4096 * NR, $1, $2
	}' >"$file"
}
