#!/usr/bin/env bats
# Binaries that come as one file, an archive or a cache; the vdso; and what `info` counts and advises.

load common

CAPTURE=$DATA/x86_64/perf-fp/perf.data
SYSROOT=$DATA/x86_64/sysroot
PROGRAM=$SYSROOT/opt/lab/pktparse

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir scratch
	export HOME=$PWD TMPDIR=$PWD/scratch
	unset XDG_CACHE_HOME DEBUGINFOD_CACHE_PATH
}

# program_rows [OPTION...]
program_rows() {
	json '[.rows[] | select(.dso == "pktparse") | [.function, .self_samples]]' top "$CAPTURE"* "$@"
}

build_id() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

@test "--symfs takes one file, a tarball of perf archive, or a zip" {
	local wanted id file
	wanted=$(program_rows --symfs "$SYSROOT")
	contains "$wanted" crc32_frame
	lacks "$(program_rows)" crc32_frame
	id=$(build_id "$PROGRAM")
	mkdir -p "cache/opt/lab/pktparse/$id" "cache/.build-id/${id::2}"
	cp "$PROGRAM" "cache/opt/lab/pktparse/$id/elf"
	ln -s "../../opt/lab/pktparse/$id" "cache/.build-id/${id::2}/${id:2}"
	tar -C cache -cjf perf.data.tar.bz2 .build-id opt
	cp "$PROGRAM" renamed
	ln renamed linked
	tar -czf linked.tgz linked renamed
	zip -q symbols.zip renamed
	for file in renamed perf.data.tar.bz2 linked.tgz symbols.zip; do
		equal "$(program_rows --symfs $file)" "$wanted"
	done
	pdb import "$CAPTURE"*
	pdb symbolize --symfs symbols.zip
	equal "$(json '.binaries[] | select(.dso == "pktparse") | .source' info)" 'symbols.zip!/renamed'
	is_empty "$(ls scratch)"
}

@test "an archive that is cut off or leads out of its folder is refused, and leaves nothing" {
	cp "$PROGRAM" .
	tar -cf whole.tar pktparse
	head -c 3000 whole.tar >cut.tar
	run -1 pdb import "$CAPTURE"* --symfs cut.tar
	contains "$output" '--symfs cut.tar: pktparse: cannot read it'
	tar -Pcf climbs.tar --transform 's,^,../,' pktparse
	mkdir outside && ln -s "$PWD/outside" link
	tar -cf through.tar --transform 's,^pktparse,link/pktparse,' link pktparse
	for file in climbs.tar through.tar; do
		run -1 pdb import "$CAPTURE"* --symfs $file
		contains "$output" 'cannot unpack it'
	done
	is_empty "$(find scratch outside -mindepth 1)"
}

@test "debuginfod's cache is searched" {
	local wanted folder
	wanted=$(program_rows --symfs "$SYSROOT")
	folder=.cache/debuginfod_client/$(build_id "$PROGRAM")
	mkdir -p "$folder"
	touch "$folder/executable"
	objcopy --only-keep-debug "$PROGRAM" "$folder/debuginfo"
	equal "$(program_rows)" "$wanted"
	mv .cache/debuginfod_client moved
	lacks "$(program_rows)" crc32_frame
	equal "$(DEBUGINFOD_CACHE_PATH=moved program_rows)" "$wanted"
}

@test "the vdso is named without a build id, after a restart and on another machine" {
	perf record -q -N -e cpu-clock true >/dev/null 2>&1 && [[ $(uname -m) == x86_64 ]] ||
		skip "perf cannot record x86-64 here"
	cat >clock.c <<-'EOF'
		#include <elf.h>
		#include <stdio.h>
		#include <sys/auxv.h>
		#include <time.h>
		int main(void) {
			Elf64_Ehdr *vdso = (void *)getauxval(AT_SYSINFO_EHDR);
			fwrite(vdso, 1, vdso->e_shoff + vdso->e_shnum * vdso->e_shentsize, stdout);
			for (int i = 0; i < 40000000; i++) time(0);
		}
	EOF
	gcc -O1 clock.c -o clock
	perf record -q -B -N -e cpu-clock:u -o perf.data ./clock >vdso64.so
	local names='[.rows[] | select(.dso == "[vdso]") | .function] | join(" ")'
	touch -d 2020-01-01 perf.data
	contains "$(json "$names" top perf.data)" time
	RELEASE=$(uname -r) perl -0777 -pe 's/\Q$ENV{RELEASE}/"9" x length $&/ge' perf.data >other.data
	lacks "$(json "$names" top other.data)" time
	contains "$(json '.binaries[] | select(.dso == "[vdso]") | .fix' info other.data)" 'vdso*.so.dbg'
	contains "$(json "$names" top other.data --symfs vdso64.so)" time
}

@test "named counts every frame" {
	printf 'main;[unknown];leaf 3\nmain;leaf 1\n' >stacks
	contains "$(pdb import stacks)" '72.73% of frames'
	equal "$(json '[.samples, .named_samples, .frames, .named_frames]' info)" '[4,4,11,8]'
	pdb import --add stacks
	equal "$(json '[.frames, .named_frames]' info)" '[22,16]'
}

@test "info has no advice for a binary that has no samples" {
	pdb import "$CAPTURE"*
	contains "$(json '.binaries[] | select(.dso == "pktparse") | .fix' info)" --symfs
	pdb symbolize --symfs "$SYSROOT" --kallsyms "${CAPTURE%/*}/kallsyms.xz"
	equal "$(json '[.binaries[] | select(.fix and (.samples == 0 or .kind == "kernel"))] | length' info)" 0
}
