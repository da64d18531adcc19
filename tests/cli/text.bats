#!/usr/bin/env bats
# Text input, as tools write it and as users save it.

load common
load text

# self_samples DB: each named function's own samples.
self_samples() {
	json '[.rows[] | select(.self_samples > 0 and .function != "[unknown]" and (.dso | test("^lib|^ld") | not))]
		| group_by(.function)[] | "\(.[0].function) \(map(.self_samples) | add)"' top "$1" --limit 0
}

events() {
	json '[.events[] | select(.samples > 0) | "\(.name) \(.samples)"] | sort[]' info "$1"
}

clean_texts() {
	printf '%s\n' 'main;größe 😀;read_[k] 3' 'main;parse 12' >clean.folded
	xzcat "$DATA/arm64/perf-fp/guest-script.txt.xz" | awk -v RS= -v ORS='\n\n' 'NR <= 40' >clean.script
	printf '%s\n' ' app-7 [000] .... 1.000001: kmalloc: ptr=00000000deadbeef' \
		' app-7 [000] .... 1.000002: <stack trace>' ' => kmalloc' ' => open' >clean.ftrace
}

# unchanged_by COMMAND...: each text format gives the same stacks after this filter.
unchanged_by() {
	local file wanted
	clean_texts
	for file in clean.*; do
		wanted=$(stacks "$file")
		[[ -n $wanted ]]
		"$@" <"$file" >saved
		equal "$(stacks saved)" "$wanted"
	done
}

@test "folded text comes out as it went in" {
	printf '%s\n' '#1;[unknown];_Z1fv 2' 'a b;c::d(int, char) const;e_[i] 0.25' \
		'java;run_[j];sys_read_[k] 9007199254740991' 'x_[k]_[j];_[k] 1' >in.folded
	equal "$(stacks in.folded)" "$(LC_ALL=C sort in.folded)"
}

@test "folded text may have tabs, comments, blank lines and repeats" {
	printf '# interval: 100\n\na;b\t2\n  a;b   1.5  \n\na;c 1e+03\n' >in.folded
	equal "$(stacks in.folded)" $'a;b 3.5\na;c 1000'
	equal "$(json '.events[] | [.name, .samples, .weight]' info stacks.db)" '["samples",1003.5,1003.5]'
	lacks "$(<stacks.log)" skipped
}

@test "a count that is no plain number is refused, not misread or dropped" {
	for count in 1,500 -4 0x10 12% '5 # hot' ''; do
		printf '%s\n' 'a;b 1' "a;c $count" 'a;d 2' >in.folded
		refused in.folded 'line 2: "a;c' 'plain number'
	done
}

@test "a frame may end in a semicolon, and be alone on its line" {
	write in.folded '<main> - job.rb:30;parse - job.rb:8; 70' ';<main> - job.rb:30;;store - job.rb:15; 30'
	equal "$(self in.folded)" 'parse - job.rb:8 70, store - job.rb:15 30'
	write in.folded '<module> (job.py:4) 70' 'block in run - job.rb:3 20' 'GC Thread 10'
	equal "$(self in.folded)" '<module> (job.py:4) 70, block in run - job.rb:3 20, GC Thread 10'
}

@test "a Java method is one function in each of its tiers" {
	write in.folded 'Srv.main_[0];Codec.hash_[j] 30' 'Srv.main_[0];Codec.hash_[1] 25' \
		'Srv.main_[0];Codec.hash_[0] 10' 'Srv.main_[j];Codec.hash_[i] 5' 'Srv.main_[0];Net.send_[j] 30'
	equal "$(self in.folded --inline)" 'Codec.hash 70, Net.send 30'
}

@test "the marks on an allocated class mean neither inlined nor kernel" {
	write in.folded 'Srv.read;byte[]_[i] 500' 'Srv.read;byte[]_[k] 200' 'Srv.log;Order_[i] 300'
	equal "$(stacks in.folded)" $'Srv.log;Order 300\nSrv.read;byte[] 700'
	write in.folded 'main.main;strings.Index_[i] 5' 'main.main;read_[k] 2'
	equal "$(self in.folded)" 'main.main 5, read 2'
}

@test "a kernel is known by its addresses, whatever its file is called" {
	write in.txt 'srv 7 1.000000: cycles:' $'\tffffffff81201000 copy_page (/opt/kernel.debug)' \
		$'\t401200 main (/opt/vmlinux-to-elf)' '' 'srv 7 2.000000: cycles:' $'\tffffffffff600000 time ([vsyscall])'
	equal "$(stacks in.txt)" $'srv;main;copy_page_[k] 1\nsrv;time 1'
}

@test "--input-format reads what would not be recognised, and no other format" {
	write in.txt 'wait for disk 70' 'wait for lock 30'
	refused in.txt 'line 1' --input-format
	equal "$(self in.txt --input-format folded)" 'wait for disk 70, wait for lock 30'
	pdb import in.txt --input-format folded
	equal "$(self perf.db)" 'wait for disk 70, wait for lock 30'
	for format in perf pprof perf-script ftrace bpftrace bcc simpleperf-text simpleperf-proto; do
		run -1 pdb top in.txt --input-format "$format"
		contains "$output" "$format"
	done
	run -1 pdb top "$DATA/text/fp-default.txt.xz" --input-format folded
	contains "$output" 'not folded'
	run -2 pdb top in.txt --input-format csv
}

@test "a line longer than the probe is read" {
	{ seq -s ';' -f 'function%g' 20000 | tr '\n' ' ' && echo 5; } >in.folded
	equal "$(stacks in.folded)" "$(<in.folded)"
}

@test "CRLF, CR CR LF and CR endings change nothing" {
	unchanged_by sed 's/$/\r/'
	unchanged_by sed 's/$/\r\r/'
	unchanged_by tr '\n' '\r'
}

with_mark() { printf '\xef\xbb\xbf' && cat; }
without_last_newline() { printf %s "$(cat)"; }
as_powershell_saves() { with_mark | sed 's/$/\r/' | iconv -f UTF-8 -t UTF-16LE; }

@test "a byte order mark or a missing last newline changes nothing" {
	unchanged_by with_mark
	unchanged_by without_last_newline
}

@test "UTF-16 changes nothing" {
	unchanged_by as_powershell_saves
	unchanged_by iconv -f UTF-8 -t UTF-16BE
}

@test "UTF-16 with half a character is refused, and with half a last one is cut off" {
	{ echo 'a;b 1' | iconv -t UTF-16LE && printf '\x00\xdca\x00'; } >in.txt
	refused in.txt 'half a character at byte 12'
	{ echo 'a;b 1' | iconv -t UTF-16LE && printf a; } >in.txt
	equal "$(stacks in.txt)" 'a;b 1'
	contains "$(<stacks.log)" 'cut off'
}

@test "compression changes nothing" {
	unchanged_by gzip
	unchanged_by xz
	unchanged_by zstd
}

with_chatter() {
	echo 'me@box:~$ perf record -g -- sleep 10'
	sed '1a Failed to open /lib/a.so, continuing without symbols 2'
	printf '%s\n' 'PS C:\work> adb shell sleep 3' 'coral:/ $ exit 0'
}

@test "prompts and warnings are skipped and counted" {
	unchanged_by with_chatter
	contains "$(<stacks.log)" "4 lines were skipped; the first is line 1"
}

@test "invalid UTF-8 is replaced" {
	printf 'main;caf\xe9 3\n' >in.folded
	pdb import in.folded
	equal "$(json '.rows[0] | [.function, .self_samples]' top)" '["caf�",3]'
}

@test "a cut-off compressed text keeps its whole lines" {
	seq -f 'main;f%g 1000' 50000 | gzip | head -c 50000 >cut.gz
	stacks cut.gz >out
	equal "$(cut -d' ' -f2 out | sort -u)" 1000
	contains "$(<stacks.log)" "cut off"
}

@test "perf script text gives the counts of its binary capture" {
	for fixture in arm64/perf-fp arm/perf-fp; do
		import_fixture "$fixture" -o binary.db
		pdb import "$DATA/$fixture/guest-script.txt.xz" -o text.db
		equal "$(events text.db)" "$(events binary.db)"
		equal "$(self_samples text.db)" "$(self_samples binary.db)"
	done
}

@test "report-sample text gives the counts of its binary capture" {
	import_fixture arm64/simpleperf-kgsl -o binary.db
	pdb import "$DATA/arm64/simpleperf-kgsl/guest-report-sample.txt.xz" -o text.db
	equal "$(events text.db)" "$(events binary.db)"
}

@test "a header without samples imports, with its facts" {
	printf '%s\n' '# ========' '# arch : aarch64' '# cmdline : perf record -a' '# ========' >in.txt
	pdb import in.txt
	equal "$(json .arch info)" aarch64
}

@test "reports are named, with what to give instead" {
	refused "$DATA/arm64/perf-fp/guest-report.txt" "\`perf report\` table" perf.data
	refused "$DATA/arm64/simpleperf-dwarf/guest-report.txt" "\`simpleperf report\` table" perf.data
	printf '%s\n' 'a;b 1 2' 'a;c 3 0' >diff.folded
	refused diff.folded "differential folded" "pdb diff"
}

@test "other files are named, with what to give instead" {
	: >empty
	refused empty "is empty"
	refused "$(command -v pdb)" "ELF binary" --symfs
	echo 'a;b 1' | pdb import - -o made.db
	refused made.db database
	tar cf archive empty
	refused archive "tar archive"
	printf 'PK\3\4rest' >archive
	refused archive "zip archive"
	echo '<svg width="1" xmlns="http://www.w3.org/2000/svg">' >picture
	refused picture SVG
	echo '<!DOCTYPE html>' >page
	refused page HTML
	printf '%s\n' 'Dear all,' 'we meet in room 12' 'at noon.' >letter
	refused letter "not a capture"
}

@test "a binary capture that PowerShell saved is named" {
	printf 'PERFILE2h\0\0\0' | as_powershell_saves >perf.data
	refused perf.data UTF-16 "adb pull"
}

@test "Go's profiles give the self and total that pprof gives" {
	for name in cpu heap; do
		pdb import "$DATA/text/made/$name.pprof"
		equal "$(json '.rows[] | "\(.function) \(.self_weight) \(.total_weight)"' top --inline --limit 0 | sort)" \
			"$(awk 'NR > 1 { printf "%s %d %d\n", $6, $1, $4 }' "$DATA/text/made/$name.top.txt" | sort)"
	done
}

@test "a heap profile counts objects, and weighs their bytes" {
	run -0 pdb top "$DATA/text/made/heap.pprof"
	contains "$output" '403.0 KiB  main.keep'
	equal "$(json .samples top "$DATA/text/made/heap.pprof")" \
		"$(json .weight top "$DATA/text/made/heap.pprof" --event inuse_objects)"
}

@test "every layout of perf script gives the counts of the binary capture" {
	import_fixture x86_64/perf-fp -o binary.db
	for text in "$DATA"/text/fp-*.txt.xz; do
		pdb import "$text" -o text.db 2>log
		lacks "$(<log)" skipped
		equal "$(events text.db)" "$(events binary.db)"
		equal "$(self_samples text.db)" "$(self_samples binary.db)"
	done
}

# allocations DB VIEW: each pointer and size, in order.
allocations() {
	pdb sql "select ptr, bytes_req, bytes_alloc from $2" "$1" --format csv --limit 0
}

@test "tracepoint fields from text are those of the binary capture" {
	import_fixture x86_64/perf-kmem -o binary.db
	wanted=$(allocations binary.db kmalloc)
	(($(wc -l <<<"$wanted") > 100))
	for layout in default header no-stacks few-fields all-fields srcline; do
		pdb import "$DATA/text/kmem-$layout.txt.xz" -o text.db
		equal "$(allocations text.db kmalloc)" "$wanted"
	done
}

@test "ftrace and trace-cmd text gives a sample for each entry" {
	for text in "$DATA"/text/kmem-{ftrace,trace-cmd}*.txt.xz; do
		pdb import "$text" -o text.db 2>log
		lacks "$(<log)" skipped
		equal "$(events text.db)" "$(xzcat "$text" | grep -oP '\d: \K\w+(?=:)' |
			grep -v _stack | LC_ALL=C sort | uniq -c | awk '{ print $2, $1 }')"
	done
}

@test "ftrace and trace-cmd stacks reach their events" {
	for text in "$DATA"/text/kmem-{ftrace,trace-cmd}-stacks.txt.xz; do
		pdb import "$text"
		equal "$(json '.rows[] | select(.function == "trace_event_raw_event_kmalloc") | .total_samples' \
			top --event kmalloc --limit 0)" "$(xzcat "$text" | grep -c '=> trace_event_raw_event_kmalloc')"
	done
}

@test "inline frames and source lines come from the text" {
	printf '%s\n' 'app 7 1.000000: cycles:' $'\t1185 inner+0xc' '  a.h:7 (inlined)' \
		$'\t1185 outer+0xc (/bin/app)' '  a.c:8' >in.txt
	equal "$(stacks in.txt)" 'app;outer;inner_[i] 1'
	equal "$(json '.rows[] | [.function, .dso]' top stacks.db)" '["outer","app"]'
}

@test "samples whose chain perf script left empty are counted, with the remedy" {
	text=$DATA/mips/perf-fp/guest-script.txt.xz
	empty=$(xzcat "$text" | awk -v RS= '!/\n/' | wc -l)
	run -0 pdb import "$text"
	contains "$output" "no frame for $empty of the samples"
	contains "$output" "perf script -G"
}
