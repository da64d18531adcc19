#!/usr/bin/env bats
# The limits of docs/formats.md, in 2 GiB of address space. tests/unit/repetition.c has those that
# take a binary format to reach.

load common
load annotate

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	# ASan reserves terabytes.
	grep -q __asan_init "$BUILD/pdb" || ulimit -v $((2 << 20))
}

# refused MESSAGE: the file `capture` is, and leaves nothing behind.
refused() {
	run -1 pdb import capture
	contains "$output" "pdb: capture: "
	contains "$output" "$1"
	equal "$(ls)" capture
}

# repeated COUNT TEXT
repeated() {
	awk -v count="$1" -v text="$2" 'BEGIN { while (count--) printf "%s", text }'
}

letters() {
	head -c "$1" /dev/zero | tr '\0' x
}

# tracepoints COUNT: one sample of each.
tracepoints() {
	seq "$1" | awk '{ printf "app-7 [000] 1.%06d: e%d: size=%d\n", $1, $1, $1 }'
}

@test "a stack has at most 65,536 frames" {
	{ echo 'a;b 1' && repeated 65536 'f;' && echo 'leaf 1'; } >capture
	refused "line 2: the stack is deeper than the limit of 65536 frames"
	{ echo 'app 7 1.000000: 1 cycles:' && repeated 65537 '\t1 f (app)\n'; } >capture
	refused "the stack is deeper than the limit of 65536 frames"
	{ echo 'a;b 1' && repeated 65535 'f;' && echo 'leaf 1'; } >capture
	diff <(pdb export capture 2>/dev/null) capture
}

@test "a function's name has at most 1 MiB" {
	printf 'a;b 1\na;%s 1\n' "$(letters 1048577)" >capture
	refused "line 2: a name is longer than the limit of 1048576 bytes"
	printf 'app 7 1.000000: 1 cycles:\n\t1 f (app)\n\t1 %s (app)\n' "$(letters 1048577)" >capture
	refused "a name is longer than the limit of 1048576 bytes"
	printf 'a;b 1\na;%s 1\n' "$(letters 1048576)" >capture
	diff <(pdb export capture 2>/dev/null) capture
}

@test "a line has at most 16 MiB, however long it goes on" {
	{ repeated 20000 'a;b 1\n' && letters 17000000; } >capture
	truncate -s 3G capture
	refused "line 20001 is longer than the limit of 16777216 bytes"
}

@test "a weight is at most 2^64" {
	echo 'a;b 18500000000000000000' >capture
	refused "a sample's weight is past the limit of 2^64"
}

@test "a capture has at most 16,384 events" {
	tracepoints 16385 >capture
	refused "line 16385: more events than the limit of 16384"
}

@test "each of many tracepoints keeps its fields, late ones too" {
	{
		tracepoints 300
		seq 2000 | awk '{ printf "app-7 [000] 2.%06d: e%d: size=%d tag=t%d\n", $1, $1 % 2 ? 299 : 2, $1, $1 }'
	} | pdb import -
	equal "$(sqlite3 perf.db 'PRAGMA integrity_check')" ok
	equal "$(sqlite3 perf.db "$(seq 300 | sed 's/.*/SELECT size FROM e& LIMIT 1;/')")" "$(seq 300)"
	equal "$(sqlite3 perf.db 'SELECT size, tag FROM e299')" "$(echo '299|' && seq 1 2 2000 | sed 's/.*/&|t&/')"
	equal "$(sqlite3 perf.db 'SELECT size, tag FROM e2')" "$(echo '2|' && seq 2 2 2000 | sed 's/.*/&|t&/')"
	equal "$(json .weight top --event e299 --weight size)" $((299 + 1000 * 1000))
}

@test "events may gain a field with every sample" {
	printf '  task-1 [000] 1.000000: %s=7\n' e{1..3}': f'{1..400} | pdb import -
	equal "$(json '.rows[0] | [.[]]' sql 'SELECT count(*), count(f1), sum(f400), max(sample + 0 * f400) FROM e2')" '[400,1,7,800]'
}

@test "a record or a header section has at most 512 MiB" {
	cp "$DATA/x86_64/perf-fp/perf.data" capture
	# The table of sections follows the data. This makes the first 3 GiB long.
	local table
	table=$(od -An -tu8 -j40 -N16 capture | awk '{ print $1 + $2 }')
	printf '\0\0\0\300' | dd of=capture bs=1 seek=$((table + 8)) conv=notrunc status=none
	truncate -s 4G capture
	refused "3221225472 bytes are past the limit of 536870912"
	printf 'SIMPLEPERF\1\0\0\0\0\300' >capture
	truncate -s 4G capture
	refused "3221225472 bytes, past the limit of 536870912"
}

@test "two layers of compression share one limit" {
	{
		echo 'a;b 1'
		yes "# $(printf '%01000d' 0)" | head -c 400000000
	} | zstd -q | zstd -q >capture
	refused "past the limit of 4096 times"
}

@test "a compressed stream cannot ask for any amount of memory" {
	# A zstd frame with a window of 256 MiB, and one raw block.
	printf '\x28\xb5\x2f\xfd\0\x90\x31\0\0a;b 1\n' >capture
	refused "its window is past the limit of 128 MiB"
	# echo 'a;b 1' | xz --lzma2=dict=1536MiB, which itself would not fit.
	base64 -d <<<'/Td6WFoAAATm1rRGAgAhASUAAAA7eHtBAQAFYTtiIDEKAAAAb70wUtYeS5IAAR4GwS+kHR+2830BAAAAAARZWg==' >capture
	refused "its dictionary is past the limit of 256 MiB"
}

@test "imports and queries fit, with any number of jobs" {
	local jobs
	for jobs in 1 1000; do
		import_fixture arm64/simpleperf-kgsl-dwarf --jobs "$jobs"
		pdb report --jobs "$jobs" -o report.html
		pdb leaks --jobs "$jobs" >"leaks.$jobs"
	done
	contains "$(cat leaks.1)" kgsl
	cmp leaks.1 leaks.1000
}

@test "a cap on the address space caps the threads, which each reserve some 70 MiB" {
	[[ $(ulimit -v) != unlimited ]] || skip "ASan allows no cap"
	# pdb's own units of DWARF are work for hundreds.
	nm "$BUILD/pdb" | awk '$2 == "T" { print $1 }' | sample_file "$(uname -m)" "$BUILD/pdb"
	strace -f -qq -e 'trace=clone,?clone3,exit' -o calls pdb import --symfs "$BUILD" --jobs 1000
	[[ $(awk '/clone3?\(/ && ++alive > most { most = alive } / exit\(/ { alive-- } END { print most }' calls) == [1-9] ]]
}
