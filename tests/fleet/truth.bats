#!/usr/bin/env bats
# The fleet's answers against those of the same captures in one local database.

load fleet

# Where builds have a function in different files, its row may name any of them.
ROWS='[.event, .unit, .samples, .weight, (.rows | map(del(.file)) | sort)]'

# same_top ARGUMENT...: `fleet top` and `top` of each pull equal `top` of all.db.
same_top() {
	local wanted
	wanted=$(json "$ROWS" top all.db "$@")
	equal "$(json "$ROWS" fleet top "$@")" "$wanted"
	equal "$(json "$ROWS" top each.db "$@")" "$wanted"
	equal "$(json "$ROWS" top summed.db "$@")" "$wanted"
}

@test "top is the same of the fleet, of a pull and of a merged database, for any filter" {
	local name board=0
	for name in x86_64/perf-{fp,dwarf,fork,server-system} mipsel/perf-{fp,fp-v2,dwarf} arm/perf-fp; do
		import_fixture "$name" --label "board=$((board++ % 2))" -o "${name/\//-}.db"
	done
	pdb import --add ./*-*.db -o all.db
	pdb fleet push ./*-*.db
	pdb fleet pull -o each.db
	pdb fleet pull -o summed.db --max-runs 2 --keep board
	local clock=(--event cpu-clock)
	same_top "${clock[@]}"
	same_top "${clock[@]}" --inline
	same_top "${clock[@]}" --where board=1
	same_top "${clock[@]}" --by label:board
	same_top "${clock[@]}" --comm pktparse --by dso
	same_top "${clock[@]}" --by comm --kernel
	same_top "${clock[@]}" --focus crc32 --ignore memcmp --weight samples
	same_top "${clock[@]}" --dso pktparse --process 'pkt*'
	same_top "${clock[@]}" --hide '^crc32' --by context
	same_top --event off-cpu
}

@test "namesakes in one build stay apart, and a function whose file moved stays one" {
	# capture LABEL FUNCTION:FILE...
	capture() {
		local place
		for place in "${@:2}"; do
			printf 'app 7 1.0: 1000 cycles:\n\t401000 %s (/app)\n  %s:3\n\n' "${place%:*}" "${place#*:}"
		done | pdb import - --label "build=$1" -o "$1.db"
	}
	capture old step:a.c step:b.c parse:old.c
	capture new step:a.c step:b.c parse:new.c
	pdb fleet push old.db new.db
	equal "$(json '[.rows[] | [.function, .self_samples]] | sort' fleet top)" '[["parse",2],["step",2],["step",2]]'
	equal "$(json '[.rows[].file] | sort' fleet top --by file)" '["a.c","b.c","new.c","old.c"]'
}

@test "a pull has the stacks of Android, of hybrid cores and of text" {
	local capture
	for capture in "$DATA"/arm64/simpleperf-dwarf/perf.data* "$DATA"/hybrid/*.data* "$DATA/text/fp-default.txt.xz"; do
		pdb import "$capture" --label "name=$capture" -o own.db
		pdb fleet push own.db
		pdb fleet pull --where "name=$capture" -o pulled.db
		equal "$(pdb export pulled.db --format folded | sort)" "$(pdb export own.db --format folded | sort)"
	done
}

@test "a list in Markdown leaves out host names" {
	echo 'main;parse 7' >stacks.folded
	pdb import stacks.folded --label host=attic-router --label board=mt7621
	pdb fleet push
	run -0 pdb fleet list --format markdown
	contains "$output" board=mt7621
	lacks "$output" attic-router
	contains "$(pdb fleet list --format markdown --include-private)" host=attic-router
}

@test "names and labels with quotes, tabs, backslashes and SQL come back unchanged" {
	local odd=$'\'); DROP TABLE captures --\t"\\{db}` é'
	printf 'main;%s 7\n' "${odd//[;$'\t']/}" >odd.folded
	pdb import odd.folded --label "key $odd=$odd"
	pdb fleet push
	equal "$(pdb fleet list --where "key $odd=$odd" --format json | jq -r --arg key "key $odd" '.rows[].labels[$key]')" "$odd"
	equal "$(json '.rows[0].function' fleet top)" "${odd//[;$'\t']/}"
	equal "$(json '.rows[] | "\(.label) \(.share)"' fleet trend "${odd//[;$'\t']/}" --by "key $odd")" "$odd 100"
	run -1 pdb fleet top --where "key $odd=x' OR 1 --"
	contains "$output" 'no capture with'
}

@test "trend gives each label's share, with the interval of a ratio" {
	devices 20
	pdb import {1..10}.folded --label firmware=2.9 -o old.db
	pdb import {11..20}.folded --label firmware=2.10 -o new.db
	pdb fleet push new.db old.db
	local wanted
	# Student's t for nine degrees of freedom is 2.262.
	wanted=$(awk 'BEGIN { for (first = 1; first < 20; first += 10) {
		part = 10 * first + 45; share = part / (10000 + part); squares = 0
		for (n = first; n < first + 10; n++) squares += (n - share * (1000 + n)) ^ 2
		printf "2.%d 10 %d %d\n", 9 + first / 10, 1e5 * share, 1e5 * (share + 2.262 * sqrt(squares / 0.9) / (10000 + part))
	} }')
	local filter='.rows[] | "\(.label) \(.captures) \(.share * 1000 | floor) \(.share_high * 1000 | floor)"'
	equal "$(json "$filter" fleet trend leaf --by firmware)" "$wanted"
	equal "$(json "${filter//.share/.total_share}" fleet trend hot --by firmware)" "$wanted"
	equal "$(json '[.rows[].share]' fleet trend hot --by firmware)" '[0,0]'
}

@test "a summed pull keeps the labels that it can, and diff compares it by capture" {
	devices 60
	pdb import {1..45}.folded --label firmware=1 -o 1.db
	pdb import {46..60}.folded --label firmware=2 -o 2.db
	local run
	for run in {1..15}; do pdb label 2.db --run "$run" "device=$run"; done
	pdb fleet push 1.db 2.db
	run -0 pdb fleet pull --where firmware=2 --max-runs 5 -o few.db
	contains "$output" 'lack them: device'
	pdb fleet pull --where firmware=1 --max-runs 5 -o many.db
	equal "$(json '.rows[] | select(.function == "work") | [.before, .after, .verdict]' diff many.db few.db)" \
		'[1000,1000,"same"]'
	run -1 pdb fleet push few.db
	contains "$output" 'count twice'
}

@test "the manual's examples and SQL work" {
	import_fixture mipsel/perf-fp --label firmware=2.0 -o old.db
	import_fixture mipsel/perf-fp-v2 --label firmware=2.1
	pdb fleet push old.db
	local line count=0
	while read -r line; do
		eval "$line"
		count=$((count + 1))
	done < <(sed -n '/^## Ask the fleet/,/^## /{/^pdb /p}' "$ROOT/docs/fleet.md")
	((count >= 6))
	equal "$(ask "$(sed -n '/^SELECT function/,/^GROUP BY/p' "$ROOT/docs/fleet.md")" | head -n 1)" \
		"$(json '.rows[0] | "\(.function)\t\(.self_weight)"' top perf.db)"
}
