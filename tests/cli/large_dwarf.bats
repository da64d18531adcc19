#!/usr/bin/env bats
# DWARF that is too large to hold is read from a scratch file, a unit at a time.

load common

# A program of 60 units, each with an inlined call, and one more unit of 40 MB that has no code.
setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	local i
	for ((i = 0; i < 60; i++)); do
		cat >"unit$i.c" <<-END
			extern volatile long sink;
			static inline void step$i(long n) { sink += n; }
			void work$i(void) { for (long n = 0; n < 2000000; n++) step$i(n); }
		END
		echo "void work$i(void); work$i();"
	done >calls.h
	printf 'volatile long sink;\nint main(void) {\n#include "calls.h"\n}\n' >main.c
	seq 200000 >filling
	cat >padding.s <<-'END'
		.section .note.GNU-stack, ""
		.section .debug_abbrev
		0: .byte 1, 0x11, 0, 0, 0, 0
		.section .debug_info
		.long 2f - 1f
		1: .short 4
		.long 0b
		.byte 8, 1
		.incbin "filling"
		.zero 40000000
		2:
	END
	cc -O1 -g -c ./*.c padding.s
	cc main.o unit?.o padding.o unit??.o -o large
	cp large program
	perf record -q -N -e cpu-clock:u -F 10000 -o perf.data ./program || rm -f perf.data
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	[[ -e $BATS_FILE_TMPDIR/perf.data ]] || skip "perf cannot record here"
}

# lines: what each function was doing, and where.
lines() {
	pdb import "$BATS_FILE_TMPDIR/perf.data" >/dev/null
	json '[.rows[] | [.function, .file, .line, .self_samples]] | sort' top --by line --inline --dso program
}

@test "large units give the lines that they give in memory, compressed or not" {
	local wanted compression
	# Without a folder for the scratch file, they are held after all.
	wanted=$(TMPDIR=$PWD/absent lines)
	(($(jq '[.[] | select(.[0] | startswith("step")) | select(.[2] == 2)] | length' <<<"$wanted") > 50))
	equal "$(jq '[.[] | select(.[0] | test("^(step|work)")) | select((.[0][4:] + ".c") != (.[1] | sub(".*/unit"; "")))]' <<<"$wanted")" '[]'
	for compression in none zlib zstd; do
		objcopy --compress-debug-sections=$compression "$BATS_FILE_TMPDIR"/{large,program}
		equal "$(lines)" "$wanted"
	done
}

@test "they do not take memory" {
	[[ $BUILD != *sanitize* ]] || skip "the sanitizer's own memory is larger"
	cp "$BATS_FILE_TMPDIR"/{large,program}
	command time -o kilobytes -f %M pdb import "$BATS_FILE_TMPDIR/perf.data"
	contains "$(pdb top --inline)" step
	(($(<kilobytes) < 35000))
}
