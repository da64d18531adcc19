#!/usr/bin/env bats
# A fault at any step leaves the earlier file whole, and gives an error or the right answer.

load common
load faults

IMPORT=(import files/perf.data files/trace.gz files/mips.data.xz --symfs files/root
	--kallsyms files/kallsyms.xz -o files/perf.db)
SYMBOLIZE=(symbolize files/bare.db --symfs files/root --kallsyms files/kallsyms.xz --jobs 1)
PROGRAM=root/opt/lab/pktparse

# Inputs that are small, yet take each decompressor, a debug file, unwinding and tracepoints.
setup_file() {
	local folder=$DATA/x86_64/perf-zstd
	build_preload
	mkdir -p "$BATS_FILE_TMPDIR/start/root/"{opt/lab,debug,mips}
	cd "$BATS_FILE_TMPDIR/start" || return
	cp "$folder/perf.data" .
	xzcat "$folder/kallsyms.xz" | awk 'NR % 200 == 0 || $3 ~ /^_[se]?text$/' | xz -0 >kallsyms.xz
	objcopy --only-keep-debug --compress-debug-sections "$folder/sysroot/opt/lab/pktparse" root/debug/pktparse.debug
	strip -o "$PROGRAM" "$folder/sysroot/opt/lab/pktparse"
	printf 'app-7 [000] .... 1.%06d: alloc: size=%d tag=a\n' {1..40} | gzip >trace.gz
	xzcat "$DATA/mipsel/perf-dwarf/perf.data.xz" | head -c 40000 | xz -0 >mips.data.xz
	cp "$DATA/mipsel/sysroot/opt/lab/pktparse" root/mips
	pdb import perf.data -o bare.db
	pdb import perf.data trace.gz --symfs root -o full.db
	echo 'earlier 1' | pdb import -
	echo earlier >report
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp -a "$BATS_FILE_TMPDIR/start" .
}

# sweep_writers KIND
sweep_writers() {
	RESULT=perf.db sweep "$1" "${IMPORT[@]}" --jobs 1
	RESULT=bare.db sweep "$1" "${SYMBOLIZE[@]}"
	RESULT=report sweep "$1" report files/full.db -o files/report
}

@test "a kill at any step" {
	sweep_writers kill
}

@test "Ctrl-C at any step" {
	sweep_writers interrupt
}

@test "a full disk at any step" {
	sweep_writers write
	RESULT='' sweep write top files/mips.data.xz --jobs 1
}

@test "a failed read at any step" {
	sweep_writers read
}

@test "a failed allocation at any step" {
	sweep_writers allocation
	RESULT=perf.db sweep allocation "${IMPORT[@]}" --jobs 3
}

@test "a failed allocation in any query" {
	local query words
	for query in info top 'callers main' flame 'diff files/bare.db' 'annotate crc32_frame' \
		'trace --event alloc' 'export --format pprof' 'sql SELECT*FROM"samples"'; do
		read -ra words <<<"$query"
		RESULT='' sweep allocation "${words[@]}" files/full.db --jobs 1
	done
	import_fixture arm64/perf-kgsl -o start/leaks.db
	RESULT='' sweep allocation leaks files/leaks.db --jobs 1
}

@test "an allocation that succeeds is no failure, whatever it leaves in errno" {
	local noisy=(env LD_PRELOAD="$BATS_FILE_TMPDIR/preload.so" FAULT_STEP=999999999 FAULT_ERRNO=1)
	cp -a start files
	pdb "${IMPORT[@]}"
	"${noisy[@]}" pdb "${IMPORT[@]}"
	cmp files/perf.db files/perf.db.old
	equal "$("${noisy[@]}" pdb top files/perf.db --focus 'crc32.*')" "$(pdb top files/perf.db --focus 'crc32.*')"
}

@test "an input that shrinks at any step" {
	local file
	for file in perf.data mips.data.xz kallsyms.xz "$PROGRAM" root/debug/pktparse.debug root/mips/pktparse; do
		RESULT=perf.db sweep "shrink:$file" "${IMPORT[@]}" --jobs 1
	done
	cp "$DATA/arm64/simpleperf-kgsl/perf.data" start/large.data
	RESULT=perf.db sweep shrink:large.data import files/large.data -o files/perf.db
	RESULT=bare.db sweep "shrink:$PROGRAM" "${SYMBOLIZE[@]}"
	RESULT=perf.db sweep shrink:bare.db "${SYMBOLIZE[@]}" -o files/perf.db --force
	RESULT=report sweep shrink:full.db report files/full.db -o files/report
}
