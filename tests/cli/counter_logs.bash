# shellcheck shell=bash
# For the tests of the readers of counter logs.

# points FILE [COLUMNS [CONDITION]]: imports the log, and prints its points with times in seconds.
points() {
	pdb import "$1" -o log.db >/dev/null 2>import.txt || { cat import.txt; return 1; }
	sqlite3 log.db "SELECT ${2:-name, instance, value} FROM (SELECT *, time / 1e9 AS seconds,
		(time - (SELECT min(time) FROM counters)) / 1000000000 AS after FROM counters)
		WHERE ${3:-1} ORDER BY name, instance, time" | sed -E 's/\.0(\||$)/\1/g' | paste -sd ' '
}

# misfit FILE PART...: the import fails, and its message has each part.
misfit() {
	local part
	run -1 pdb import "$1" -o log.db
	# shellcheck disable=SC2154 # run sets output
	for part in "${@:2}"; do contains "$output" "$part"; done
}
