#!/usr/bin/env bats
# Captures that are imported together share their symbols, and each still gets its own answer.

load common
load symbols

# in_300_mb ARGUMENT...: runs pdb with no more memory than that.
in_300_mb() (
	# ASan reserves terabytes.
	grep -q __asan_init "$BUILD/pdb" || ulimit -d $((300 << 10))
	pdb "$@" --jobs 1
)

# What a run has to show for its symbols: stacks with inline frames, lines, and code.
answers() {
	pdb export "$@"
	pdb top "$@" --by line --format csv
	pdb annotate "$@" --format csv
}

@test "500 captures of one machine take under 300 MB" {
	local folder=$DATA/mipsel/perf-fp captures=()
	while ((${#captures[@]} < 500)); do captures+=("$folder/perf.data"); done
	in_300_mb import "${captures[@]}" --symfs "$folder/sysroot" --kallsyms "$folder/kallsyms.xz" -o all.db
	import_fixture mipsel/perf-fp
	pdb export >wanted
	grep -q '_\[k\]' wanted
	pdb export all.db --run 500 | cmp wanted -
}

@test "runs of other boots and other builds get what each gets alone" {
	local names=(perf-fp perf-fp-v2 perf-dwarf perf-fp) name captures=() run=0
	local sources=(--symfs "$DATA/x86_64/sysroot" --symfs "$DATA/x86_64/perf-fp-v2/sysroot"
		--kallsyms "$DATA/x86_64/perf-fp/kallsyms.xz")
	for name in "${names[@]}"; do captures+=("$DATA/x86_64/$name"/perf.data*); done
	pdb import "${captures[@]}" "${sources[@]}" -o all.db
	for name in "${captures[@]}"; do
		pdb import "$name" "${sources[@]}"
		answers >wanted
		grep -q crc32_frame wanted
		run=$((run + 1))
		mv perf.db alone.db
		ln -s all.db perf.db
		answers --run "$run" | diff wanted -
		rm perf.db
	done
}

@test "a file of symbols is opened no more often for many runs than for one" {
	local folder=$DATA/x86_64/perf-fp count
	mkdir root
	cp "$folder/kallsyms.xz" root/kallsyms
	objcopy --strip-debug "$folder/sysroot/opt/lab/pktparse" root/pktparse
	opened pdb import "$folder/perf.data" --symfs root --no-lines
	count=$(grep -cE '"root/(kallsyms|pktparse)' opened)
	opened pdb import "$folder"/perf.data{,,,} --symfs root --no-lines
	equal "$(grep -cE '"root/(kallsyms|pktparse)' opened)" "$count"
	contains "$(pdb export --run 4)" crc32_frame
}

@test "nor does memory grow when each capture has a kallsyms of its own" {
	local folder=$DATA/mipsel/perf-fp i
	import_fixture mipsel/perf-fp
	for i in {10..49}; do
		mkdir -p "$i/binary_cache"
		cp "$folder/perf.data" "$i"
	done
	xzcat "$folder/kallsyms.xz" | gzip -1 >kallsyms.gz
	for i in {10..49}; do
		echo "10 t only_in_$i [module]" | gzip | cat kallsyms.gz - >"$i/binary_cache/kallsyms"
	done
	in_300_mb import ./*/perf.data --symfs "$folder/sysroot" -o all.db
	contains "$(pdb export)" '_[k]'
	equal "$(pdb export all.db --run 40)" "$(pdb export)"
}

@test "builds with no id are shared only if every byte is the same" {
	local name offset size
	write_source 3
	build one/binary_cache/prog -Wl,--build-id=none
	mkdir -p {same,other}/binary_cache
	cp one/binary_cache/prog same/binary_cache
	sed 's/hidden/secret/g' one/binary_cache/prog >other/binary_cache/prog
	read -r offset size < <(readelf -lW one/binary_cache/prog | awk '/LOAD.*R.E/ { print $2, $6 }')
	for name in one same other; do
		address_of one/binary_cache/prog hidden | cut -c3- | write_code_capture "$(uname -m)" user /prog \
			$((offset & ~4095)) $(((offset % 4096 + size + 4095) & ~4095)) $((offset & ~4095)) >"$name/perf.data"
	done
	pdb import {one,other,same}/perf.data
	equal "$(for run in 1 2 3; do json '.rows[0].function' top --run $run; done | xargs)" 'hidden secret hidden'
	equal "$(json '.rows[0].function' top --run 2)" secret
}

@test "a kallsyms that does not fit is reported once" {
	run pdb import "$DATA"/x86_64/perf-fp/perf.data{,,} --kallsyms "$DATA/mipsel/perf-fp/kallsyms.xz"
	equal "$(grep -c 'not using' <<<"$output")" 1
}
