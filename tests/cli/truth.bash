# shellcheck shell=bash
# For tests that compare waits with the ledger that a workload kept of them.

# ledger_filters LEDGER: the options that choose its thread, and its stretch of perf.db.
ledger_filters() {
	local thread from to start
	read -r _ thread _ from _ to <"$1"
	start=$(sqlite3 perf.db 'SELECT start_time FROM runs')
	echo "--comm $thread --time $((from - start))ns,$((to - start))ns"
}

# compare_causes LEDGER LACKS: leaves the answer of `pdb why` in why.json, and what ledger.jq makes
# of it in causes.json.
compare_causes() {
	# shellcheck disable=SC2046
	pdb why $(ledger_filters "$1") --limit 0 --format json >why.json
	jq --rawfile ledger "$1" --arg lacks "$2" -f "$BATS_TEST_DIRNAME/ledger.jq" why.json >causes.json
}

# Prints what is wrong in causes.json. A minor cause may be a few samples, and need only be within 2%
# of the wall time.
wrong_causes() {
	jq -r '(map(.truth) | add) as $wall
		| (.[] | select((.found - .truth | fabs) > if .is_minor then 0.02 * $wall else 0.1 * .truth end)
			| "\(.path) \(.state): \(.found) ns, but truly \(.truth) of \($wall)"),
		(map(select(.path | test("(^|>)(indexer|watchdog|listener|rival)")).found) | add
			| select(. >= 0.01 * $wall) | "bystanders: \(.) ns of \($wall)")
	' causes.json
}

# Prints where `pdb sched` is over 2% of the wall time from the thread's own states in causes.json.
wrong_states() {
	# shellcheck disable=SC2046
	pdb sched $(ledger_filters "$1") --format json >sched.json
	jq -r --slurpfile causes causes.json '
		($causes[0] | map(.truth) | add) as $wall | .rows as $rows
		| ("running", "runnable", "sleeping", "uninterruptible", "unknown") as $state
		| ($causes[0] | map(select(if .path | contains(">") then "sleeping" else .state end == $state).truth) | add // 0) as $truth
		| $rows | map(.[$state]) | add
		| select((. - $truth | fabs) > 0.02 * $wall) | "\($state): \(.) ns, but truly \($truth)"' sched.json
}

# agrees_with LEDGER LACKS PATH...: perf.db has the ledger's causes, and these are among them. Prints
# the errors, for docs/measurements.md.
agrees_with() {
	local path
	compare_causes "$1" "$2"
	jq -r '.[] | select(.is_minor | not) | "\(100 * (.found / .truth - 1))%\t\(.state)\t\(.path)"' causes.json
	equal "$(jq .wall why.json)" "$(awk '{ printf "%.0f", $6 - $4; exit }' "$1")"
	wrong_causes >wrong
	wrong_states "$1" >>wrong
	is_empty "$(<wrong)"
	for path in "${@:3}"; do
		contains "$(jq -r '.[] | select(.found > 0 and .truth > 0) | "\(.path) \(.state)"' causes.json)" "$path"
	done
}

# shellcheck disable=SC2034
SERVER_CAUSES=('server:parse_request running' 'server:fetch_row>database:rebuild_index running'
	'server:append_log>logger:flush_log sleeping' 'server:limit_rate sleeping')
