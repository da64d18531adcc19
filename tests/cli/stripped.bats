#!/usr/bin/env bats
# Binaries that lack their symbols, or the other half of their DWARF.

load common

PROGRAM=opt/lab/pktparse

import_stripped() {
	mkdir -p stripped/opt/lab
	strip "$DATA/x86_64/sysroot/$PROGRAM" -o "stripped/$PROGRAM"
	pdb import "$DATA/x86_64/perf-fp/perf.data" --symfs stripped
}

@test "a stripped binary's functions are told apart by their unwind entries" {
	import_fixture x86_64/perf-fp -o whole.db
	import_stripped
	local address name
	for name in crc32_frame json_scan_string rx_loop; do
		address=$(nm "$DATA/x86_64/sysroot/$PROGRAM" | awk -v name="$name" '$3 == name { sub(/^0*/, "", $1); print $1 }')
		equal "$(json '[.self_samples, .total_samples]' callers "pktparse+0x$address")" \
			"$(json '[.self_samples, .total_samples]' callers "$name" whole.db)"
		equal "$(json '[.rows[] | [.address, .bytes, .total_samples]]' annotate "pktparse+0x$address")" \
			"$(json '[.rows[] | [.address, .bytes, .total_samples]]' annotate "$name" whole.db)"
		contains "$(pdb flame)" "pktparse+0x$address"
	done
}

@test "they still count as unnamed, are one row of a diff, and take names later" {
	import_stripped
	equal "$(json '.binaries[] | select(.dso == "pktparse") | .unnamed_samples' info)" \
		"$(json .self_samples callers '[unknown]' --dso pktparse)"
	equal "$(json '[.rows[] | select(.dso == "pktparse") | .function]' diff perf.db perf.db)" '["[unknown]"]'
	pdb symbolize --symfs "$DATA/x86_64/sysroot"
	equal "$(json '.rows[0].function' top)" crc32_frame
	lacks "$(pdb top --limit 0)" 'pktparse+0x'
}

@test "split DWARF that is not found is reported, and --symfs finds it by name" {
	mkdir objects elsewhere
	gcc -O2 -g -gsplit-dwarf -fno-omit-frame-pointer -c "$ROOT/scripts/capture/workloads/pktparse.c" -o objects/unit.o
	gcc objects/unit.o -o pktparse
	HOME=$PWD perf record -q -N -e cpu-clock:u -g ./pktparse 20 >/dev/null || skip "perf cannot record here"
	pdb import perf.data
	contains "$(pdb export)" 'crc32_shift_byte_[i]'
	mv objects/unit.dwo elsewhere
	contains "$(pdb import perf.data 2>&1)" '1 unit of its split DWARF not found'
	lacks "$(pdb export --show-dso pktparse)" '_[i]'
	lacks "$(pdb symbolize --symfs elsewhere 2>&1)" 'split DWARF'
	contains "$(pdb export)" 'crc32_shift_byte_[i]'
}
