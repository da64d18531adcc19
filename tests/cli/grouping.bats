#!/usr/bin/env bats
# The keys of --by, and the filters on processes, binaries, contexts, fields and frames.

load common

# script <LINES: perf script's text, from lines of "COMM PID/TID CPU COUNT FRAME...", root first.
# A frame is "function@binary". One that is only a name is the kernel's.
script() {
	awk '{
		for (n = 0; n < $4; n++) {
			printf "%s %s [%03d] %.6f: 1000000 cpu-clock:\n", $1, $2, $3, 1 + 0.001 * time++
			for (i = NF; i > 4; i--)
				if (split($i, part, "@") == 1)
					printf "\tffffffff81%06x %s ([kernel.kallsyms])\n", ++address, $i
				else
					printf "\t%x %s (%s)\n", 4096 + ++address, part[1], part[2]
			print ""
		}
	}'
}

import_machine() {
	script <<-'END' | pdb import - "$@" >/dev/null
		app 10/10 0 5 main@/app parse@/app strlen@/libc.so.6
		app 10/10 1 3 main@/app parse@/app parse@/app
		worker 10/11 1 2 main@/app send@/libc.so.6 do_syscall_64 ath_tx@/m/ath9k-hw.ko memcpy
		worker 10/11 0 4 main@/app send@/libc.so.6 do_syscall_64 __do_softirq net_rx_action
		cc1plus 20/20 0 1 main@/cc1plus
		cc1plus 21/21 1 6 main@/cc1plus
		swapper 0/0 1 7 cpu_startup_entry do_idle default_idle
		swapper 0/0 1 2 cpu_startup_entry do_idle common_interrupt handle_irq_event ath_isr@/m/ath9k-hw.ko
	END
}

# rows KEYS ARGUMENT...: those keys of each row that has samples of its own, then their count.
rows() {
	json "[.rows[] | select(.self_samples > 0) | [$1, .self_samples] | map(tostring) | join(\" \")] | sort | join(\", \")" top "${@:2}"
}

# The guest's perf script of the GPU's allocations, as "COMM CPU SIZE USAGE".
guest_allocations() {
	xzcat "$DATA/arm64/perf-kgsl/guest-script.txt.xz" |
		sed -nE 's/^ *(.*[^ ]) +[0-9]+ \[00(.)\].*kgsl_mem_alloc:.* size=([0-9]+) .*usage=([^ ]+).*/\1 \2 \3 \4/p'
}

@test "several keys make a row of each combination, with totals of its own" {
	import_machine
	equal "$(rows .cpu,.function --by cpu,function --process app)" '0 net_rx_action 4, 0 strlen 5, 1 memcpy 2, 1 parse 3'
	equal "$(json '[.rows[] | select(.function == "parse") | [.cpu, .total_samples]] | sort' top --by function,cpu)" '[[0,5],[1,3]]'
	equal "$(json '.rows[0] | keys_unsorted[:5]' top --by process,thread,comm)" '["pid","process","tid","thread","comm"]'
	equal "$(rows .comm --by comm)" 'app 8, cc1plus 7, swapper 9, worker 6'
	run -2 pdb top --by cpu,cpu
	run -2 pdb top --by cpu,
	run -2 pdb top --by cpu,comm,dso,file,line,class,package
	contains "$output" "at most 6"
}

@test "fields group and filter as the guest's perf script counts them" {
	import_fixture arm64/perf-kgsl
	equal "$(json '.rows[] | "\(.comm) \(.cpu) \(.usage) \(.self_weight)"' top --by comm,cpu,usage --weight size | sort)" \
		"$(guest_allocations | awk '{ sum[$1 " " $2 " " $4] += $3 } END { for (key in sum) print key, sum[key] }' | sort)"
	equal "$(json '[.rows[].size] | max' top --by size)" "$(guest_allocations | cut -d' ' -f3 | sort -n | tail -1)"
	local sign
	for sign in == '!=' '<' '<=' '>' '>='; do
		equal "$(json .samples top --field "size${sign/==/=}1228800")" "$(guest_allocations | awk "\$3 $sign 1228800" | wc -l)"
	done
	equal "$(json .samples top --field 'size >= 0.5M' --field 'usage=cl_*')" \
		"$(guest_allocations | awk '$3 >= 524288 && $4 ~ /^cl_/' | wc -l)"
	equal "$(json '.rows | length' trace --field id=0xa)" "$(xzcat "$DATA/arm64/perf-kgsl/guest-script.txt.xz" | grep -cw id=10)"
	# Only the frees and imports have a type.
	lacks "$(json .event top --by type)" alloc
}

@test "numbers keep their sign and all their bits, and a bad condition is explained" {
	pdb import - >/dev/null <<-'END'
		app-7 [000] .... 1.000000: get: node=-1 ptr=0xffffffffffff0001 pid=3
		app-7 [000] .... 2.000000: get: node=2 ptr=0xffffffffffff0002 pid=3
		app-7 [000] .... 3.000000: put: other=1
	END
	equal "$(json '[.rows[].time]' trace --field 'node<0')" '[0]'
	equal "$(json '[.rows[].time]' trace --field 'node!=-1')" '[1]'
	equal "$(json '[.rows[].time]' trace --field 'ptr>0xffffffffffff0001')" '[1]'
	equal "$(json '.rows[] | [.pid, .fields.pid]' top --by field:pid)" '[3,3]'
	run -2 pdb top --field node
	run -2 pdb top --field 'node>many'
	run -1 pdb top --field nod=1
	contains "$output" "did you mean 'node'"
	run -2 pdb top --event put --by node
	contains "$output" "other events: get"
}

@test "each CPU's entry points give the context" {
	local context stack
	while read -r context stack; do
		script <<<"app 7/7 0 1 main@/app $stack" >one.txt
		equal "$stack: $(json '.rows[0].context' top one.txt --by context)" "$stack: $context"
	done <<-'END'
		user work@/app
		syscall entry_SYSCALL_64_after_hwframe vfs_read
		syscall el0t_64_sync el0_svc_common.constprop.0 vfs_read
		syscall ret_fast_syscall vfs_read
		syscall syscall_common vfs_read
		syscall __x64_sys_mlock handle_mm_fault
		syscall do_syscall_64 asm_sysvec_apic_timer_interrupt irqentry_exit preempt_schedule_irq
		fault do_syscall_64 copy_to_user asm_exc_page_fault clear_page
		fault el0t_64_sync el0_da clear_page
		fault __dabt_usr clear_page
		fault tlb_do_page_fault_1 clear_page
		irq do_syscall_64 __do_softirq plat_irq_dispatch ath_isr
		softirq el0_da el1_interrupt irq_exit_rcu __do_softirq
		kernel kthread sys_imageblit
		kernel memcpy
	END
}

@test "a tracepoint's flags tell an interrupt, and its user stack does not make it the user's" {
	pdb import - >/dev/null <<-'END'
		app-7 [000] ..s. 1.000000: get: n=1
		app-7 [000] d.h. 2.000000: get: n=2
		app-7 [000] .... 3.000000: get: n=3
		<idle>-0 [000] .... 4.000000: get: n=4
		<idle>-0 [000] ..s. 5.000000: get: n=5
	END
	equal "$(rows .n,.context --by n,context)" '1 softirq 1, 2 irq 1, 3 kernel 1, 4 idle 1, 5 softirq 1'
	equal "$(json '[.rows[].fields.n]' trace --context softirq,idle)" '[1,4,5]'
	import_fixture mipsel/perf-kmem-dwarf
	equal "$(json '[.rows[].context]' top --by context)" '["kernel"]'
}

@test "interrupts of the idle task are not idleness, and a CPU is as busy as its other time" {
	import_machine
	equal "$(rows .context --by context)" 'idle 7, irq 2, softirq 4, syscall 2, user 15'
	equal "$(json .samples top --context softirq,irq)" 6
	contains "$(pdb top)" '23.3% of this was idle'
	# The 30 samples are 1 ms apart, so 29 ms pass.
	equal "$(json '[.rows[] | [.cpu, .idle_samples, (.busy_percent * 0.29 | round)]]' top --by cpu)" '[[1,7,13],[0,0,10]]'
	equal "$(json '.rows[0] | has("busy_percent")' top --by cpu --process app)" false
	script <<<$'swapper 0/0 0 1 native_safe_halt\nswapper 0/0 0 2 ip_forward' >flat.txt
	equal "$(rows .context flat.txt --by context)" 'idle 1, kernel 2'
	run -2 pdb top --context soft
}

@test "processes, threads and modules are chosen by name or pattern" {
	import_machine
	equal "$(json .samples top --process app)" 14
	equal "$(json .samples top --comm 'w*,cc?plus')" 13
	equal "$(json .samples top --not-process 'a*' --not-comm swapper,absent)" 7
	local name
	for name in ath9k_hw ath9k-hw.ko '[ath9k_hw]' 'ath9k*'; do
		equal "$(rows .function --through "$name")" 'ath_isr 2, memcpy 2'
	done
	run -1 pdb top --through ath9k
	run -1 pdb top --comm app --context syscall
	contains "$output" "--process"
}

@test "hidden frames give their cost to their callers, and the heading says how much" {
	import_machine
	equal "$(rows .function --process app --hide '^str|^net_')" '__do_softirq 4, memcpy 2, parse 8'
	equal "$(rows .function --show-dso app)" '[hidden] 16, main 6, parse 8'
	equal "$(rows .function --process app --show-dso app --show send --hide parse)" 'main 8, send 6'
	equal "$(rows .function,.context --by function,context --kernel --show-dso app --process app)" 'main softirq 4, main syscall 2'
	equal "$(json '[.samples, .moved_samples]' top --process app --show-dso app)" '[14,11]'
	contains "$(pdb top --process app --show-dso app)" 'Moved to callers: 11 samples (78.6%)'
	contains "$(pdb flame --process app --show-dso app)" 'Moved to callers: 11 samples'
	contains "$(pdb diff perf.db perf.db --process app --show-dso app)" 'Moved to callers: 11 samples'
	equal "$(pdb export --comm worker --hide 'do_|send|ath_')" $'worker;main;memcpy_[k] 2000000\nworker;main;net_rx_action_[k] 4000000'
}

@test "a function that was inlined into a hidden one is shown in its place" {
	printf '%s\n' 'main;run;mine_[i];push_[i] 3' 'main;run 1' >stacks
	equal "$(rows .function stacks --show 'main|mine')" 'main 1, mine 3'
	equal "$(rows .function stacks --hide push --inline)" 'mine 3, run 1'
}

@test "the samples that ART's hidden frames gave away are counted" {
	script <<<'app 7/7 0 3 main@/app a.B.run@/base.vdex Interpret@/libart.so
		app 7/7 0 2 main@/app Collect@/libart.so' >art.txt
	equal "$(json '[.moved_samples, (.rows[] | select(.dso == "libart.so").self_samples)]' top art.txt --by dso)" '[3,2]'
	contains "$(pdb top art.txt)" "3 samples (60.0%) from ART's frames"
	lacks "$(pdb top art.txt --show-art-frames)" Moved
}

@test "classes, packages and directories" {
	printf '%s\n' 'main;shop::Cart::add(int) 3' 'main;shop::Cart::pay() 2' 'main;shop::Till::open() 1' 'com.a.B.run 4' >stacks
	equal "$(rows .package,.class stacks --by package,class | sed 's/com\.a\.B/B/')" 'com.a B 4, shop shop::Cart 5, shop shop::Till 1'
	import_fixture x86_64/perf-fp
	equal "$(json '.rows[] | select(.directory == "scripts/capture/workloads").self_samples' top --by directory)" \
		"$(json '[.rows[] | select(.file | test("scripts/capture/workloads/[^/]*$")).self_samples] | add' top --by file)"
}

@test "a call site is the leaf where there is no kernel stack" {
	import_fixture mipsel/perf-kmem
	local wanted
	wanted=$(xzcat "$DATA/mipsel/perf-kmem/guest-script.txt.xz" | grep -oP 'kmalloc: call_site=\K[^+]+' | sort | uniq -c | awk '{ print $2, $1 }' | sort)
	equal "$(json '.rows[] | "\(.function) \(.self_samples)"' top --event kmalloc | sort)" "$wanted"
	equal "$(sqlite3 -separator ' ' perf.db "SELECT function, count(*) FROM samples WHERE event LIKE '%kmalloc' GROUP BY 1" | sort)" "$wanted"
	equal "$(json .samples top --field call_site=alloc_pipe_info)" "$(awk '$1 == "alloc_pipe_info" { print $2 }' <<<"$wanted")"
	import_fixture mipsel/perf-kmem-dwarf
	equal "$(json '[.rows[] | select(.function == "alloc_pipe_info").stack] | length' leaks --by function)" 1
	equal "$(json '.rows[0].dso' top --event kmalloc --focus '^main$')" '[kernel.kallsyms]'
	equal "$(json '.rows[0].function' top "$DATA/text/kmem-no-stacks.txt.xz")" alloc_pipe_info
}

@test "diff compares combinations of keys, and one program across recordings" {
	import_machine -o before.db
	script <<-'END' | pdb import - -o after.db >/dev/null
		app 90/90 0 9 main@/app parse@/app strlen@/libc.so.6
		worker 90/91 1 1 main@/app strlen@/libc.so.6
		other 5/5 0 3 main@/other strlen@/libc.so.6
	END
	equal "$(json '[.rows[] | select(.function == "strlen") | [.comm, .before / 1e6, .after / 1e6]] | sort' \
		diff before.db after.db --by comm,function --process app)" '[["app",5,9],["worker",0,1]]'
	equal "$(json '.rows[] | select(.context == "softirq") | [.before / 1e6, .presence]' diff before.db after.db --by context)" '[4,"vanished"]'
}

@test "leaks takes several keys, fields and hidden frames" {
	import_fixture arm64/perf-kgsl
	local textures
	textures=$(guest_allocations | awk '$4 == "texture" { sum += $3 } END { print sum }')
	equal "$(json '.rows[0] | [.process, .usage, .bytes]' leaks --by process,usage)" "[\"cam.provider\",\"texture\",$textures]"
	equal "$(json '.rows[0] | [.usage, (.stack | length > 3)]' leaks --by stack,usage)" '["texture",true]'
	equal "$(json '[.rows[].bytes]' leaks --field usage=texture --process cam.provider)" "[$textures]"
	equal "$(json '.rows[0] | [.function, .bytes]' leaks --hide createHistory --field usage=texture)" \
		"$(json '.rows[0] | [.stack[(.stack | map(test("createHistory")) | index(true)) + 1], .bytes]' leaks)"
}

@test "dropping a thread does not drop what interrupts allocated while it ran" {
	pdb import - >/dev/null <<-'END'
		app-7 [000] ..s. 1.000000: kmalloc: call_site=rx+0x4/0x40 ptr=0x1000 bytes_req=64 bytes_alloc=64
		app-7 [000] .... 2.000000: kmalloc: call_site=open+0x4/0x40 ptr=0x2000 bytes_req=32 bytes_alloc=32
		sh-8 [000] .... 3.000000: kmalloc: call_site=fork+0x4/0x40 ptr=0x3000 bytes_req=8 bytes_alloc=8
		sh-8 [000] .... 4.000000: kfree: call_site=exit+0x4/0x40 ptr=0x4000
	END
	equal "$(json '[.rows[].function]' leaks --not-comm app)" '["rx","fork"]'
	equal "$(json '[.rows[].function]' leaks --comm app)" '["open"]'
}

@test "a flame graph grows from any key" {
	import_machine
	contains "$(pdb flame --root context)" '<title>softirq (4 samples'
	contains "$(pdb flame --root cpu,context --chart)" '<title>CPU 1, idle (7 samples'
	run -2 pdb flame --root contxt
	contains "$output" "did you mean 'context'"
}

@test "labels choose and group runs" {
	import_machine --label device=a --label firmware=1
	script <<<'app 1/1 0 4 main@/app' >more.txt
	pdb import --add more.txt --label firmware=2 >/dev/null
	equal "$(json '[.rows[] | [.label, .labels, .self_samples]]' top --by label:firmware,label:device)" \
		'[["1",{"firmware":"1","device":"a"},30],["2",{"firmware":"2","device":null},4]]'
	equal "$(json .samples top --where firmware=2)" 4
	equal "$(json .samples top --where device=)" 4
	run -1 pdb top --where firmware=2 --where device=a
	contains "$output" "no run has all"
	run -1 pdb top --where firmwar=2
	contains "$output" "did you mean 'firmware'"
}
