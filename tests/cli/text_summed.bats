#!/usr/bin/env bats
# Stacks that bpftrace and bcc's tools have summed.

load common
load text

@test "bpftrace's keys give the stack and the thread" {
	write_bpftrace in.txt
	equal "$(stacks in.txt)" 'Web Content;main;[unknown];read;entry_SYSCALL_64_after_hwframe_[k];copy_user_[k] 5
app;main;add 93
swapper/0;[unknown] 2'
	equal "$(json '[.rows[].self_samples]' top stacks.db --by process)" '[93,5,2]'
	lacks "$(<stacks.log)" skipped
}

@test "bpftrace's kernel stack is the inner one, whichever key it is" {
	write in.txt '@[12, ' '    read+2' ', ' '    irq+1' ']: 1' \
		'@[12, ' '    read+2' ', ' '    vfs_read+1' '    el0t_64_sync+4' ']: 3'
	equal "$(stacks in.txt)" $'read;el0t_64_sync_[k];vfs_read_[k] 3\nread;irq_[k] 1'
}

@test "bpftrace's frames may be in any of its modes" {
	write in.txt '@[' $'\t401156 rare+12 (/opt/srv)' $'\t4011f0 main+35 (/opt/srv)' ']: 5' \
		'@[' 7f0000001000 4011f0 ']: 6' \
		'@[' '        [inlined] step+0@src/a.h:3' '        operator+(A, A)+12@src/a.cc:9' ']: 95'
	equal "$(stacks in.txt)" '[unknown];[unknown] 6
main;rare 5
operator+(A, A);step_[i] 95'
	equal "$(json '.rows[0] | [.file, .line]' top in.txt --by line --inline)" '["src/a.h",3]'
}

@test "each map of stacks is an event, and other maps are skipped" {
	write in.txt '@born[12]: 99999' '' '@bytes[' '    grow+1' ']: 4096' '' '@calls[' '    grow+1' ']: 2'
	equal "$(json '[.events[] | [.name, .weight]]' info in.txt)" '[["bytes",4096],["calls",2]]'
}

@test "prints of a map add up only if it was cleared between them" {
	write in.txt '@[' '    a+1' ']: 2' '@[' '    b+1' ']: 9' '' '@[' '    b+1' ']: 3' '@[' '    a+1' ']: 4'
	equal "$(self in.txt)" 'b 12, a 6'
	write in.txt '@[' '    a+1' ']: 2' '@[' '    b+1' ']: 9' '' '@[' '    a+1' ']: 4' '@[' '    b+1' ']: 11'
	refused in.txt 'line 8: ' 'running totals'
}

@test "a stack without a plain sum is refused" {
	write in.txt '@[' '    a+1' ']:' '[1]   3 |@@@@|'
	refused in.txt 'line 3: ' 'count() or sum()'
	write in.txt '@[' '    a+1' ']: 1' '@[' '    b+1'
	refused in.txt 'line 4: ' 'cut off'
	write_bcc whole
	head -n -2 whole >in.txt
	refused in.txt 'line 10: ' 'no count'
}

@test "bcc's profile gives stacks and processes" {
	write_bcc in.txt
	equal "$(stacks in.txt)" 'Web Content;main;read;entry_SYSCALL_64_after_hwframe_[k];copy_user_[k] 7
app;main;[unknown];add 93'
	equal "$(json '[.rows[].pid]' top stacks.db --by process)" '[13,12]'
}

@test "bcc's names may be quoted as Python's bytes" {
	write_bcc plain.txt
	sed -E "s/^    ([a-z].*)/    b'\1'/" plain.txt >quoted.txt
	grep -q "b'main'" quoted.txt
	equal "$(stacks quoted.txt)" "$(stacks plain.txt)"
}

@test "bcc's offcputime gives times" {
	write in.txt 'Tracing off-CPU time (us) of all threads by user + kernel stack for 5 secs.' '' \
		'    schedule' '    --' '    #1  0x00007f0000001000 poll+0x1c (/lib/libc.so+0x1000)' \
		'    -                app (13)' '        1500'
	equal "$(json '[.unit, .weight]' top in.txt)" '["ns",1500000]'
	equal "$(stacks in.txt | cut -d' ' -f1)" 'app;poll;schedule_[k]'
}

@test "bcc's stackcount gives counts, and its intervals add up" {
	write in.txt 'Tracing 1 functions for "submit_bio"... Hit Ctrl-C to end.' '' 10:00:01 \
		'  submit_bio+0x1' '  kthread+0x20' '    jbd2 [7]' '    2' '' 10:00:02 \
		'  submit_bio+0x1' '  kthread+0x20' '    jbd2 [7]' '    3' '' Detaching...
	equal "$(stacks in.txt)" 'jbd2;kthread;submit_bio 5'
	lacks "$(<stacks.log)" skipped
}

@test "the paired stacks of offwaketime are refused, with the option that joins them" {
	write in.txt '    waker:           sh 7' '    write' '    --               --' '    read' \
		'    target:          cat 8' '        15' ''
	refused in.txt 'line 1: ' ' -f'
}
