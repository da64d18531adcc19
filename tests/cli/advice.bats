#!/usr/bin/env bats
# Each command that pdb suggests is taken from its message, and does what the message says.

load common

FP=$DATA/x86_64/perf-fp
DWARF=$DATA/x86_64/perf-dwarf
# It needs quoting, and is not the default.
DB="some folder/it's.db"

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir "some folder"
	cp "$FP/perf.data" "some folder/my capture"
	CAPTURE="some folder/my capture"
}

# suggestion TEXT COMMAND: the first `pdb COMMAND ...` in backquotes.
suggestion() {
	grep -om1 "\`pdb $2[^\`]*\`" <<<"$1" | head -n 1 | tr -d '`'
}

# follow ADVICE [PLACEHOLDER VALUE]...: runs it as a shell would.
follow() {
	local command=${1%%, w*}
	[[ $command == 'pdb '* ]] || { echo "no command in '$1'"; return 1; }
	while (($# > 1)); do
		command=${command/ $2/ ${3@Q}}
		shift 2
	done
	echo "following: $command" >&2
	eval "$command"
}

# fix_for BINARY ARGUMENT...: that of `pdb info`.
fix_for() {
	json ".binaries[] | select(.dso == \"$1\") | .fix" info "${@:2}"
}

# report_fix_for BINARY ARGUMENT...: that of the report's Recording tab.
report_fix_for() {
	pdb report "${@:2}" | sed -n 's/.*id="info-data">\([^<]*\)<.*/\1/p' | base64 -d |
		{ printf '\x1f\x8b\x08\0\0\0\0\0\0\0'; tail -c +3; } | { gzip -dc 2>/dev/null || true; } |
		jq -r ".binaries[] | select(.dso == \"$1\") | .fix"
}

@test "the fixes of info and of the report name a database's addresses" {
	local fix
	import_fixture x86_64/perf-fp -o wanted.db
	for fix in fix_for report_fix_for; do
		pdb import "$CAPTURE" -o "$DB"
		follow "$($fix pktparse "$DB")" DIR "$FP/sysroot"
		follow "$($fix '[kernel.kallsyms]' "$DB")" FILE "$FP/kallsyms.xz"
		equal "$(pdb export "$DB")" "$(pdb export wanted.db)"
	done
}

@test "and those of a capture, keeping the options that were given" {
	local fix
	import_fixture x86_64/perf-fp -o wanted.db
	for fix in fix_for report_fix_for; do
		follow "$($fix pktparse "$CAPTURE" --kallsyms "$FP/kallsyms.xz")" DIR "$FP/sysroot"
		equal "$(pdb export)" "$(pdb export wanted.db)"
		follow "$($fix '[kernel.kallsyms]' "$CAPTURE" --symfs "$FP/sysroot" --kallsyms "$DATA/mips/perf-fp/kallsyms.xz")" \
			FILE "$FP/kallsyms.xz"
		equal "$(pdb export)" "$(pdb export wanted.db)"
	done
}

@test "for stack dumps the fix unwinds them" {
	local fix options=("$DWARF"/perf.data.xz{,} --concat --kallsyms "$DWARF/kallsyms.xz")
	pdb import "${options[@]}" --symfs "$DWARF/sysroot" -o wanted.db
	contains "$(pdb export wanted.db)" 'main;'
	for fix in fix_for report_fix_for; do
		pdb import "${options[@]}" -o "$DB"
		follow "$($fix pktparse-nofp "$DB")" DIR "$DWARF/sysroot"
		equal "$(pdb export "$DB" --run 1)" "$(pdb export wanted.db)"
	done
}

@test "symbolize says how to unwind them, and info until that is done" {
	local advice
	import_fixture x86_64/perf-dwarf -o wanted.db
	pdb import "$DWARF/perf.data.xz" -o "$DB" --kallsyms "$DATA/mips/perf-fp/kallsyms.xz"
	pdb symbolize "$DB" --kallsyms "$DWARF/kallsyms.xz"
	run pdb symbolize "$DB" --symfs "$DWARF/sysroot"
	advice=$(suggestion "$output" import)
	contains "$(json '.warnings[]' info "$DB")" "$advice"
	follow "$advice"
	equal "$(pdb export "$DB")" "$(pdb export wanted.db)"
	lacks "$(json '.warnings' info "$DB")" 'pdb import'
}

@test "a capture that was piped, or has changed, is left for the user to name" {
	pdb import - -o piped.db < <(cat "$DWARF/perf.data.xz")
	cp "$DWARF/perf.data.xz" capture
	pdb import capture -o changed.db
	touch -d '+1 min' capture
	for name in piped.db changed.db; do
		contains "$(fix_for pktparse-nofp $name)" "pdb import CAPTURE --symfs DIR -o $name,"
		follow "$(fix_for pktparse-nofp $name)" CAPTURE capture DIR "$DWARF/sysroot"
		contains "$(pdb export $name)" 'main;'
	done
}

@test "a pointer to info leads to the same database or capture" {
	local source command words
	run pdb import "$CAPTURE" -o "$DB"
	contains "$(follow "$(suggestion "$output" info)")" 'Fix: '
	import_fixture x86_64/perf-fp -o named.db
	for source in "$DB" "$CAPTURE"; do
		for command in top flame 'diff named.db' annotate; do
			read -ra words <<<"$command"
			run pdb "${words[@]}" "$source"
			contains "$(follow "$(suggestion "$output" info)")" 'Fix: '
		done
	done
	pdb import "$DATA/arm64/perf-kgsl/perf.data.xz" -o "$DB"
	run pdb leaks "$DB"
	contains "$(follow "$(suggestion "$output" info)")" 'Fix: '
}

@test "annotate's advice gives the code" {
	pdb import "$CAPTURE" -o "$DB"
	run pdb annotate "$DB"
	follow "$(suggestion "$output" symbolize)" DIR "$FP/sysroot"
	contains "$(pdb annotate "$DB")" pushq
	run pdb annotate "$CAPTURE"
	follow "$(suggestion "$output" import)" DIR "$FP/sysroot"
	contains "$(pdb annotate)" pushq
}

@test "a filter that matches nothing points to what there is" {
	run -1 pdb top "$CAPTURE" --symfs "$FP/sysroot" --focus crc32_frame --ignore crc32_frame
	contains "$(follow "$(suggestion "$output" top)")" pktparse
}

@test "symbols given with a database, or symbolize with a capture, lead to the right command" {
	pdb import "$CAPTURE" -o "$DB"
	run pdb top "$DB" --symfs "$FP/sysroot"
	follow "$(suggestion "$output" symbolize)"
	contains "$(pdb export "$DB")" crc32_frame
	run -1 pdb symbolize "$CAPTURE" --symfs "$FP/sysroot"
	follow "$(suggestion "$output" import)"
	contains "$(pdb export)" crc32_frame
}

@test "a stale database is made again as it was made" {
	cp "$FP/perf.data" .
	run -0 pdb top
	follow "$(suggestion "$output" import)"
	pdb import --symfs "$FP/sysroot"
	touch -d '+1 min' perf.data
	run pdb top
	follow "$(suggestion "$output" import)"
	run pdb top
	lacks "$output" 'has changed'
	contains "$output" crc32_frame
}

@test "an option that a capture's warning names works on the command that gave it" {
	local folder=$DATA/x86_64/perf-killed
	run pdb trace "$folder/perf.data" --limit 1
	contains "$output" '--formats DIR'
	contains "$(pdb trace "$folder/perf.data" --limit 1 --formats "$folder/formats" --arch x86_64)" ptr=
}

@test "an option that a message offers is taken, and settles the matter" {
	local option command words
	import_fixture x86_64/perf-fp
	pdb import "$FP"/perf.data{,} --symfs "$FP/sysroot" -o runs.db
	pdb import "$DATA/arm64/perf-kgsl/perf.data.xz" -o leaks.db
	while IFS=: read -r option command; do
		read -ra words <<<"$command"
		run pdb "${words[@]}"
		contains "$output" "${option%=*}"
		run -0 pdb "${words[@]}" "${option/ /=}"
		lacks "$output" "${option%=*}"
	done <<-END
		--limit 0:leaks leaks.db --list
		--run=1:flame runs.db --chart -o chart.svg
		--source-dir=$ROOT/scripts/capture/workloads:annotate crc32_frame
		--force:top -o leaks.db
	END
}

@test "a name stays a name in advice" {
	echo 'a 1' >"\$(touch made)"
	run pdb top "\$(touch made)" --focus a --ignore a
	contains "$(follow "$(suggestion "$output" top)")" Self
	[[ ! -e made ]]
}
