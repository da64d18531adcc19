#!/usr/bin/env bats

load common
load diff

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	for arch in mipsel x86_64; do
		import_fixture "$arch/perf-fp" -o "$arch-1.db"
		import_fixture "$arch/perf-fp-v2" -o "$arch-2.db"
	done 2>/dev/null
}

# pair ARCH: before.db and after.db, from pktparse and its second version.
pair() {
	cp "$BATS_FILE_TMPDIR/$1-1.db" before.db
	cp "$BATS_FILE_TMPDIR/$1-2.db" after.db
}

@test "the two changed functions are found, across a renamed executable, and no others" {
	for arch in mipsel x86_64; do
		pair $arch
		equal "$(findings before.db after.db)" "crc32_frame faster, acl_match slower"
	done
	run -0 pdb diff before.db after.db
	contains "$output" "pktparse-v2 is taken to be pktparse"
	contains "$output" "noise floor of 5%"
}

@test "before and after are the recorder's own counts, times the period" {
	pair mipsel
	for name in crc32_frame acl_match ip_checksum json_scan_string; do
		wanted=$(awk -v name=$name '$NF == name { printf "%d ", $2 * 2004008 }' \
			"$DATA"/mipsel/perf-fp{,-v2}/guest-report.txt)
		equal "$(row $name '"\(.before) \(.after) "' before.db after.db)" "$wanted"
	done
}

@test "each interval holds the change that the workload timed" {
	pair x86_64
	for name in crc32_frame acl_match ip_checksum; do
		truth=$(awk -v name=$name '$2 == name { t[++n] = $3 } END { print 100 * (t[2] / t[1] - 1) }' \
			"$DATA"/x86_64/perf-fp{,-v2}/truth.tsv)
		equal "$(row $name ".change_low < $truth and $truth < .change_high" before.db after.db)" true
	done
}

@test "totals have their own verdicts" {
	pair x86_64
	equal "$(row filter_flows '[.verdict, .total_verdict]' before.db after.db)" '["unsure","slower"]'
	equal "$(row app_layer .total_verdict before.db after.db)" unsure
	equal "$(json '[.rows[:3][].function] | sort' diff before.db after.db --sort total)" \
		'["crc32_frame","link_layer","verify_frames"]'
	contains "$(pdb diff before.db after.db)" "with callees"
}

@test "a capture works on either side, and from standard input" {
	pair mipsel
	folder=$DATA/mipsel/perf-fp
	equal "$(findings "$folder"/perf.data* "$folder-v2"/perf.data* --symfs "$folder/sysroot")" \
		"crc32_frame faster, acl_match slower"
	cat "$folder"/perf.data* >capture
	equal "$(findings - after.db --symfs "$folder/sysroot" <capture 2>/dev/null)" \
		"crc32_frame faster, acl_match slower"
	run -2 pdb diff - -
	run -2 pdb diff before.db
}

@test "a profile is the same as itself" {
	pair x86_64
	equal "$(json '[.rows[].verdict] | unique' diff before.db before.db --fail-above 0)" '["same"]'
}

@test "--fail-above exits 3 on a significant regression of that size only" {
	pair mipsel
	run -3 pdb diff before.db after.db --fail-above 10
	contains "$output" "over --fail-above 10%: acl_match"
	run -0 pdb diff before.db after.db --fail-above 400
	# json_scan_string has 13% more samples, by chance.
	run -0 pdb diff before.db after.db --fail-above 1 --ignore acl_match
	run -3 --separate-stderr pdb diff before.db after.db --fail-above 10 --format json -o out.json
	equal "$(jq -r '.rows[1].verdict' out.json)" slower
}

@test "--fail-above sees a regression that is spread too thin for any one function" {
	script before.txt app 1 f{1..400}@/app=10
	script after.txt app 2 f{1..400}@/app=15
	is_empty "$(findings before.txt after.txt)"
	run -3 pdb diff before.txt after.txt --fail-above 20
	contains "$output" "20%: overall"
}

@test "a new caller of old work is no regression" {
	runs before.db 'main;work=90000' 'main;rest=50000'
	runs after.db 'main;wrapper;work=90100' 'main;rest=50000'
	run -0 pdb diff before.db after.db --fail-above 5
	lacks "$(tail -n +2 <<<"$output")" slower
	equal "$(row wrapper '[.presence, .total_after, .total_verdict]' before.db after.db)" '["new",90100,"unsure"]'
}

@test "repeated runs give verdicts from their own variance, and costs per run" {
	runs before.db 'm;a=1000000' 'm;b=500000' 'm;c=400000' 'm;d=300000' 'm;old=90000'
	runs after.db 'm;a=1001000' 'm;b=600000' 'm;c=400000' 'm;d=300000' 'm;young=80000'
	equal "$(findings before.db after.db)" "b slower"
	equal "$(row young .verdict before.db after.db)" moved
	equal "$(row b '[.before, .after, .change]' before.db after.db)" "[500000,600000,20]"
	equal "$(row a .verdict before.db after.db)" same
	equal "$(row b .verdict before.db after.db --min-change 40)" same
	equal "$(json '[.rows[].presence] | .[:3]' diff before.db after.db)" '["both","vanished","new"]'
	run -0 pdb diff before.db after.db
	contains "$output" "sample count is unknown"
	lacks "$output" "noise floor"
	equal "$(json .before.runs diff before.db after.db --run 2)" 1
}

@test "single folded files get no verdicts until the period is given" {
	printf 'm;a 1000\nm;b 1000\n' >before.txt
	printf 'm;a 3000\nm;b 1010\n' >after.txt
	run -0 pdb diff after.txt before.txt --fail-above 5
	run -1 pdb diff before.txt after.txt --fail-above 5
	contains "$output" "sample count is unknown"
	contains "$output" "--fail-above cannot tell"
	equal "$(row a '[.change, .verdict]' before.txt after.txt)" '[200,"unsure"]'
	equal "$(findings before.txt after.txt --period 1)" "a slower"
	is_empty "$(findings before.txt after.txt --period 1000)"
}

@test "a longer recording suggests --normalize, which finds what stands out" {
	runs before.db 'm;a=100000' 'm;b=50000' 'm;c=40000' 'm;d=30000'
	runs after.db 'm;a=200000' 'm;b=100000' 'm;c=80000' 'm;d=90000'
	contains "$(pdb diff before.db after.db)" "by +100%; if the recordings differ in length"
	equal "$(findings before.db after.db --normalize)" "d slower"
}

@test "shares that rise because another fell are not regressions" {
	pair x86_64
	equal "$(row ip_checksum '.after_share > 1.3 * .before_share' before.db after.db)" true
	equal "$(findings before.db after.db --normalize)" "crc32_frame faster, acl_match slower"
	lacks "$(pdb diff before.db after.db)" --normalize
}

@test "names match across suffixes, library versions, JIT maps and process ids" {
	script before.txt app 100 parse.isra.0@/bin/app=300 parse.cold@/bin/app=100 \
		hash@/lib/libz.so.1.2.11=400 run@/tmp/perf-100.map=400 mix@/lib/libold.so=400
	script after.txt app 200 parse.constprop.1@/opt/app=400 \
		hash@/lib/libz.so.1.3=400 run@/tmp/perf-200.map=400 mix@/lib/libnew.so=400
	equal "$(json '[.rows[] | "\(.function) \(.dso) \(.change)"] | sort | join(", ")' diff before.txt after.txt)" \
		"hash libz.so.1.3 0, mix libnew.so 0, parse app 0, run perf-PID.map 0"
	equal "$(json '[.rows[] | [.thread, .change]]' diff before.txt after.txt --by thread)" '[["app",0]]'
}

@test "programs with nothing in common are not taken for one" {
	script before.txt gzip 1 deflate@/bin/gzip=400
	script after.txt xz 2 lzma_code@/bin/xz=500
	equal "$(findings before.txt after.txt --by process)" "xz slower, gzip faster"
}

@test "extreme counts give valid JSON and no false findings" {
	printf '%s\n' 'm;a 0' 'm;b 0.0001' 'm;c 9000000000000000000' >before.txt
	printf '%s\n' 'm;a 0' 'm;b 0.0002' 'm;c 9000000000000000000' >after.txt
	pdb import before.txt before.txt -o before.db 2>/dev/null
	printf 'm;a 0\n' >zero.txt
	for option in --normalize --noise=0 --min-change=0; do
		is_empty "$(findings before.db after.txt $option --flame out.svg)"
		is_empty "$(findings zero.txt after.txt $option --flame out.svg)"
		equal "$(row c .change before.db after.txt $option)" 0
	done
}

@test "functions of one name in two binaries stay apart" {
	script before.txt app 1 main@/app=400 init@/liba.so=400 init@/libb.so=400
	script after.txt app 2 main@/app=400 init@/liba.so=400 init@/libb.so=1200
	equal "$(row init 'select(.verdict == "slower") | .dso' before.txt after.txt)" libb.so
}

@test "every grouping follows the renamed executable, and adds up" {
	pair x86_64
	for by in function dso thread process cpu file line; do
		equal "$(json '[([.rows[].before] | add), ([.rows[].after] | add)]' diff before.db after.db --by $by)" \
			"[$((1391 * 2004008)),$((990 * 2004008))]"
	done
	for by in dso thread process; do
		equal "$(findings before.db after.db --by $by)" "pktparse-v2 faster"
	done
}

@test "lost symbols are a warning, not a finding" {
	pair x86_64
	pdb import "$DATA"/x86_64/perf-fp-v2/perf.data* -o bare.db 2>/dev/null
	for sides in "before.db bare.db" "bare.db after.db"; do
		read -ra sides <<<"$sides"
		is_empty "$(findings "${sides[@]}")"
		run -0 pdb diff "${sides[@]}" --fail-above 5
		contains "$output" "symbol coverage differs"
	done
}

@test "a new function is found beside code that never had names" {
	script before.txt app 1 a@/app=500 b@/app=500 '[unknown]@/app=500'
	script after.txt app 2 a@/app=500 b@/app=500 '[unknown]@/app=500' young@/app=100
	equal "$(findings before.txt after.txt)" "young slower"
}

@test "with one run a side, a little more kernel work may be the machine's" {
	printf '%s\n' 'm;a 50000' 'm;irq_[k] 50' 'm;b 50' 'm;copy_[k] 1000' >before.txt
	printf '%s\n' 'm;a 50000' 'm;irq_[k] 300' 'm;b 300' 'm;copy_[k] 3000' >after.txt
	equal "$(findings before.txt after.txt --period 1)" "copy slower, b slower"
}

@test "a filter may be empty on one side, but not on both" {
	pair x86_64
	run -1 pdb diff before.db after.db --comm pktparse-v2 --fail-above 5
	contains "$output" "before: no sample passes the filters, so there are no verdicts"
	equal "$(findings before.db after.db --comm pktparse,pktparse-v2)" "crc32_frame faster, acl_match slower"
	run -1 pdb diff before.db after.db --focus acl_macth
	contains "$output" "did you mean 'acl_match'"
}

@test "different units are refused" {
	pair x86_64
	pdb export before.db --format folded >before.txt
	run -1 pdb diff before.txt after.db
	contains "$output" "cannot compare different units"
	equal "$(findings before.txt after.db --weight samples --normalize --period 2004008)" \
		"crc32_frame faster, acl_match slower"
}

@test "recordings that were made differently are warned of" {
	pair x86_64
	contains "$(pdb diff before.db "$BATS_FILE_TMPDIR/mipsel-1.db")" "the architectures differ"
	import_fixture x86_64/perf-dwarf -o dwarf.db 2>/dev/null
	contains "$(pdb diff before.db dwarf.db)" "the call-graph modes differ"
	equal "$(json '[.rows[].total_verdict] | unique' diff after.db dwarf.db)" '["unsure"]'
	import_fixture x86_64/perf-lost -o lost.db 2>/dev/null
	contains "$(json '.warnings[] | select(startswith("after"))' diff before.db lost.db)" lost
	script one.txt app 1 a@/app=50
	sed s/cpu-clock/task-clock/ one.txt >other.txt
	contains "$(pdb diff one.txt other.txt)" "the events differ: cpu-clock before, task-clock after"
}

@test "Markdown and CSV keep names as text" {
	runs before.db 'm;a|<b>=1000' 'm;@c=1000'
	runs after.db 'm;a|<b>=3000' 'm;@c=1000'
	run -0 pdb diff before.db after.db --format markdown
	contains "$output" "| Function | Before | After |"
	lacks "$output" "a|<b>"
	run -0 --separate-stderr pdb diff before.db after.db --format csv
	contains "${lines[0]}" "function,dso,before,after,"
	contains "$output" "'@c"
}

@test "the flame graph shows both sides' stacks, with verdicts on their totals" {
	runs before.db 'm;steady=100000' 'm;also=90000' 'm;p;worse=50000' 'm;old=30000'
	runs after.db 'm;steady=100000' 'm;also=90000' 'm;p;worse.isra.0=100000' 'm;young=30000'
	pdb diff before.db after.db --flame diff.svg >/dev/null
	pdb diff before.db after.db --flame - | cmp - diff.svg
	xmllint --noout diff.svg
	tooltip() { xmllint --xpath "string(//*[local-name()='title'][starts-with(., '$1')])" diff.svg; }
	contains "$(tooltip old)" "30,000 → 0, gone"
	contains "$(tooltip young)" "0 → 30,000, new"
	contains "$(tooltip p)" "50,000 → 100,000, +100%"
	contains "$(tooltip worse)" slower
	lacks "$(tooltip steady)" slower
}

@test "callers that only a change of frame pointers revealed are no regression" {
	printf 'work 1000\nmain;work 100\n' >before.txt
	printf 'start;main;run;work 1100\n' >after.txt
	run -0 pdb diff before.txt after.txt --period 1 --fail-above 10
	contains "$output" "stacks are much deeper after"
}

# on_line FILE FUNCTION@BINARY=SAMPLES...: `perf script` text in which all code is at sum.h:7.
on_line() {
	local file=$1
	shift
	printf '%s\n' "$@" | awk -F'[@=]' '{
		for (i = 0; i < $3; i++)
			printf "app 1 %.6f: 1000000 cpu-clock:\n\t%x %s (%s)\n  sum.h:7\n\n",
				1 + ++n / 1000, 4096 * NR, $1, $2
	}' >"$file"
}

@test "functions that share a line, and binaries that share a file, each keep their own samples" {
	on_line before.txt 'sum<int>@/app=300' 'sum<long>@/app=100' 'sum<int>@/lib.so=50'
	on_line after.txt 'sum<int>@/app=300' 'sum<long>@/app=400' 'sum<int>@/lib.so=50'
	equal "$(json '[.rows[] | [.file, .line, .function, .dso, .self_samples]]' top before.txt --by line)" \
		'[["sum.h",7,"sum<int>","app",300],["sum.h",7,"sum<long>","app",100],["sum.h",7,"sum<int>","lib.so",50]]'
	equal "$(json '[.rows[] | [.file, .dso, .self_samples]]' top before.txt --by file)" \
		'[["sum.h","app",400],["sum.h","lib.so",50]]'
	equal "$(json '[.rows[] | [.function, .dso, .change]]' diff before.txt after.txt --by line)" \
		'[["sum<long>","app",300],["sum<int>","app",0],["sum<int>","lib.so",0]]'
	equal "$(json '[.rows[] | [.dso, .change]]' diff before.txt after.txt --by file)" '[["app",75],["lib.so",0]]'
	contains "$(pdb diff before.txt after.txt --by line)" "sum.h:7 in sum<long>"
}

@test "500 runs a side, each with stacks of its own, take no room for the stacks that they lack" {
	for side in before after; do
		mkdir $side
		awk -v side=$side 'BEGIN {
			for (run = 0; run < 500; run++) {
				file = side "/" run
				print "main;work", (side == "after" ? 2000 : 1000) + run % 7 >file
				for (i = 0; i < 40; i++)
					print "main;" side run "_" i ";leaf 1" >file
				close(file)
			}
		}'
		pdb import $side/* -o $side.db 2>/dev/null
	done
	# A cell for each of 40,000 functions in each of 1,000 runs would be 640 MB. ASan allows no cap.
	grep -q __asan_init "$BUILD/pdb" || ulimit -d $((200 << 10))
	equal "$(findings before.db after.db --flame diff.svg)" "work slower"
	grep -q '<title>work.*slower' <(tr -d '\n' <diff.svg)
	pdb report after.db --base before.db -o report.html
}
