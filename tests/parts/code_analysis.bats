#!/usr/bin/env bats
# The unwinder's reading of code, against the compiler's tables.

load ../cli/common

# compare_with_tables BINARY [--no-symbols]: sets `same`, `without_rule` and `different`.
compare_with_tables() {
	objdump -d "$1" | compare_frames "$@" >report
	read -r same without_rule different < <(awk '$1 == "total" { s += $3; w += $10; d += $14 }
		END { print s, w, d }' report)
	echo "$*"
	tail -n 20 report
}

@test "code analysis agrees with the compiler's tables at every instruction of the workloads" {
	for binary in "$DATA"/{mips,mipsel,arm64}/sysroot/opt/lab/pktparse; do
		compare_with_tables "$binary"
		((same > 400 && without_rule == 0 && different == 0))
	done
}

@test "code analysis agrees with GCC's tables for pdb's own code, cross-compiled" {
	command -v mipsel-linux-gnu-gcc arm-linux-gnueabihf-gcc | grep -c . | grep -q 2 ||
		skip 'needs gcc-mipsel-linux-gnu and gcc-arm-linux-gnueabihf'
	LEVELS=-Os "$ROOT/scripts/compare-frames" -D_GNU_SOURCE -I"$ROOT/src" \
		"$ROOT"/src/unwind/code/{mips32,thumb,flow}.c "$ROOT/src/isa/mips16.c" >table
	equal "$(awk 'NR > 1 && $4 > 3000 && $6 < 10 && $7 == 0' table | wc -l)" 8
}

@test "code analysis agrees with the tables of Debian's MIPS libc" {
	# What is left is exception landing pads, which no branch leads to, and context switching.
	compare_with_tables /usr/mipsel-linux-gnu/lib/libc.so.6 --no-symbols
	((same > 70000 && without_rule < same / 50 && different < same / 1000))
}
