#!/usr/bin/env bats
# The logs of sar, sadf, mpstat, pidstat and vmstat.

load common
load counter_logs

# day TITLE_DATE AVERAGE TIME...: two activities, each with a heading and three rows.
day() {
	printf 'Linux 6.1.0 (router) \t%s \t_mips_\t(2 CPU)\n\n' "$1"
	printf '%s  CPU  %%user  %%idle\n' "$3"
	printf '%s  all  %s  %s\n' "$4" 1.50 98.50 "$5" 2.50 97.50
	printf '\n%s  CPU  %%user  %%idle\n' "$5"
	printf '%s  all  %s  %s\n' "$6" 3.50 96.50 "$2" 2.50 97.50
	printf '\n%s  kbmemfree  %%memused\n' "$3"
	printf '%s  %s  %s\n' "$4" 300 1.00 "$5" 200 2.00 "$6" 100 3.00 "$2" 200 2.00
}

@test "every clock and language gives the same points, across midnight" {
	day 12/31/26 Average: 23:59:40 23:59:50 00:00:00 00:00:10 >c.log
	day 12/31/2026 Average: '11:59:40 PM' '11:59:50 PM' '12:00:00 AM' '12:00:10 AM' >english.log
	day 31/12/26 Average: '11:59:40 PM IST' '11:59:50 PM IST' '12:00:00 AM IST' '12:00:10 AM IST' >indian.log
	day 31.12.2026 Durchschn.: 23:59:40 23:59:50 00:00:00 00:00:10 | sed '1!y/./,/' >german.log
	day 31/12/2026 'Moyenne :' 23.59.40 23.59.50 00.00.00 00.00.10 >dotted.log
	day 2026年12月31日 平均値: 23時59分40秒 23時59分50秒 00時00分00秒 00時00分10秒 >japanese.log
	local log midnight
	midnight=$(date -ud 2027-01-01 +%s)
	for log in *.log; do
		equal "$(points "$log" "seconds - $midnight, value, unit, interval / 1e9" "name IN ('%user', 'kbmemfree')")" \
			'-10|1.5|%|10 0|2.5|%|10 10|3.5|%|10 -10|300|kB| 0|200|kB| 10|100|kB|'
	done
}

@test "days that were joined follow each other, unless their dates are ambiguous" {
	local date
	for date in 06/01/20 06/02/20; do day $date Average: 10:00:00 10:00:10 10:00:20 10:00:30; done >days.log
	equal "$(points days.log after "name = '%user'")" '0 10 20 86400 86410 86420'
	sed -i 's|06/02/20|06/04/20|' days.log
	misfit days.log 'line 16' 'ambiguous date'
}

@test "the end of summer time is no new day, and another step back is refused" {
	day 10/25/26 Average: 02:40:00 02:50:00 02:00:00 02:10:00 >autumn.log
	equal "$(points autumn.log after "name = 'kbmemfree'")" '0 600 1200'
	day 10/25/26 Average: 12:40:00 12:50:00 09:00:00 09:10:00 >back.log
	misfit back.log 'line 5' earlier
}

@test "a row that does not fit is named, and one that was cut off is left out" {
	day 12/31/26 Average: 10:00:00 10:00:10 10:00:20 10:00:30 >whole.log
	sed '5s/97.50//' whole.log >short.log
	misfit short.log 'line 5' columns
	head -n 5 whole.log | head -c -5 >cut.log
	equal "$(points cut.log value "name = '%idle'")" 98.5
	contains "$(pdb info log.db)" 'cut off'
}

@test "pidstat's processes and threads are instances" {
	cat >pidstat.log <<-'END'
		Linux 6.1.0 (host) 	12/31/2026 	_x86_64_	(2 CPU)

		# Time        UID      TGID       TID    %CPU   CPU   kB_rd/s     RSS  Command
		11:46:33 AM     0      1943         -    7.00     1     -1.00    3416  Web Content
		11:46:33 AM     0         -      1944    5.00     0     -1.00    3416  |__Timer
	END
	equal "$(points pidstat.log 'name, scope, instance, instance_name, value')" \
		'%CPU|process|1943|Web Content|7 %CPU|thread|1944|Timer|5 RSS|process|1943|Web Content|3416 RSS|thread|1944|Timer|3416'
}

@test "vmstat's first rates, which are since boot, are left out" {
	cat >vmstat.log <<-'END'
		procs -----------memory---------- ------cpu----- -----timestamp-----
		 r  b   swpd   free   buff  cache us sy id wa st                 UTC
		 1  0      0    900     41    131 16  5 79  0  0 2026-12-31 11:46:34
		 2  0      0    800     41    131 74 25  0  0  1 2026-12-31 11:46:35
		procs -----------memory---------- ------cpu----- -----timestamp-----
		 r  b   swpd   free   buff  cache us sy id wa st                 UTC
		 2  0      0    700     41    131 70 29  0  0  1 2026-12-31 11:46:36
	END
	equal "$(points vmstat.log 'name, after, value' "name IN ('free', 'us')")" \
		'free|0|900 free|1|800 free|2|700 us|1|74 us|2|70'
	sed -E 's/ +(UTC|2026.*)$//' vmstat.log >untimed.log
	equal "$(points untimed.log 'time, value' "name = 'us'")" '|74 |70'
}

@test "sysstat's own logs give the sums of their columns" {
	local logs=$ROOT/../shared/logs
	[[ -d $logs ]] || skip "the public logs are not here"
	column_sum() { awk -F "${4:- }" "/^[0-9S]/ && !/^Sum/ && $2 { n++; sum += \$$3 } END { print n \"|\" sum }" CONVFMT=%.10g "$logs/$1"; }
	sum_of() { points "$logs/$1" 'count(*), round(sum(value), 2)' "$2"; }
	equal "$(sum_of sar-u.txt "name = '%idle' AND instance IS NULL")" "$(column_sum sar-u.txt '/ all /' 8)"
	# shellcheck disable=SC2016 # awk's field
	equal "$(sum_of sar-m-freq.txt "instance = '1'")" "$(column_sum sar-m-freq.txt '$2 == 1' 3)"
	equal "$(sum_of sadf-d-qu.txt "name = '%user'")" "$(column_sum sadf-d-qu.txt 'NF == 10' 5 ';')"
	equal "$(sum_of sar-A.txt "name = 'MBfsused' AND instance = '/dev/sda9'")" "$(column_sum sar-A.txt '/sda9$/' 3)"
	equal "$(sum_of pidstat-A.txt "name = 'RSS' AND instance_name = 'firefox'")" '1|335804'
	equal "$(sum_of mpstat-A.txt "name = 'intr/s' AND instance IS NULL")" "$(column_sum mpstat-A.txt 'NF == 3 && / all /' 3)"
	equal "$(points "$logs/sar-human.txt" 'DISTINCT value, unit' "name = 'kbswpfree'")" "$((16 << 20))|kB"
}
