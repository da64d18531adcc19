#!/usr/bin/env bats
load common
load stacks

# Every sample's stack and every stack's addresses, which do not depend on symbols.
addresses() {
	pdb sql --format csv --limit 0 'SELECT stack FROM sample ORDER BY id' 2>/dev/null
	pdb sql --format csv --limit 0 'SELECT parent, address FROM stack
		JOIN location ON location.id = stack.location ORDER BY stack.id' 2>/dev/null
}

@test "every stack of the packet parser is right, on each architecture and with each kind of table" {
	packet_parser_truth >truth
	for fixture in {x86_64,i386,arm,arm64,mips,mipsel}/perf-dwarf x86_64/perf-dwarf-compat \
		{mips,mipsel}/perf-dwarf-noeh mipsel/perf-dwarf-mips16 {arm,arm64}/simpleperf-dwarf-raw; do
		import_fixture "$fixture"
		equal "$fixture: $(judge truth)" "$fixture: "
	done
}

@test "every shape of frame gives the right stack, threads and signal handlers too" {
	for folder in "$DATA"/*/perf-dwarf-shapes*; do
		import_fixture "${folder#"$DATA"/}"
		equal "$folder: $(judge "$folder/truth.tsv")" "$folder: "
		stacks=$(user_stacks)
		contains "$stacks" ';leaf_thread '
		contains "$stacks" ';leaf_signal '
	done
}

@test "ARM and MIPS programs unwind the same without symbols or tables" {
	mkdir -p stripped/opt/lab
	for folder in "$DATA"/{arm,mipsel}/perf-dwarf-shapes*; do
		program=opt/lab/${folder##*/perf-dwarf-}
		objcopy --strip-all -R '.eh_frame*' -R '.ARM.ex*' "$folder/sysroot/$program" "stripped/$program"
		pdb import "$folder"/perf.data* --symfs "$folder/sysroot"
		addresses >wanted
		pdb import "$folder"/perf.data* --symfs stripped
		addresses >got
		(($(wc -l <wanted) > 1000))
		lacks "$(user_stacks)" run_rounds
		diff got wanted
	done
}

@test "an OpenWrt program unwinds through musl, without section headers" {
	import_fixture mipsel/perf-dwarf-openwrt
	lacks "$(user_stacks)" '[truncated]'
	addresses >stripped

	import_fixture mipsel/perf-dwarf-openwrt --symfs "$DATA/mipsel/staging_dir"
	addresses | diff stripped -
	stacks=$(user_stacks)
	while read -r stack callee _; do
		contains "$stacks" "$stack;$callee"
		is_empty "$(grep -E ";${stack##*;}[; ]" <<<"$stacks" | grep -v "^${stack}[; ]")"
	done < <(tail -n +2 "$DATA/mipsel/perf-dwarf-openwrt/truth.tsv")
}

@test "a system call in a missing libc is traced to the MIPS function that made it" {
	for arch in mips mipsel; do
		import_fixture "$arch/perf-kmem-dwarf"
		# Each of the 25 pipes takes two allocations.
		equal "$(pdb export --format folded --no-inline --weight samples --event kmem:kmalloc |
			awk '/;main;kmem_mode;session_leak_pipe;/ { n += $NF } END { print n }')" 50
		# The frame of close() is as large as its caller's, and holds the same return address.
		lacks "$(pdb export --format folded --event kmem:kfree)" 'session_open_close;session_open_close'
	done
}

@test "a coroutine's stack is complete at the address that makecontext planted" {
	record_workload calls.c --call-graph dwarf
	equal "$(stacks_ending 'coroutine;with_frame')" '__start_context;coroutine;with_frame'
}

@test "Go's stacks end where it changes to the system stack" {
	record_workload gc.go --call-graph dwarf,4096
	equal "$(stacks_ending 'runtime.gcBgMarkWorker.func2;runtime.gcDrain')" \
		'[truncated];runtime.systemstack;runtime.gcBgMarkWorker.func2;runtime.gcDrain'
	equal "$(stacks_ending main.leaf)" 'runtime.goexit;main.spin;main.middle;main.leaf'
	contains "$(json '[.stacks[].outcome]' info)" other_stack
}

@test "a kernel's section labels are no functions" {
	for fixture in arm/{perf-fp,perf-dwarf,simpleperf-dwarf}; do
		import_fixture "$fixture"
		equal "$(json '[.callers[].function]' callers __se_sys_clock_gettime)" '["__ret_fast_syscall"]'
	done
	import_fixture i386/perf-fp
	equal "$(json '[.callers[].function]' callers do_SYSENTER_32)" '["entry_SYSENTER_32"]'
}

@test "a stripped Go program has its names, lines and whole stacks" {
	local mode
	for mode in exe pie; do
		GOCACHE=$BATS_RUN_TMPDIR/go go build -buildmode="$mode" -ldflags='-s -w' -o bare "$DATA/workloads/inlined.go"
		HOME=$PWD perf record -q -N -e cpu-clock:u -F 999 --call-graph dwarf,2048 ./bare || skip "perf cannot record here"
		pdb import perf.data
		equal "$(stacks_ending main.leaf)" 'runtime.goexit;runtime.main;main.main;main.(*worker).run;main.leaf'
		contains "$(pdb export)" 'main.(*worker).run;main.(*worker).step_[i];main.leaf;main.twice_[i];main.mix_[i] '
		equal "$(json '.rows[0] | [.function, .line, (.file | sub(".*/"; ""))]' top --by line --focus main.mix)" \
			'["main.mix",6,"inlined.go"]'
	done
}

@test "RISC-V's frame-pointer chains show no call that was not made" {
	local folder=$DATA/riscv64/perf-fp
	import_fixture riscv64/perf-fp
	tail -n +2 "$folder/truth.tsv" | cut -f2 | pairs_of_frames >true_calls
	user_stacks | cut -d' ' -f1 | pairs_of_frames | grep -E '^\w+;\w+$' >shown_calls
	(($(wc -l <shown_calls) > 10))
	is_empty "$(comm -13 true_calls shown_calls)"
	contains "$(json .warnings info)" 'record with --call-graph dwarf'
}
