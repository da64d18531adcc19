#!/usr/bin/env bats
# Names and lines through `pdb import`, for fixtures and for programs recorded here.

load common
load symbols

# record [PERF_OPTION...]: builds ./spin and records it.
record() {
	cat >spin.c <<-'EOF'
		volatile long sink;
		static inline __attribute__((always_inline)) void step(void) { for (long i = 0; i < 1e8; i++) sink++; }
		__attribute__((noinline)) void first(void) { step(); }
		int main(void) { first(); return 0; }
	EOF
	gcc -O1 -g -Wl,--build-id spin.c -o spin
	export HOME=$PWD
	perf record -q -e cpu-clock:u "$@" ./spin || skip "perf cannot record here"
}

rebuild() {
	sleep 0.05
	gcc -O1 -g -Wl,--build-id -Dfirst=other spin.c -o spin
}

hottest() {
	pdb import perf.data >&2
	json '.rows[0] | .function + " in " + .dso' top
}

@test "a capture made here needs no option, and has inline frames" {
	record
	contains "$(hottest)" "first in spin"
	contains "$(pdb export --format folded)" 'first;step_[i] '
}

@test "after a rebuild, perf's cache still has the recorded binary" {
	record
	rebuild
	contains "$(hottest)" "first in spin"
	rm -r .debug
	contains "$(hottest)" "[unknown] in spin"
}

@test "after a rebuild, a capture without build ids gets no names" {
	record --no-buildid
	contains "$(hottest)" "first in spin"
	rebuild
	contains "$(hottest)" "[unknown] in spin"
}

@test "lines of ARM and MIPS captures are addr2line's" {
	for arch in arm arm64 mips mipsel; do
		import_fixture "$arch/perf-fp"
		json '.rows[] | "\(.address) \(.line)"' sql --limit 0 "
			SELECT printf('%x', l.address - l.is_return) AS address, line FROM location l
			JOIN dso ON dso.id = l.dso JOIN frame ON frame.id = l.first_frame
			WHERE name = 'pktparse' AND line" >got
		[[ -s got ]]
		cut -d' ' -f1 got | addr2line -e "$DATA/$arch/sysroot/opt/lab/pktparse" |
			sed 's/ (.*//; s/.*://' | diff - <(cut -d' ' -f2 got)
	done
}

@test "another machine's kallsyms names nothing" {
	for pair in mips:mipsel arm64:arm arm:arm64 arm64:x86_64 arm:i386; do
		pdb import "$DATA/${pair%:*}"/perf-fp/perf.data* --kallsyms "$DATA/${pair#*:}/perf-fp/kallsyms.xz"
		equal "$(json '.rows[] | select(.dso == "[kernel.kallsyms]").function' top --limit 0)" "[unknown]"
	done
}

@test "nor does it when it is filed under the kernel's build id" {
	local capture=("$DATA"/x86_64/perf-fp/perf.data*) id
	pdb import "${capture[@]}"
	id=$(json '.binaries[] | select(.kind == "kernel").build_id' info)
	mkdir -p "cache/.build-id/${id:0:2}/${id:2}"
	xzcat "$DATA/x86_64/perf-fp/kallsyms.xz" >"cache/.build-id/${id:0:2}/${id:2}/kallsyms"
	pdb import "${capture[@]}" --symfs cache
	lacks "$(json '.rows[] | select(.dso == "[kernel.kallsyms]").function' top --limit 0)" "[unknown]"
	xzcat "$DATA/arm64/perf-fp/kallsyms.xz" >"cache/.build-id/${id:0:2}/${id:2}/kallsyms"
	pdb import "${capture[@]}" --symfs cache
	equal "$(json '.rows[] | select(.dso == "[kernel.kallsyms]").function' top --limit 0)" "[unknown]"
}

@test "a rebuilt binary is refused even when the capture is copied afterwards" {
	record --no-buildid
	lsattr -v spin || skip "this file system has no inode generations"
	rebuild
	cp perf.data copy.data
	mv copy.data perf.data
	contains "$(hottest)" "[unknown] in spin"
}
