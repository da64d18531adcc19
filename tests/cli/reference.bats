#!/usr/bin/env bats
# pdb against the recorders' own reports, which were made in the guests.

load common

# Prints "event, binary, function, samples" for each named row of a report, rows of one name summed.
reported_rows() {
	awk -v OFS='\t' -v q="'" '
		/^# Samples:/ { split($0, parts, q); event = parts[2] }
		/^Event: / { event = $2 }
		$1 ~ /%$/ && $2 ~ /^[0-9]+$/ {
			name = $4 ~ /^\[[.k]\]$/ ? $5 : $4
			binary = $3
			sub(/.*\//, "", binary)
			if (name !~ /^(0x|[0-9a-f]+$)|\[\+/)
				sum[event OFS binary OFS name] += $2
		}
		END { for (row in sum) print row, sum[row] }' "$1"
}

# The same from perf script, for tracepoints whose only kernel frame is their call site.
call_site_rows() {
	xzcat "$1" | sed -nE 's/.* (kmem:[a-z]+): call_site=([^+]+)\+.*/\1 \2/p' | sort | uniq -c |
		awk -v OFS='\t' '{ print $2, "[kernel.kallsyms]", $3, $1 }'
}

top_rows() {
	local event
	while IFS= read -r event; do
		# shellcheck disable=SC2016 # jq's variable
		json '.event as $event | .rows[] | select(.self_samples > 0 and .function != "[unknown]")
			| [$event, .dso, .function, .self_samples] | @tsv' top --event "$event"
	done < <(json '.events[] | select(.samples > 0 and (.derived | not)) | .name' info)
}

# Keeps the rows of the binaries that a fixture provides: its sysroot's, and the kernel.
provided_by() {
	find -L "$1/sysroot" -type f -printf '%f\n' | sed 's/\(.*\)\.ko$/[\1]/' >provided
	echo '[kernel.kallsyms]' >>provided
	awk -F '\t' 'NR == FNR { provided[$0]; next } $2 in provided' provided - |
		sed 's/\t[^\t]*@plt/\t@plt/' | sort # simpleperf does not tell PLT stubs apart
}

@test "top has every fixture's counts, function by function" {
	local folder name checked=0
	for folder in "$DATA"/*/*perf-*; do
		name=${folder#"$DATA"/}
		case $name in
		*/perf-killed | */perf-group | */perf-kmem-rotated) continue ;; # tested on their own
		*/perf-dwarf-openwrt) continue ;;                              # stripped in the guest
		i386/perf-dwarf-shapes-O2 | riscv64/*) continue ;;             # perf takes labels for functions
		esac
		echo "$name"
		import_fixture "$name" >/dev/null 2>&1
		case $name in
		mips*/perf-kmem*) call_site_rows "$folder/guest-script.txt.xz" ;;
		*) reported_rows "$folder/guest-report.txt" ;;
		esac | provided_by "$folder" >wanted
		top_rows | provided_by "$folder" | diff wanted -
		checked=$((checked + $(wc -l <wanted)))
	done
	((checked > 500))
}

@test "every fixture has the sample count and weight that its recorder reports" {
	local folder
	for folder in "$DATA"/*/*perf-{fp,dwarf,pipe,zstd,threads,lost,kgsl,kmem}; do
		echo "$folder"
		pdb import "$folder"/perf.data* >/dev/null 2>&1
		equal "$(json '[.events[] | select(.samples > 0) | .weight] | join(" ")' info)" \
			"$(sed -n 's/^.*Event count[^:]*: //p' "$folder/guest-report.txt" | xargs)"
		equal "$(json .samples info)" "$(awk '$1 ~ /%$/ { n += $2 } END { print n }' "$folder/guest-report.txt")"
	done
}

@test "a group's members are derived events, weighted by their counters" {
	local report=$DATA/x86_64/perf-group/guest-report.txt
	import_fixture x86_64/perf-group
	equal "$(json '[.events[] | .name, .derived]' info)" '["cpu-clock",false,"task-clock",true,"page-faults",true]'
	equal "$(json '[.events[].weight] | add' info)" "$(sed -n 's/^# Event count[^:]*: //p' "$report")"
	equal "$(pdb top --event page-faults | awk '$5 == "crc32_frame" { print $1 }')" \
		"$(awk '$NF == "crc32_frame" { print $3 }' "$report")"
}

@test "frame-pointer stacks are those of perf script" {
	xzcat "$DATA/arm64/perf-fp/guest-script.txt.xz" | awk '
		/^[^\t]/ { stack = "" }
		/\(\/opt\/lab\/pktparse\)$/ { sub(/\+.*/, "", $2); stack = ";" $2 stack }
		/^$/ && stack { print stack; stack = "" }' | sort | uniq -c >wanted
	import_fixture arm64/perf-fp
	pdb sql --format csv "SELECT (SELECT group_concat(';' || function, '') FROM (SELECT function
		FROM frames f WHERE f.stack = s.stack AND dso = 'pktparse' AND NOT inlined ORDER BY depth DESC))
		FROM samples s" | tail -n +2 | tr -d '"' | grep . | sort | uniq -c | diff wanted -
	[ "$(wc -l <wanted)" -gt 10 ]
}

@test "names and maps follow threads, fork and exec" {
	local name pid tid thread function
	for name in perf-fork perf-threads; do
		import_fixture "x86_64/$name"
		while IFS=$'\t' read -r pid tid thread function; do
			equal "$(json '[.rows[] | [.pid, .tid, .thread]]' top --by thread --focus "^$function\$")" \
				"[[$pid,$tid,\"$thread\"]]"
		done < <(tail -n +2 "$DATA/x86_64/$name/truth.tsv")
		equal "$(json '[.rows[] | .process]' top --by process --focus '^crc32_frame$')" '["pktparse"]'
	done
}

@test "off-CPU time is what the workload measured, to 2%" {
	local name function seconds
	for name in perf-offcpu perf-offcpu-task; do
		import_fixture "x86_64/$name"
		equal "$(json '.events[-1] | [.name, .derived, .unit]' info)" '["off-cpu",true,"ns"]'
		while read -r function _ _ seconds _; do
			equal "$(json "(.weight / 1e9 / $seconds - 1 | fabs) < 0.02" top -e off-cpu --focus "$function")" true
		done < <(grep ^wait_for "$DATA/x86_64/$name/truth.tsv")
	done
}

@test "trace has perf script's events, order and fields" {
	import_fixture arm64/perf-kgsl
	xzcat "$DATA/arm64/perf-kgsl/guest-script.txt.xz" |
		sed -nE 's/.* ([0-9]+) \[0*([0-9]+)\].* (kgsl:\w+): gpuaddr=(\S+) size=([0-9]+).* usage=(\S+) id=([0-9]+).*/\1 \2 \3 \4 \5 \6 \7/p' >wanted
	json '.rows[] | [.tid, .cpu, .event, (.fields | .gpuaddr, .size, .usage, .id)] | join(" ")' trace | diff wanted -
	equal "$(wc -l <wanted)" 1793
}

@test "a big-endian tracepoint's call site gets perf script's name" {
	import_fixture mips/perf-kmem
	xzcat "$DATA/mips/perf-kmem/guest-script.txt.xz" | grep -o 'call_site=.* ptr=0x[0-9a-f]*' >wanted
	pdb trace | grep -o 'call_site=.* ptr=0x[1-9a-f][0-9a-f]*' | diff wanted -
	[ -s wanted ]
}
