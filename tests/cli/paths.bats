#!/usr/bin/env bats
# A source file, or a part of a capture, is opened only if it is a regular file.

load common
load symbols
load annotate

@test "a source file that is a FIFO or a device is not opened" {
	build tree/prog
	address_of tree/prog hidden | cut -c3- | sample_file "$(uname -m)" "$PWD/tree/prog"
	contains "$(pdb annotate hidden)" 'sink = n * 3'
	rm prog.c
	mkfifo prog.c
	ln -s /dev/zero tree/prog.c
	opened pdb annotate hidden --source-dir tree --source-map "$PWD=tree"
	never_opened prog.c
}

@test "nor is a FIFO in a --threads directory, or among --formats" {
	cp -r "$DATA/x86_64/perf-threads/perf.data" threads
	mkfifo threads/data.9
	run -1 opened timeout 60 pdb import threads
	contains "$output" "data.9: not a regular file"
	never_opened data.9
	cp -r "$DATA/x86_64/perf-killed/formats" .
	mkdir formats/kmem/special
	mkfifo formats/kmem/special/format
	opened pdb import "$DATA/x86_64/perf-killed/perf.data" --formats formats
	never_opened special/format
}
