#!/usr/bin/env bats
# The build, and the shape of the source tree.

load ../cli/common

@test "make names a missing library with its package" {
	mkdir empty
	run ! env PKG_CONFIG_LIBDIR="$PWD/empty" PKG_CONFIG_PATH= make -s -C "$ROOT" BUILD="$PWD/build"
	contains "$output" "libelf is missing: install the package libelf-dev"
}

# Prints "FILE HEADER" for each include of one of the project's headers, without src/.
includes() {
	(cd "$ROOT" && grep -rPo --include='*.[ch]' '^#include "\K[^"]*\.h' formats src) |
		sed 's,^src/,,; s/:/ /'
}

@test "includes point one way" {
	local -A allowed=(
		[base]='' [names]='' [arch]='' [statistics]='' [output]=''
		[formats]='arch symbols' [isa]='arch' [symbols]='arch' [store]='arch'
		[unwind]='arch isa symbols'
		[symbolize]='arch isa symbols unwind store'
		[import]='arch formats isa symbols unwind store symbolize'
		[query]='arch store'
		[views]='arch isa store query statistics output'
		[cli]='arch formats symbols unwind store symbolize import query statistics output views'
		[manual]='cli'
		[fleet]='formats store import query statistics output views cli'
	)
	local from to
	includes | sed 's,/[^ ]*,,g' | sort -u >edges
	[[ -s edges ]]
	while read -r from to; do
		contains "$from may include: base names $from ${allowed[$from]?} " " $to "
	done <edges
	run -1 grep -rP '\b(sqlite3|sql)_(?!damaged)' "$ROOT/src/views" "$ROOT/src/output"
}

@test "no folders include each other in a circle" {
	# A folder and those beneath it share their headers, so siblings are compared at each depth.
	includes | awk '{
		depth = split($1, from, "/"); to_depth = split($2, to, "/"); path = ""
		for (i = 1; i < depth && i < to_depth; i++) {
			if (from[i] != to[i]) { print path from[i], path to[i]; break }
			path = path from[i] "/"
		}
	}' | tsort >order
	grep -qx views/leaks order
}

@test "no headers include each other in a circle" {
	includes | tsort >order
	grep -qx base/error.h order
}
