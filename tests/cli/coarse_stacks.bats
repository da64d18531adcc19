#!/usr/bin/env bats
# Queries by function read coarse stacks, and must answer as they would from the exact ones.

load common

QUERIES=(top 'top --inline --sort total' 'top --by file' 'top --by context,dso,thread' 'top --by line'
	'top --user-function' 'top --kernel --hide ^_' 'top --focus a --ignore z' 'top --time 0,' 'top --by cpu' tree
	'tree --reverse' 'callers main')

# The data for the script numbers the names in the order in which they are met.
drawing() {
	pdb flame "$@" | sed '/<metadata/,$d'
}

answers() {
	local query words
	for query in "${QUERIES[@]}"; do
		read -ra words <<<"$query"
		pdb "${words[@]}" --limit 0 --format json || echo "status $?"
	done
	pdb export
	drawing
	drawing --reverse --root context
}

answers_as_without_them() {
	(($(sqlite3 perf.db 'SELECT count(*) FROM coarse_stack_block')))
	answers >coarse.txt 2>&1
	sqlite3 perf.db 'DELETE FROM coarse_stack_block; DELETE FROM coarse_total_block'
	reseal perf.db
	answers >exact.txt 2>&1
	grep -q total_weight exact.txt
	diff exact.txt coarse.txt
}

@test "with inlined calls, mended chains, interrupts, idle CPUs and several events" {
	local fixture
	for fixture in x86_64/perf-{fp,dwarf,group,server-system} arm64/{perf-fp-lr,simpleperf-dwarf} mips/perf-dwarf; do
		echo "$fixture"
		import_fixture "$fixture"
		answers_as_without_them
	done
}

@test "after symbolize has told apart what had no names" {
	pdb import "$DATA/x86_64/perf-fp/perf.data"
	pdb symbolize --symfs "$DATA/x86_64/sysroot" --kallsyms "$DATA/x86_64/perf-fp/kallsyms.xz"
	contains "$(pdb top)" crc32_frame
	answers_as_without_them
}

@test "after a label, and with more runs added" {
	import_fixture x86_64/perf-fp
	pdb label side=one
	import_fixture x86_64/perf-fp-v2 --add
	answers_as_without_them
}

@test "there are none where every location is a function of its own" {
	printf 'main;a 1\nmain;b 2\n' | pdb import -
	equal "$(sqlite3 perf.db 'SELECT count(*) FROM coarse_stack_block')" 0
	equal "$(json .samples top)" 3
}
