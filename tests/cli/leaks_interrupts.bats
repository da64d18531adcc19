#!/usr/bin/env bats
# What an interrupt allocates has nothing to do with the task that it interrupted.

load common

# allocations: reads lines of kernel frames, leaf first, and gives each a task of its own.
allocations() {
	awk '{
		printf "task%d %d/%d [000] %d.000000: kmem:kmalloc: ptr=0x%x bytes_alloc=64\n", NR, NR, NR, NR, 4096 * NR
		for (i = 1; i <= NF; i++) {
			if (!($i in address)) address[$i] = ++known
			printf "\tc0%04x00 %s ([kernel.kallsyms])\n", address[$i], $i
		}
		print ""
	}' >script.txt
}

rows() {
	json '.rows[] | "\(.count) \(.interrupt) \(.pid) \(.stack | join(" "))"' leaks script.txt
}

@test "a leak in softirq is one row, at its true rate, and no process's" {
	pdb import "$DATA/text/softirq-leak.txt"
	equal "$(json '.rows | map([.function, .trend, .sure, .pid, .process, .stack[-1]])' leaks)" \
		'[["mt76_rx_aggr_start","growing",true,null,null,"__do_softirq"]]'
	equal "$(json '.rows[0].bytes_per_second * 3600 | round' leaks)" 2048
	equal "$(json '.rows | map([.pid, .interrupt])' leaks --by process)" '[[null,"softirq"]]'
	equal "$(json '.objects | map([.pid, .tid, .comm]) | unique' leaks --list)" '[[null,null,null]]'
	pdb leaks --flame leaks.svg | grep -F '[softirq]'
	contains "$(<leaks.svg)" '[softirq]'
	lacks "$(<leaks.svg)" interrupted_
	lacks "$(<leaks.svg)" hotplug-call
	run -1 pdb leaks --pid 1359
	run -1 pdb leaks --focus interrupted_2
}

@test "a softirq is the same however it came to run" {
	allocations <<-'END'
		rx net_rx_action handle_softirqs __irq_exit_rcu common_interrupt asm_common_interrupt copy_page
		rx net_rx_action handle_softirqs run_ksoftirqd smpboot_thread_fn kthread
		rx net_rx_action handle_softirqs __do_softirq ____do_softirq call_on_irq_stack el1h_64_irq memcpy
		rx net_rx_action handle_softirqs do_softirq.part.0 __local_bh_enable_ip tcp_sendmsg
	END
	equal "$(rows)" '4 softirq null rx net_rx_action handle_softirqs'
	allocations <<-'END'
		rx net_rx_action _stext irq_exit el1_irq memcpy
		rx net_rx_action.llvm.17 _stext run_ksoftirqd kthread
	END
	equal "$(json '[.rows[] | [.interrupt, (.stack | length)]] | unique' leaks script.txt)" '[["softirq",2]]'
}

@test "a hard interrupt's stack ends at its entry, on every CPU" {
	local entry
	for entry in __handle_irq_event_percpu asm_common_interrupt asm_sysvec_apic_timer_interrupt do_IRQ \
		smp_apic_timer_interrupt el1h_64_irq el0t_32_irq el1_irq __irq_svc __irq_usr handle_int except_vec_vi_end; do
		printf '%s\n' "isr $entry memcpy sys_read" "isr $entry net_rx_action __do_softirq" | allocations
		equal "$(rows)" "2 irq null isr $entry"
	done
}

@test "a task's own work on the way out of an interrupt stays its own" {
	allocations <<-'END'
		queue task_work_run exit_to_user_mode_prepare irqentry_exit asm_sysvec_apic_timer_interrupt
		queue do_notify_resume el0_interrupt el0t_64_irq
		probe request_irq
	END
	equal "$(rows | cut -d' ' -f2,3 | sort | xargs)" 'null 1 null 2 null 3'
}

@test "without stacks, what ksoftirqd allocates is still no process's" {
	printf ' ksoftirqd/%d-1%d [000] .... 1.000000: kmalloc: call_site=rx+0x1 ptr=0x%d000 bytes_alloc=8\n' 0 0 1 1 1 2 >script.txt
	equal "$(rows)" '2 softirq null rx'
}

@test "without a kernel chain, the flags tell an interrupt" {
	printf ' app-%d [000] %s 1.000000: kmalloc: call_site=%s+0x1 ptr=0x%d000 bytes_alloc=8\n' \
		1 ..s. rx 1 2 ..s. rx 2 3 ..s. rx 3 4 d.h. isr 4 5 d.H. isr 5 6 .... open 6 >script.txt
	equal "$(rows)" $'3 softirq null rx\n2 irq null isr\n1 null null open'
}
