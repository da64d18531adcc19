#!/usr/bin/env bats
# `pdb export --format db`, and the endings that choose a format.

load common

rows() {
	json '[.samples, .weight, (.rows | sort)]' top "$@"
}

@test "an exported database answers as its source does with the filters" {
	local fixture filters words
	while IFS='|' read -r fixture filters; do
		import_fixture "$fixture" 2>/dev/null
		read -ra words <<<"$filters"
		pdb export "${words[@]}" -o part.db --force
		equal "$(pdb export part.db)" "$(pdb export "${words[@]}")"
		equal "$(rows part.db --by thread,line)" "$(rows "${words[@]}" --by thread,line)"
		equal "$(sqlite3 part.db 'PRAGMA integrity_check')" ok
	done <<-'END'
		x86_64/perf-fp|--time 0.5,1.5
		x86_64/perf-fp|--hide _layer --ignore json
		arm/perf-fp|--user
		arm64/perf-fp-lr|--focus leaf_
		x86_64/perf-offcpu|--event off-cpu --time 0.1,0.4
		arm64/simpleperf-kgsl|--field size>=1M
		x86_64/perf-kmem|--process pktparse
	END
}

@test "it has all the events and their fields, so leaks are the same" {
	import_fixture arm64/simpleperf-kgsl
	pdb export --format db -o copy
	equal "$(json '[.outstanding, .rows]' leaks copy)" "$(json '[.outstanding, .rows]' leaks)"
	equal "$(json '[.rows[].fields]' trace copy)" "$(json '[.rows[].fields]' trace)"
	pdb export --event kgsl_mem_free -o frees.db
	equal "$(json '[.events[].name]' info frees.db)" '["kgsl:kgsl_mem_free"]'
}

@test "leaks refuses an export whose filters left out frees" {
	import_fixture arm64/simpleperf-kgsl
	pdb export --comm 'Preview*' -o part.db
	run -1 pdb leaks part.db
	contains "$output" 'cannot tell what was freed'
}

@test "it holds nothing of what was filtered out, nor the command, the host or a home folder" {
	printf '%b\n' '# hostname : vault7' '# cmdline : perf record ./shop --password=hunter2' \
		'shop 7/7 1.000000: 1 cpu-clock:' '\t2000 serve (/home/quentin/bin/shop)' '' \
		'payroll 8/8 2.000000: 1 cpu-clock:' '\t3000 salaries (/opt/ledger)' '' >vault7.txt
	pdb import vault7.txt --label build=12
	pdb export --process shop -o part.db
	is_empty "$(grep -aoE 'vault7|hunter2|quentin|payroll|salaries|ledger' part.db)"
	equal "$(json '[.rows[] | .function, .label]' top part.db --by function,label:build)" '["serve","12"]'
	pdb export --process shop --include-private -o private.db
	equal "$(grep -aoE 'vault7\b[^.]|hunter2|quentin|payroll|salaries' private.db | cut -c1-6 | sort -u | xargs)" \
		'hunter quenti vault7'
}

@test "code and source come only on request, and only for the functions that are left" {
	local sources=$ROOT/scripts/capture/workloads
	import_fixture x86_64/perf-fp --source-dir "$sources"
	pdb export --focus crc32_frame -o bare.db
	equal "$(sqlite3 bare.db 'SELECT (SELECT count(*) FROM code) + (SELECT count(*) FROM source_text)')" 0
	pdb export --focus crc32_frame --include-code -o whole.db
	equal "$(json .rows annotate crc32_frame whole.db)" "$(json .rows annotate crc32_frame)"
	contains "$(json '.rows[].source' annotate crc32_frame whole.db)" crc32_shift_byte
	(($(sqlite3 whole.db 'SELECT count(*) FROM code') < $(sqlite3 perf.db 'SELECT count(*) FROM code')))
}

@test "a database needs a file, and replaces neither its source nor another unasked" {
	import_fixture x86_64/perf-fp
	run -2 pdb export --format db
	run -1 pdb export -o perf.db --force
	pdb export -o part.db
	run -1 pdb export -o part.db
	contains "$output" 'is another database'
	run -1 pdb export --time 100,200 -o empty.db
	[[ ! -e empty.db ]]
}

@test "an ending that promises another format does not get folded text" {
	echo 'main;work 1' | pdb import -
	run -2 pdb export -o out.svg
	contains "$output" 'pdb flame'
	run -2 pdb export -o out.HTML
	run -2 pdb export -o out.folded.gz
	is_empty "$(find . -name 'out.*')"
	pdb export -o out.txt
	pdb export --format folded -o out.svg
	equal "$(cat out.txt out.svg)" $'main;work 1\nmain;work 1'
}

@test "with no perf.db, a query reads perf.data and leaves no database" {
	cp "$DATA/x86_64/perf-fp/perf.data" .
	equal "$(json .samples top)" 1391
	[[ ! -e perf.db ]]
	echo 'main;work 5' | pdb import -
	equal "$(json .samples top)" 5
}
