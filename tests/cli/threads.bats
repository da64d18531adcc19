#!/usr/bin/env bats
# Everything that runs on several threads. CI runs this file under ThreadSanitizer too.

load common
load annotate

@test "the database does not depend on the number of threads" {
	local fixture jobs
	for fixture in x86_64/perf-kmem x86_64/perf-dwarf arm64/simpleperf-kgsl-dwarf mips/perf-dwarf; do
		for jobs in 1 2 7; do
			import_fixture "$fixture" --jobs "$jobs" -o "$jobs.db"
		done
		cmp 1.db 2.db
		cmp 1.db 7.db
	done
}

@test "nor do the lines and code that come from a binary of many units" {
	local jobs
	nm "$BUILD/pdb" | awk '$2 ~ /^[Tt]$/ { print $1 }' | sample_file "$(uname -m)" "$BUILD/pdb"
	for jobs in 1 7; do
		pdb import --symfs "$BUILD" --jobs "$jobs" -o "$jobs.db"
	done
	cmp 1.db 7.db
	(($(sqlite3 7.db 'SELECT count(DISTINCT file) FROM frames') > 100))
}

@test "a long capture reads back the same through SQL and through pdb's own blocks" {
	write_jit_capture 40000 >perf.data
	pdb import --jobs 1 -o one.db
	pdb import --jobs 4
	cmp one.db perf.db
	(($(sqlite3 perf.db 'SELECT count(*) FROM stack') > 65536))
	local wanted
	wanted=$(sqlite3 perf.db 'SELECT count(*), sum(weight) FROM samples')
	equal "${wanted%|*}" 400000
	equal "$(json '"\(.samples)|\(.weight)"' top)" "$wanted"
	equal "$(json '"\(.samples)|\(.weight)"' top --time 0,)" "$wanted"
	equal "$(sqlite3 perf.db 'SELECT sum(self_samples), sum(self_weight) FROM functions' | sed 's/\.0//g')" "$wanted"
}

@test "queries answer on several cores as they do on one" {
	local query words core
	core=$(taskset -cp $$ | grep -o '[0-9]*$')
	awk 'BEGIN {
		for (i = 1; i <= 30000; i++) {
			printf "app-7 [000] .... 1.%06d: kmalloc: call_site=f%d+0x10 ptr=%08x bytes_req=8 bytes_alloc=8 gfp_flags=GFP_KERNEL\n", 2 * i, i % 600, 4096 + i * 8
			if (i % 3)
				printf "app-7 [000] .... 1.%06d: kfree: call_site=g+0x10 ptr=%08x\n", 2 * i + 1, 4096 + i * 8
		}
	}' | pdb import -
	equal "$(json .outstanding.count leaks)" 10000
	for query in leaks 'leaks --at peak' 'leaks --at 0.03' top 'top --by cpu,function' flame; do
		read -ra words <<<"$query"
		taskset -c "$core" pdb "${words[@]}" >one
		pdb "${words[@]}" | cmp one -
	done
}

# Ftrace text without end. A late stage refuses the 513th field, when the reader is far past it.
endless_trace_with_fields() {
	seq -f 'app-7 [000] .... 1.000001: alloc: field%g=1' "$1"
	yes 'app-7 [000] .... 1.000002: other: size=1'
}

@test "a failure in a late stage stops the reading, and blames no later line" {
	local jobs
	for jobs in 1 4; do
		run -1 pdb import - --jobs "$jobs" < <(endless_trace_with_fields 513)
		equal "$output" 'pdb: standard input: event alloc has more than the limit of 512 fields'
	done
	run ! compgen -G 'perf.db*'
}

@test "a signal ends every thread, and leaves no file" {
	mkfifo capture
	pdb import capture --jobs 4 3>&- &
	local importer=$! status=0
	# When this much has been read the threads are at work, and the capture has not ended.
	exec 4<>capture
	endless_trace_with_fields 1 | timeout 60 head -c 3000000 >&4
	compgen -G 'perf.db*'
	kill -TERM "$importer"
	wait "$importer" || status=$?
	equal "$status" 143
	run ! compgen -G 'perf.db*'
}
