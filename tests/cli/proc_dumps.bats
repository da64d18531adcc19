#!/usr/bin/env bats
# Loops over files of /proc, and tables of times and values.

load common
load counter_logs

# rounds COMMAND...: three rounds ten minutes apart. The command prints the time, given in seconds.
rounds() {
	local round
	for round in 0 1 2; do
		"$@" $((1798761000 + 600 * round))
		printf 'MemTotal:  60000 kB\nSUnreclaim:  %d kB\nHugePages_Free:  0\n' $((100 + round))
	done
}

@test "every way to print the time gives the same points" {
	local format
	dated() { LC_ALL=C date -ud "@$2" "+$1"; }
	for format in '%a %b %e %T UTC %Y' '%a %d %b %Y %r CET' %s %s.%N '%F %T' %FT%T%:z \
		'%a, %d %b %Y %T %z' %T '%D %T' '=== %d.%m.%Y %H:%M ==='; do
		rounds dated "$format" >memory.log
		equal "$(points memory.log 'after, value, unit' "name = 'SUnreclaim'")" '0|100|kB 600|101|kB 1200|102|kB'
	done
	rounds dated %s | tac >trailing.log
	sed -i 's/^1798761000/1798763400/; t; s/^1798762200/1798761000/; t; s/^1798761600/1798762200/' trailing.log
	equal "$(points trailing.log 'after, value' "name = 'SUnreclaim'")" '0|102 1200|101 2400|100'
}

@test "an uptime that goes back is a restart" {
	printf '%s 1.00\nSlab: %d kB\n' 1000.50 1 1600.50 2 30.00 3 >memory.log
	equal "$(points memory.log 'seconds, value')" '1000.5|1 1600.5|2 1630.5|3'
}

@test "this machine's own files give the values that they hold" {
	local round
	for round in 1 2; do
		cat /proc/uptime /proc/meminfo /proc/vmstat "/proc/$$/status"
		sleep 0.02
	done >all.log
	column() { awk -v name="$1" '$1 == name { print $2 }' all.log | paste -sd ' '; }
	equal "$(points all.log value "name = 'Active(file)'")" "$(column 'Active(file):')"
	equal "$(points all.log value "name = 'pgfault' AND kind = 'cumulative'")" "$(column pgfault)"
	equal "$(points all.log value "name = 'VmRSS' AND instance = '$$'")" "$(column VmRSS:)"
}

@test "slabinfo gives each cache's objects in use" {
	printf '%d.00 1.00\nslabinfo - version: 2.1\n# name <active_objs> <num_objs>\nkmalloc-4k %d 128 4096 8 8 : tunables 0 0 0 : slabdata 16 16 0\n' \
		10 120 20 121 >slab.log
	equal "$(points slab.log 'name, value, unit')" 'kmalloc-4k|120|objects kmalloc-4k|121|objects'
}

@test "a line that does not fit, or a round with no time, is named" {
	rounds echo | sed '7s/101/1O1/' >bad.log
	misfit bad.log 'line 7'
	rounds echo | sed 5d >untimed.log
	misfit untimed.log 'line 5' 'second time'
}

@test "a table gives the same however it is saved" {
	printf '%s\n' 'time,free (kB),load' '2026-12-31 10:00:00,1200.5,1' '2026-12-31 10:10:00,1100,' \
		'2026-12-31 10:20:00,1000,3' >plain.csv
	sed 'y/,./;,/; s/1200/1.200/' plain.csv >german.csv
	sed 's/,/\t/g; s/2026-12-31 10\(:.*\)\(:00\)/12\/31\/2026 10\1\2 AM/' plain.csv >american.csv
	sed 's/,$/,-/; s/,/  /g' plain.csv >blanks.csv
	sed 's/[^,]*/"&"/g; s/1200/1,200/' plain.csv >quoted.csv
	sed 's/ 10:/,10:/; s/^time/date,time/' plain.csv >split.csv
	{ printf 'Memory of ap-17,,\n,,\n' && sed 's/$/\r/' plain.csv && echo ,,; } >titled.csv
	{ head -n 1 plain.csv && tail -n +2 plain.csv | tac; } >reversed.csv
	printf '%s\n' 'minutes;free [kB];load' '0;1200.5;1' '10;1100;NA' '20;1000;3' >minutes.csv
	printf '%s\n' 'ts free load' '1798761000000 1200.5kB 1' '1798761600000 1100kB -' '1798762200000 1000kB 3' >epoch.csv
	# shellcheck disable=SC2016 # sed's last line
	sed '1s/$/,host,note/; 1!s/$/,ap-17,/; 3s/$/rebooted/; $aTotal,3300.5,4' plain.csv >remarks.csv
	local table
	for table in *.csv; do
		echo "$table"
		equal "$(points "$table" 'name, after, value, unit')" \
			'free|0|1200.5|kB free|600|1100|kB free|1200|1000|kB load|0|1| load|1200|3|'
	done
}

@test "a table's text columns name instances, and it needs no heading" {
	printf '%s\n' time,port,drops 0,eth0,1 0,eth1,2 5,eth0,3 >long.csv
	equal "$(points long.csv)" 'drops|eth0|1 drops|eth0|3 drops|eth1|2'
	printf '%s\n' '1798761000 5' '1798761010 6' >bare.txt
	equal "$(points bare.txt 'name, after, value')" 'value|0|5 value|10|6'
}

@test "a table that could mean two things is refused with the cause" {
	printf '%s\n' 'time;rss' '0;1.234' '10;1.250' >mark.csv
	misfit mark.csv 'line 2' 'decimal mark'
	printf '%s\n' date,rss 01/02/2026,5 01/03/2026,6 >dates.csv
	misfit dates.csv 'line 3' 'ambiguous date'
	printf '%s\n' time,rss 0,5 10,6 20,many >text.csv
	misfit text.csv 'line 4'
	printf '%s\n' time,rss 0,'#DIV/0!' 10,6 20,7 >first.csv
	misfit first.csv 'line 2'
	printf '%s\n' time,rss 46387.41666,5 46387.42361,6 >serial.csv
	misfit serial.csv 'line 2' spreadsheet
	printf '%s\n' size,count 16,5 32,6 >sizes.csv
	misfit sizes.csv 'not a capture'
}
