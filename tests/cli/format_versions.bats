#!/usr/bin/env bats
# Every release opens the databases of all earlier ones, and gives the answers that they gave.

load common

# Later releases may add keys, but change no value and drop no key or row.
# shellcheck disable=SC2016 # jq's variables
KEPT='def kept($now): if type == "object" then ($now | type) == "object" and
		all(to_entries[]; .key as $key | ($now | has($key)) and (.value | kept($now[$key])))
	elif type == "array" then ($now | type) == "array" and length == ($now | length) and
		all(to_entries[]; .key as $key | .value | kept($now[$key]))
	else . == $now end;
	kept($now[0])'

gives_the_answers_of() {
	local name question asked=0
	while IFS=$'\t' read -r name question; do
		xargs pdb <<<"$question --format json" >now.json
		jq -e --slurpfile now now.json "$KEPT" "$1/answers/$name.json" >/dev/null ||
			{ echo "the answer has changed: pdb $question" && return 1; }
		asked=$((asked + 1))
	done <"$1/questions.tsv"
	equal "$asked" "$(find "$1/answers" -type f | wc -l)"
}

@test "there is a database of every format version" {
	local version
	echo 'a 1' | pdb import - -o new.db
	for ((version = 1; version <= $(sqlite3 new.db 'PRAGMA user_version'); version++)); do
		xzcat "$DATA/format-$version/perf.db.xz" >old.db
		equal "$(sqlite3 old.db 'PRAGMA user_version')" "$version"
	done
	((version > 2))
}

@test "each gives its answers, also after symbolize, and reading leaves it unchanged" {
	local folder
	for folder in "$DATA"/format-*; do
		xzcat "$folder/perf.db.xz" >perf.db
		gives_the_answers_of "$folder"
		pdb info
		pdb flame | xmllint --noout -
		pdb report -o report.html
		xzcat "$folder/perf.db.xz" | cmp - perf.db
		pdb symbolize
		equal "$(sqlite3 perf.db 'PRAGMA user_version')" 2
		gives_the_answers_of "$folder"
	done
}

@test "version 1 agrees with the recorder and with the workloads' own counts" {
	xzcat "$DATA/format-1/perf.db.xz" >perf.db
	equal "$(json '.rows[] | select(.dso == "pktparse" and .self_samples > 0) | "\(.function) \(.self_samples)"' \
		top --run 1 | sort)" "$(awk '$3 == "pktparse" { print $5, $2 }' "$DATA/mips/perf-dwarf/guest-report.txt" | sort)"
	equal "$(json '[.outstanding.count, .outstanding.bytes]' leaks --run 2)" '[82,123375616]'
	equal "$(pdb export --format folded --run 4 | sort)" $'main 0.25\nmain;parse 1.5\nmain;parse;read_[k] 2'
}

@test "a database that has lost a sample no longer gives its answers" {
	xzcat "$DATA/format-1/perf.db.xz" >perf.db
	sqlite3 perf.db 'DELETE FROM sample WHERE id = 201'
	run -1 gives_the_answers_of "$DATA/format-1"
	contains "$output" 'FROM samples'
}

@test "symbolize brings format 1 up to date with every row of every view, and keeps the user's tables" {
	local view columns
	xzcat "$DATA/format-1/perf.db.xz" >old.db
	sqlite3 old.db 'CREATE TABLE mine (x); INSERT INTO mine VALUES (7)'
	cp old.db perf.db
	pdb symbolize
	for view in mine samples functions $(sqlite3 old.db 'SELECT DISTINCT view FROM events'); do
		columns=$(sqlite3 old.db "SELECT group_concat('quote(\"' || name || '\")') FROM pragma_table_info('$view')")
		diff <(sqlite3 old.db "SELECT $columns FROM $view") <(sqlite3 perf.db "SELECT $columns FROM $view")
		diff <(pdb sql "SELECT * FROM $view" old.db --format csv) <(pdb sql "SELECT * FROM $view" --format csv)
	done
	equal "$(sqlite3 perf.db 'PRAGMA user_version; PRAGMA integrity_check')" $'2\nok'
}
