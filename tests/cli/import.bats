#!/usr/bin/env bats
# What import accepts, what it refuses, and what it does to the files around it.

load common

CAPTURE=$DATA/x86_64/perf-fp/perf.data

# All that a capture's samples say, without where the file came from.
samples_of() {
	pdb sql --format csv 'SELECT * FROM samples' "$1" 2>/dev/null
}

# overwrite FILE OFFSET BYTES
overwrite() {
	printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

files() {
	find . -mindepth 1 ! -name 'separate-stderr-*' -printf '%f\n' | sort
}

data_offset() {
	od -An -tu8 -j40 -N8 "$1" | tr -d ' '
}

@test "import reads perf.data into perf.db by default, and sums it up" {
	cp "$DATA/arm64/simpleperf-kgsl/perf.data" .
	run --separate-stderr pdb import
	equal "$status" 0
	contains "$output" "Wrote perf.db"
	contains "$output" "samples  1,793 over 2.86 s"
	contains "$output" "kgsl:kgsl_mem_alloc, kgsl:kgsl_mem_free, kgsl:kgsl_mem_map"
	contains "$output" "lost     no records"
	contains "$output" "named    85.52% of frames"
	equal "$(sqlite3 perf.db 'PRAGMA integrity_check; SELECT count(*) FROM kgsl_mem_map')" $'ok\n61'
	equal "$(files)" $'perf.data\nperf.db'
}

@test "compressed and piped captures read as the plain file does" {
	local tool
	samples_of "$CAPTURE" >wanted
	for tool in gzip xz zstd; do
		"$tool" <"$CAPTURE" >capture
		samples_of capture | diff wanted -
		"$tool" <"$CAPTURE" | samples_of - | diff wanted -
	done
	{ head -c 5000 "$CAPTURE" | gzip && tail -c +5001 "$CAPTURE" | gzip; } >two-members
	samples_of two-members | diff wanted -
	pdb import - <"$DATA/x86_64/perf-pipe/perf.data"
	samples_of <(cat "$DATA/x86_64/perf-pipe/perf.data") | diff <(samples_of perf.db) -
	[ "$(wc -l <wanted)" -gt 100 ]
}

@test "several captures are runs, and --concat makes them one" {
	echo 'main;first 3' >a.folded
	echo 'main;second 4' >b.folded
	pdb import a.folded b.folded
	equal "$(json '[(.runs | length), .samples]' info)" "[2,7]"
	equal "$(json .samples top --run 2)" 4
	pdb import --concat a.folded b.folded
	equal "$(json '[(.runs | length), .samples]' info)" "[1,7]"
}

@test "the replaced database stays as DB.old" {
	echo 'first 1' | pdb import - -o 'ünï code.db'
	echo 'second 1' | pdb import - -o 'ünï code.db'
	equal "$(pdb export 'ünï code.db')" 'second 1'
	equal "$(pdb export 'ünï code.db.old')" 'first 1'
}

@test "no other kind of file is replaced without --force" {
	echo precious >notes.txt
	run -1 pdb import "$CAPTURE" -o notes.txt
	contains "$output" "notes.txt: exists and is not a pdb database; --force"
	equal "$(cat notes.txt)" precious
	pdb import "$CAPTURE" -o notes.txt --force
	pdb info notes.txt

	cp "$CAPTURE" perf.data
	run -1 pdb import -o perf.data --force
	run -1 pdb top notes.txt -o perf.data
	run -1 pdb top notes.txt -o notes.txt
	cmp "$CAPTURE" perf.data
	mkfifo pipe
	run -1 pdb import -o pipe --force
	[ -p pipe ]
}

@test "bad input gets one line with the file, place and cause, and changes nothing" {
	local offset
	pdb import "$CAPTURE"
	cp perf.db before
	cp "$CAPTURE" bad.data
	offset=$(data_offset bad.data)
	overwrite bad.data $((offset + 6)) '\0\0'
	run -1 --separate-stderr pdb import "$CAPTURE" bad.data
	# shellcheck disable=SC2154 # bats sets stderr
	equal "$stderr" "$(printf 'pdb: bad.data: record at 0x%x: its size of 0 bytes is impossible' "$offset")"
	is_empty "$output"
	run -1 pdb import missing.data
	equal "$output" "pdb: missing.data: cannot open: No such file or directory"
	run -1 pdb import .
	contains "$output" "a directory, but not one from"
	run -1 pdb import "$DATA/x86_64/perf-threads/perf.data/data"
	contains "$output" "give the directory"
	cmp before perf.db
	equal "$(files)" $'bad.data\nbefore\nperf.db'
}

@test "a full disk leaves the earlier database whole" {
	echo 'first 1' | pdb import -
	cp perf.db before
	run -1 prlimit --fsize=65536 pdb import "$DATA/arm64/simpleperf-kgsl/perf.data"
	contains "$output" "pdb: writing perf.db: "
	cmp before perf.db
	equal "$(files)" $'before\nperf.db'
}

@test "a signal removes the unfinished database" {
	local pid status=0
	mkfifo pipe
	pdb import pipe 3>&- &
	pid=$!
	exec 4>pipe
	compgen -G 'perf.db.tmp-*'
	kill -TERM "$pid"
	wait "$pid" || status=$?
	exec 4>&-
	equal "$status" 143
	equal "$(files)" pipe
}

@test "a killed recorder's samples are all there, and --formats restores their fields" {
	local folder=$DATA/x86_64/perf-killed
	run -0 pdb import "$folder/perf.data"
	contains "$output" "the recorder was killed"
	contains "$output" "--formats DIR"
	equal "$(json '[.samples, .arch]' info)" "[$(awk '$1 == 9 { print $2 }' "$folder/guest-records.tsv"),\"x86_64\"]"
	contains "$(pdb top | head -n 4)" "Warning: the recorder was killed"

	import_fixture x86_64/perf-killed --formats "$folder/formats" --arch amd64
	equal "$(json '[.arch, .events[].name]' info)" '["amd64","cpu-clock","kmem:kmalloc","kmem:kfree"]'
	equal "$(json '.rows[0].function' top)" crc32_frame
	# Each of the 125 pipes allocates twice.
	equal "$(json '.rows[0].n >= 250' sql "SELECT count(*) n FROM kmalloc WHERE call_site_function = 'alloc_pipe_info'")" true
}

@test "a cut-off copy keeps a prefix of its samples, compressed or not" {
	local cut
	pdb sql --format csv 'SELECT time, tid FROM samples' "$CAPTURE" >whole
	head -c "$(($(stat -c %s "$CAPTURE") / 2))" "$CAPTURE" >half
	gzip <"$CAPTURE" | head -c 4000 >half.gz
	for cut in half half.gz; do
		run -0 pdb import "$cut"
		contains "$output" "cut off"
		pdb sql --format csv 'SELECT time, tid FROM samples' >part
		[ "$(wc -l <part)" -gt 20 ]
		head -n "$(wc -l <part)" whole | diff - part
	done
}

@test "a capture that went through adb shell cat is repaired" {
	local capture=$DATA/arm64/simpleperf-kgsl/perf.data returns
	for returns in '\r' '\r\r'; do
		LC_ALL=C sed -z "s/\\n/$returns\\n/g" "$capture" >mangled
		run -1 cmp -s "$capture" mangled
		run -0 pdb import mangled
		contains "$output" 'adb pull'
		diff <(samples_of "$capture") <(samples_of perf.db)
	done
}

@test "a capture without samples imports, with a warning" {
	head -c "$(data_offset "$CAPTURE")" "$CAPTURE" >empty.data
	run -0 pdb import empty.data
	contains "$output" "the capture has no samples: it ends before the first one"
	equal "$(json '[.samples, .rows]' top)" '[0,[]]'
	equal "$(json .rows trace)" '[]'
	is_empty "$(pdb export 2>/dev/null)"
}

@test "every report on a capture with losses says so" {
	local lost
	lost=$(xzcat "$DATA/x86_64/perf-lost/guest-script.txt.xz" | awk '/PERF_RECORD_LOST/ { n += $NF } END { print n }')
	import_fixture x86_64/perf-lost
	equal "$(json .lost info)" "$lost"
	for command in top 'callers main' trace info 'sql SELECT(1)' annotate 'diff perf.db perf.db'; do
		read -ra words <<<"$command"
		contains "$(pdb "${words[@]}" | sed -n 1,8p)" "$lost records lost"
		contains "$(json .warnings "${words[@]}")" "$lost records lost"
	done
	contains "$(pdb flame 2>/dev/null)" "$lost records lost"
	contains "$(pdb export 2>&1 >/dev/null)" "$lost records lost"
}

@test "progress shows on a terminal, and only there" {
	local stage shown
	shown=$(script -qec "pdb import '$CAPTURE'" /dev/null)
	for stage in symbols code; do
		contains "$shown" "Reading $stage"
	done
	lacks "$(pdb import "$CAPTURE" 2>&1)" "Reading "
}

@test "symbolize gives the database that importing with the symbols gives" {
	local folder=$DATA/x86_64/perf-fp
	import_fixture x86_64/perf-fp -o wanted.db
	pdb import "$folder/perf.data"
	equal "$(json .named_samples info)" 0
	contains "$(json '.binaries[0] | [.dso, .status, .fix]' info)" '["pktparse","not found","pdb symbolize perf.db --symfs DIR'
	pdb symbolize --symfs "$folder/sysroot"
	pdb symbolize --kallsyms "$folder/kallsyms.xz"
	diff <(pdb export wanted.db) <(pdb export)
	diff <(pdb top --by line --format json wanted.db) <(pdb top --by line --format json)
	cp perf.db before
	run -1 pdb symbolize --kallsyms missing
	cmp before perf.db
}

@test "symbolize says when unwinding needs a new import" {
	pdb import "$DATA"/mipsel/perf-dwarf/perf.data*
	equal "$(json '.stacks[0] | [.outcome, .dso]' info)" '["binary_missing","pktparse"]'
	run -0 pdb symbolize --symfs "$DATA/mipsel/sysroot"
	contains "$output" "only an import can unwind further"
}

@test "info explains a MIPS capture without stacks, by its kernel" {
	contains "$(json .warnings info "$DATA/mips/perf-fp/perf.data")" "no user stacks: record with --call-graph dwarf"
	LC_ALL=C sed -z 's/^6\.1\./5.4./' "$DATA/mips/perf-fp/perf.data" | LC_ALL=C sed 's/@6\.1\./@5.4./' >old.data
	contains "$(json .warnings info old.data)" "needs Linux 5.12"
	lacks "$(json .warnings info "$DATA"/mips/perf-dwarf/perf.data*)" "no user stacks"
}

@test "a file missing from a --threads directory is reported" {
	cp -r "$DATA/x86_64/perf-threads/perf.data" whole
	cp -r whole gap
	mv gap/data.1 gap/data.2
	run -0 pdb import gap
	contains "$output" "1 data.N file missing"
	equal "$(json .samples info)" "$(json .samples info whole)"
	rm gap/data.*
	run -1 pdb import gap
}

@test "a kallsyms or vmlinux that does not fit is reported" {
	run -0 pdb import "$CAPTURE" --kallsyms "$DATA/arm/perf-fp/kallsyms.xz" --vmlinux "$DATA/arm/sysroot/opt/lab/pktparse"
	contains "$output" "not using $DATA/arm/perf-fp/kallsyms.xz: "
	contains "$output" "not using $DATA/arm/sysroot/opt/lab/pktparse: "
	lacks "$(import_fixture x86_64/perf-fp 2>&1)" "not using"
}

@test "advice fits how the capture was recorded" {
	contains "$(json .warnings info "$DATA"/arm/perf-fp/perf.data*)" "frame-pointer chains"
	lacks "$(json .warnings info "$DATA"/arm/simpleperf-dwarf/perf.data*)" "frame-pointer chains"
	# Its call_site stands in for the address.
	lacks "$(json .warnings info "$DATA"/mips/perf-kmem/perf.data*)" "tracepoints record no address"
}
