# shellcheck shell=dash source-path=SCRIPTDIR
# System calls in each ABI, and the kernel's other operations, as perf and ftrace see the same run.
# shellcheck source=common.sh
. /guest/common.sh

mkdir /out/traces
cd /out/traces || exit

# both NAME EVENTS PERF-OPTION COMMAND...: NAME.data, its text, ftrace's, and the workload's counts.
both() {
	local name="$1" events="$2" option="$3"
	shift 3
	echo "$events" | tr , '\n' >$tracefs/set_event
	: >$tracefs/trace
	# shellcheck disable=SC2016
	perf record -q -N -B "$option" -e "$events" -o "$name.data" sh -c '
		tracefs=/sys/kernel/tracing
		[ "$0" = -a ] || echo $$ >$tracefs/set_event_pid
		echo 1 >$tracefs/tracing_on
		exec "$@"' "$option" "$@" >"$name.tsv"
	echo 0 >$tracefs/tracing_on
	cat $tracefs/trace >"$name-ftrace.txt"
	perf script -i "$name.data" >"$name-script.txt"
	: >$tracefs/set_event_pid
}

echo 0 >$tracefs/tracing_on
both calls raw_syscalls:sys_enter,raw_syscalls:sys_exit --sample-cpu /opt/lab/operations
if [ -e /opt/lab/operations32 ]; then
	both calls32 raw_syscalls:sys_enter,raw_syscalls:sys_exit --sample-cpu /opt/lab/operations32
fi
[ "$ARCH" = x86_64 ] || exit 0

for driver in /drivers/*.ko /drivers/*.ko /opt/lab/binder_linux.ko; do
	insmod "$driver" 2>/dev/null || true
done
cat >>$tracefs/kprobe_events <<'END'
p:lab/sleep_begins hrtimer_nanosleep
r:lab/sleep_ends hrtimer_nanosleep
p:lab/lone_probe ksys_write
END
cat >/tmp/work <<'END'
#!/bin/sh
/opt/lab/operations binder
dd if=/dev/vda of=/dev/null bs=4096 count=9 iflag=direct 2>/dev/null
dd if=/dev/zero of=/dev/vda bs=4096 count=6 oflag=direct conv=fsync 2>/dev/null
printf 'block read\t9\t\nblock write\t6\t\nsleep_begins\t12\t\n'
echo 0 >/sys/kernel/tracing/tracing_on
END
chmod +x /tmp/work
both kernel "$(echo irq:irq_handler_entry irq:irq_handler_exit irq:softirq_entry irq:softirq_exit \
	workqueue:workqueue_execute_start workqueue:workqueue_execute_end block:block_rq_issue \
	block:block_rq_complete binder:binder_transaction binder:binder_transaction_received \
	lab:sleep_begins lab:sleep_ends lab:lone_probe | tr ' ' ,)" -a /tmp/work

# The functions that the workqueues ran and each module's first, each with the symbol that ends it.
{ echo _text _stext && sed -n 's/.*: function //p' kernel-*.txt; } | tr ' ' '\n' >/tmp/words
sort /proc/kallsyms | awk 'FILENAME != "-" { wanted[$1] = 1; next }
	$3 in wanted || !seen[$4]++ { print; last = $1; next }
	last != "" && $1 != last { print; last = "" }' /tmp/words - >kernel-kallsyms
