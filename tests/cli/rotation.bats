#!/usr/bin/env bats
# The files of `perf record --switch-output`.

load common

PARTS=("$DATA"/x86_64/perf-kmem-rotated/perf.data.*)

# The samples of each run of perf.db.
run_sizes() {
	pdb sql --format csv 'SELECT count(*) FROM samples GROUP BY run ORDER BY run' | tail -n +2 | xargs
}

# perf script counts 333, 2151 and 1756 samples in the three files.

@test "rotated files are one run, in any order and under any name" {
	cp "${PARTS[0]}" z && cp "${PARTS[1]}" y && cp "${PARTS[2]}" x
	run -0 pdb import x z y
	lacks "$output" 'missing between'
	equal "$(run_sizes)" 4240
	equal "$(json '.runs[0].facts.path | split("/")[-1]' info)" z
}

@test "other captures among rotated files stay runs of their own" {
	echo 'main 1' >other.folded
	pdb import "${PARTS[2]}" other.folded "${PARTS[0]}" "${PARTS[1]}"
	equal "$(run_sizes)" '4240 1'
}

@test "--separate keeps rotated files apart" {
	pdb import --separate "${PARTS[@]}"
	equal "$(run_sizes)" '333 2151 1756'
	run -2 pdb import --separate --concat "${PARTS[@]}"
	contains "$output" 'not both'
}

@test "repetitions on a machine that boots alike each time stay apart" {
	mkdir monday tuesday
	cp "${PARTS[@]}" monday && cp "${PARTS[@]}" tuesday
	pdb import monday/* tuesday/*
	equal "$(run_sizes)" '4240 4240'
	pdb import "${PARTS[1]}" "${PARTS[1]}"
	equal "$(run_sizes)" '2151 2151'
}

@test "a file that is missing from the middle is reported, and one from the start is no fault" {
	run -0 pdb import "${PARTS[2]}" "${PARTS[0]}"
	contains "$output" "missing between ${PARTS[0]##*/} and ${PARTS[2]##*/}"
	equal "$(run_sizes)" 2089
	equal "$(pdb sql --format csv 'SELECT kind FROM notes' | tail -1)" damaged
	pdb import --concat "${PARTS[2]}" "${PARTS[0]}"
	equal "$(pdb sql --format csv 'SELECT kind FROM notes' | tail -1)" remark
	run -0 pdb import "${PARTS[1]}" "${PARTS[2]}"
	lacks "$output" 'missing between'
	equal "$(run_sizes)" 3907
}

@test "a rotated file that is cut off still joins the others" {
	head -c 60000 "${PARTS[0]}" >first
	run -0 pdb import "${PARTS[1]}" first "${PARTS[2]}"
	contains "$output" 'cut off'
	equal "$(json '.runs | length' info)" 1
}
