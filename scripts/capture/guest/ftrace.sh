# shellcheck shell=dash source-path=SCRIPTDIR
# trace.dat files, and function_graph text in its layouts.
# shellcheck source=common.sh
. /guest/common.sh

mkdir /out/traces /run/lab
cd /out/traces || exit
cat /proc/kallsyms >/tmp/all-symbols
: >/tmp/symbols
mount --bind /tmp/symbols /proc/kallsyms

# trace-cmd copies kallsyms into each file. It gets only the functions that the kernel's own text of
# the trace names, each with the symbol that ends it.
keep_symbols() {
	tr -cs 'A-Za-z0-9_.' '\n' <"$1" | sort -u >/tmp/words
	sort /tmp/all-symbols | awk 'FILENAME != "-" { wanted[$1] = 1; next }
		$3 in wanted { print; last = $1; next }
		last != "" && $1 != last { print; last = "" }' /tmp/words - >/tmp/symbols
}

# extract NAME: the stopped trace as NAME.txt, and as NAME.dat.
extract() {
	cat $tracefs/trace >"$1.txt"
	keep_symbols "$1.txt"
	trace-cmd extract -o "$1.dat" >/dev/null
}

reset() {
	trace-cmd reset -a -d 2>/dev/null || true
	echo 0 >$tracefs/tracing_on
}

# Five frames, each of which sleeps for 20 ms in the middle.
cat >/tmp/frames <<'END'
#!/bin/sh
exec >/sys/kernel/tracing/trace_marker
for i in 1 2 3 4 5; do
	echo "B|$$|frame"
	echo "B|$$|wait for vsync"
	usleep 20000
	echo E
	echo "C|$$|queued|$i"
	echo "E|$$"
done
END
chmod +x /tmp/frames

# Version 7 with zstd, as trace-cmd writes by default.
grep ' tracing_mark_write$' /tmp/all-symbols >/tmp/symbols
trace-cmd record -o frames.dat -e sched:sched_switch -e sched:sched_waking -e sched:sched_wakeup_new \
	-e 'sched:sched_process_*' -e task -e irq -e raw_syscalls /tmp/frames >/dev/null
reset

if [ "$ARCH" = x86_64 ]; then
	trace-cmd record -o instances.dat --file-version 6 --date -e sched:sched_switch \
		-B wakeups -e sched:sched_waking -B again -e sched:sched_switch -e irq /tmp/frames >/dev/null
	reset
fi

# The stacktrace option stays on from here.
trace-cmd start -e kmem:kmalloc -e kmem:kfree -T -b 8000
/opt/lab/pktparse 20 kmem >/dev/null
trace-cmd stop
extract kmem
touch /run/lab/quit
reset

if [ "$ARCH" = x86_64 ]; then
	# The buffers wrap, at different times on the two CPUs.
	trace-cmd start -e sched:sched_switch -e sched:sched_waking -e raw_syscalls -b 16
	/tmp/frames
	/tmp/frames
	trace-cmd stop
	extract overrun
	reset
	echo 1408 >$tracefs/buffer_size_kb

	: >/tmp/symbols
	trace-cmd record -o user-stacks.dat --proc-map -O userstacktrace -e syscalls:sys_enter_pipe2 \
		-e syscalls:sys_enter_close -F /opt/lab/pktparse 8 kmem >/dev/null
	cp /opt/lab/pktparse .
	reset
	echo nouserstacktrace >$tracefs/trace_options

	trace-cmd start -p function -l 'vfs_*' -l 'ksys_*' -l schedule
	/tmp/frames
	trace-cmd stop
	extract function
	reset
fi

# graph_text NAME OPTION...
graph_text() {
	local name="$1" option
	shift
	for option in nofuncgraph-abstime nofuncgraph-proc nofuncgraph-tail nofuncgraph-overrun \
		nolatency-format funcgraph-cpu funcgraph-duration funcgraph-overhead "$@"; do
		echo "$option" >$tracefs/trace_options
	done
	cat $tracefs/trace >"graph-$name.txt"
}

interrupt='*sysvec_apic_timer_interrupt'
[ "$ARCH" = x86_64 ] || interrupt=do_IRQ
trace-cmd start -p function_graph -l 'vfs_*' -l 'ksys_*' -l schedule -l '*nanosleep' -l 'hrtimer_*' \
	-l "$interrupt" -l __do_softirq -e sched:sched_switch -e sched:sched_waking
/tmp/frames
trace-cmd stop
graph_text default
graph_text tail funcgraph-tail funcgraph-overrun nofuncgraph-overhead
graph_text latency funcgraph-abstime funcgraph-proc latency-format
graph_text times funcgraph-abstime
graph_text no-durations funcgraph-abstime funcgraph-proc nofuncgraph-duration
graph_text full funcgraph-abstime funcgraph-proc
extract graph
rm graph.txt
