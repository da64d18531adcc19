#!/usr/bin/env bats
# Frame-pointer chains, which pdb shows only as far as the code bears them out.
load common
load stacks

# judge_with_gaps TRUTH: as judge, but [missing] may stand for one or more frames of a right stack.
judge_with_gaps() {
	judge "$1" | awk -v truth="$1" '
		BEGIN { while ((getline line < truth) > 0) right[++count] = substr(line, index(line, "\t") + 1) }
		{
			pattern = $1; gsub(/\[missing\]/, ".+", pattern); gsub(/\[signal\]|\[vdso\]/, ".signal.", pattern)
			for (i = 1; i <= count; i++) if (right[i] ~ "^" pattern "$") next
			print
		}'
}

# Each distinct stack with its number of samples, as the SQL view has it and as commands do.
stacks_by_sql() {
	pdb sql --format json --limit 0 "SELECT count(*) AS n, (SELECT group_concat(function, ';') FROM
		(SELECT iif(function = '[unknown]' AND dso NOT LIKE '[%', '[' || dso || ']',
			iif(function = '[unknown]', dso, function)) AS function FROM frames f
		WHERE f.stack = s.stack AND NOT inlined ORDER BY depth DESC)) AS path
		FROM samples s GROUP BY stack" |
		jq -r '[.. | objects | select(.path)] | group_by(.path)[] | "\(.[0].path) \(map(.n) | add)"' | sort
}

stacks_by_export() {
	pdb export --format folded --no-inline --weight samples | sed 's/^[^;]*;//; s/_\[k\]//g' |
		awk '{ sums[$1] += $2 } END { for (path in sums) print path, sums[path] }' | sort
}

# write_chains ARCH PROGRAM: imports the chains on standard input. The program is not relocated.
write_chains() {
	local offset address size
	read -r offset address size < <(readelf -lW "$2" | awk '/LOAD.*R.E/ { print $2, $3, $6 }')
	write_code_capture "$1" user "/$2" "$address" $(((size + 4095) & ~4095)) "$offset" >perf.data
	pdb import perf.data --symfs . 2>/dev/null
}

# after_call PROGRAM CALLER CALLEE: the return address of that call.
after_call() {
	llvm-objdump -d --no-show-raw-insn --disassemble-symbols="$2" "$1" |
		awk -v callee="<$3>" 'found { sub(/:/, "", $1); print $1; exit } $NF == callee || $4 == callee { found = 1 }'
}

@test "an address that no call precedes is no caller" {
	import_fixture arm/perf-fp
	equal "$(json '[.callers[].function]' callers crc32_frame)" '["[truncated]"]'
	# perf's own count.
	equal "$(user_stacks | awk '/crc32_frame [0-9]+$/ { n += $NF } END { print n }')" \
		"$(xzcat "$DATA/arm/perf-fp/guest-script.txt.xz" | grep -c ' crc32_frame+')"
	lacks "$(pdb top --limit 0)" __do_global_dtors_aux
	run -1 pdb top --focus __do_global_dtors_aux
}

@test "the packet parser's chains are true, or say where they are not" {
	packet_parser_truth >truth
	for fixture in {x86_64,i386,arm64}/perf-fp x86_64/perf-{fp-v2,lost}; do
		import_fixture "$fixture"
		equal "$fixture: $(judge_with_gaps truth)" "$fixture: "
	done
	# This sample fell in the prologue of acl_match.
	import_fixture x86_64/perf-fp-v2
	equal "$(stacks_ending '.missing.;acl_match')" 'main;rx_loop;net_layer;[missing];acl_match'
	equal "$(json '.rows[] | select(.function == "acl_match") | .self_samples' top --focus '\[missing]')" 1
}

@test "arm64 has the leaf's caller in the link register" {
	packet_parser_truth >truth
	import_fixture arm64/perf-fp
	is_empty "$(judge truth)"
	import_fixture arm64/perf-fp-lr
	is_empty "$(judge_with_gaps "$DATA/arm64/perf-fp-lr/truth.tsv")"
	# The chain of a signal handler lacks the function that was interrupted.
	equal "$(user_stacks | grep -F '[missing]' | grep -vc ';on_alarm')" 0
}

@test "a call that stays in the program does not lead into a missing library" {
	import_fixture arm64/simpleperf-kgsl
	equal "$(json '[.callers[].function]' callers ioctl --event kgsl:kgsl_mem_alloc | grep -c gpu_alloc)" 0
	contains "$(json '[.callees[].function]' callers gpu_alloc --event kgsl:kgsl_mem_alloc)" '[missing]'
	# The same program, unwound by simpleperf, has the frame and no gap.
	import_fixture arm64/simpleperf-kgsl-dwarf
	equal "$(json '[.callees[].function]' callers gpu_alloc --event kgsl:kgsl_mem_alloc)" '["shim_ioctl"]'
}

@test "binaries that turn up later give the same stacks, in commands and in SQL" {
	for fixture in arm/perf-fp arm64/perf-{fp,fp-lr} x86_64/perf-fp-v2; do
		import_fixture "$fixture"
		stacks_by_export >wanted
		(($(wc -l <wanted) > 10))
		stacks_by_sql | diff wanted -
		pdb import "$DATA/$fixture"/perf.data*
		pdb symbolize --symfs "$DATA/$fixture/sysroot" --kallsyms "$DATA/$fixture/kallsyms.xz"
		stacks_by_export | diff wanted -
		# What was found stands when the binaries are gone again.
		pdb symbolize
		stacks_by_export | diff wanted -
	done
}

@test "frameless functions, signal handlers and coroutines in a C program" {
	[[ $(uname -m) == x86_64 ]] || skip "other CPUs leave out other frames"
	record_workload calls.c -g
	equal "$(stacks_ending '__memcmp[a-z0-9_]*' | sed 's/__memcmp.*/memcmp/' | grep main)" 'main;[missing];memcmp'
	equal "$(stacks_ending without_frame)" 'main;[missing];without_frame'
	equal "$(stacks_ending 'calls_with_frame;with_frame')" 'main;calls_with_frame;with_frame'
	equal "$(stacks_ending 'coroutine;with_frame')" '__start_context;coroutine;with_frame'
	contains "$(stacks_ending 'on_signal;with_frame')" '__restore_rt;on_signal;with_frame'
	lacks "$(user_stacks)" 'main;__restore_rt'
	contains "$(json .warnings info)" 'keeps no frame pointer'
}

@test "Go keeps frame pointers that its tables do not mention" {
	[[ $(uname -m) == x86_64 ]] || skip "other CPUs leave out other frames"
	record_workload gc.go -g
	equal "$(stacks_ending main.leaf)" 'runtime.goexit;main.spin;[missing];main.leaf'
	contains "$(user_stacks)" ';runtime.gcBgMarkWorker.func2;runtime.gcDrain;runtime.scanobject '
	lacks "$(user_stacks | grep main.leaf)" '[truncated]'
}

@test "ARM chains stand where the code keeps the records that the kernel follows" {
	for flags in '-marm -mapcs-frame' -marm -mthumb; do
		# shellcheck disable=SC2086
		arm-linux-gnueabihf-gcc -O1 -g -no-pie -fno-omit-frame-pointer $flags "$DATA/workloads/calls.c" -o calls
		local inner outer mode=0
		[[ $flags != -mthumb ]] || mode=1
		inner=$(after_call calls calls_with_frame with_frame)
		outer=$(after_call calls main calls_with_frame)
		printf '%s %x\n' "$inner" $((0x$outer + mode)) | write_chains arm calls
		user_stacks >>stacks
	done
	equal "$(<stacks)" $'main;calls_with_frame 1\n[truncated];calls_with_frame 1\n[truncated];calls_with_frame 1'
}
