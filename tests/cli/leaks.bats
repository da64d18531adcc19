#!/usr/bin/env bats
# pdb leaks on recordings, against their workloads' own ledgers.
# shellcheck disable=SC2016 # jq's and awk's variables

load common

# amounts CLASS ARGUMENT...: "count bytes"
amounts() {
	json ".$1 | \"\(.count) \(.bytes)\"" leaks "${@:2}"
}

# under FUNCTION ARGUMENT...: "count bytes" of the rows whose stack has it.
under() {
	json "[.rows[] | select(.stack | index(\"$1\"))] | \"\(map(.count) | add) \(map(.bytes) | add)\"" leaks "${@:2}"
}

by_function() {
	json '.rows[] | "\(.function) \(.count) \(.bytes)"' leaks --by function "$@" | sort
}

# ledger FIXTURE: the functions of its truth.tsv that have something outstanding.
ledger() {
	awk -F'\t' 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
		$at["outstanding"] > 0 { print $at["function"], $at["outstanding"], $at["outstanding_bytes"] }' \
		"$DATA/$1/truth.tsv" | sed 's/^void //' | sort
}

@test "every kgsl capture matches its ledger" {
	for name in simpleperf-kgsl simpleperf-kgsl-dwarf simpleperf-kgsl-pid perf-kgsl; do
		import_fixture "arm64/$name"
		equal "$(amounts outstanding --alloc kgsl_mem_alloc --free kgsl_mem_free)" '82 123375616'
		equal "$(json '[.unmatched_frees.count, .superseded.count, .imported.bytes]' leaks)" '[7,0,8294400]'
		equal "$(by_function)" "$(ledger "arm64/$name")"
	done
}

@test "a free after its process has exited is a free; without it the owner exited" {
	import_fixture arm64/simpleperf-kgsl
	equal "$(json '[.freed.count, .owner_exited.count, .warnings]' leaks)" '[852,0,[]]'
	import_fixture arm64/simpleperf-kgsl-pid
	equal "$(amounts owner_exited)" '12 25165824'
	contains "$(json .warnings leaks)" 'record with -a'
	equal "$(json '.rows[0].sure' leaks)" false
	equal "$(under 'jpeg::reserveScratch()' --include-exited)" '12 25165824'
}

@test "naming a family's events brings in the rest, unless --exact" {
	import_fixture arm64/simpleperf-kgsl
	run -0 pdb leaks --alloc kgsl:kgsl_mem_alloc --free kgsl_mem_free
	contains "$output" 'Added from the kgsl family: kgsl_mem_map'
	contains "$output" 'by tgid,id; bytes from size'
	equal "$(json .outstanding.count leaks --alloc kgsl_mem_alloc --free kgsl_mem_free --exact)" 81
	equal "$(json .outstanding.count leaks --alloc kgsl_mem_alloc,kgsl_mem_map --free kgsl_mem_free --exact)" 82
	equal "$(json .outstanding.count leaks --preset kgsl --key id)" 74
	contains "$(json .warnings leaks --preset kgsl --key id)" 'the key is not unique'
}

@test "rows say how fast and how sure, and start at the allocator's caller" {
	import_fixture arm64/simpleperf-kgsl
	equal "$(json '[.rows[] | [.trend, .sure, .imported]]' leaks)" \
		'[["growing",true,false],["one_off",false,false],["one_off",false,true]]'
	equal "$(json '.rows[0].bytes_per_second * .seconds / 98304000 * 10 | round' leaks)" 10
	equal "$(json '.rows[0].stack[0]' leaks)" sim_new
	run -0 pdb leaks
	contains "${lines[1]}" 'Likely leak: cam::DenoiseNode::createHistoryTexture,'
	contains "$output" 'one-off, imported'
	lacks "$output" gpu_alloc
	contains "$(pdb leaks --full-stacks)" gpu_alloc
}

@test "rows by field, by process and by object" {
	import_fixture arm64/simpleperf-kgsl
	equal "$(json '[.rows[] | [.value, .bytes]]' leaks --by usage)" \
		'[["texture",98304000],["cl_image",16777216],["egl_image",8294400]]'
	equal "$(json '[.rows[] | [.pid, .count]]' leaks --by process)" '[[106,81],[107,1]]'
	equal "$(json '.objects | [length, (map(.bytes) | add), .[0].key.tgid]' leaks --list)" '[82,123375616,106]'
	equal "$(pdb leaks --list --format csv | wc -l)" 83
	equal "$(pdb leaks --format csv | wc -l)" 4
	run -1 pdb leaks --by usag
	contains "$output" "did you mean 'usage'"
}

@test "leaks groups in every way that top does" {
	import_fixture arm64/simpleperf-kgsl
	local grouping groupings
	groupings='function dso thread process comm cpu context file line directory class package label:arch
		process,usage cpu,function stack,usage'
	for grouping in $groupings; do
		equal "$(json '[.rows[].bytes] | add' leaks --by "$grouping")" 123375616
	done
	# The history is never freed, so its allocations' own samples say where it was made.
	for grouping in thread:comm cpu:cpu; do
		equal "$(json ".rows[] | \"\(.${grouping%:*})|\(.count)\"" leaks --by "${grouping%:*}" --focus createHistory | sort)" \
			"$(sqlite3 perf.db "SELECT sample_${grouping#*:}, count(*) FROM kgsl_mem_alloc
				WHERE sample_stack IN (SELECT stack FROM frames WHERE function LIKE '%createHistory%')
				GROUP BY 1" | sort)"
	done
}

@test "filters choose among allocations and never hide a free" {
	import_fixture arm64/simpleperf-kgsl
	# PreviewThread's frames are freed by ResultThread.
	equal "$(json '[.allocated.count, .freed.count]' leaks --comm PreviewThread)" '[300,300]'
	equal "$(json '[.allocated.count, .freed.count, .unmatched_frees.count]' leaks --focus dequeueFrame)" '[240,240,7]'
	equal "$(amounts outstanding --ignore createHistory)" '2 25071616'
	equal "$(amounts outstanding --event kgsl_mem_map)" '1 8294400'
	equal "$(json .outstanding.count leaks --time 0,1)" "$(json '[.objects[] | select(.time < 1)] | length' leaks --list)"
	equal "$(json .outstanding.count leaks --min-age 1500ms)" \
		"$(json '[.objects[] | select(.age_seconds >= 1.5)] | length' leaks --list)"
	run -1 pdb leaks --focus no_such_function
}

@test "--at agrees with the series and the peak" {
	import_fixture x86_64/perf-pages
	equal "$(json .outstanding.bytes leaks --at peak)" "$(json .peak.bytes leaks)"
	equal "$(json '.series | map(.most_bytes) | max' leaks)" "$(json .peak.bytes leaks)"
	equal "$(json '.series[-1].bytes' leaks)" "$(json .outstanding.bytes leaks)"
	equal "$(json .outstanding.bytes leaks --at "$(json '.series[100].time' leaks)")" "$(json '.series[100].bytes' leaks)"
}

@test "--fail-above exits with 3 after the whole report, and --flame draws the bytes" {
	import_fixture arm64/simpleperf-kgsl
	run -3 pdb leaks --fail-above 100M --format json -o out.json --flame out.svg
	equal "$(jq .outstanding.bytes out.json)" 123375616
	contains "$(<out.svg)" createHistoryTexture
	contains "$(<out.svg)" '93.8 MiB'
	lacks "$(<out.svg)" dequeueFrame
	run -0 pdb leaks --fail-above 123375616
	run -3 pdb leaks --fail-above 123375615
	for bad in 10X -1 '' nan; do run -2 pdb leaks --fail-above "$bad"; done
}

@test "the heap capture matches its ledger" {
	import_fixture x86_64/perf-malloc
	equal "$(by_function --no-inline --at 1h)" "$(ledger x86_64/perf-malloc)"
	equal "$(amounts left_at_exit)" '10 50000'
	equal "$(json '[.allocated.count, .freed.count, .superseded.count, .unmatched_frees.count, .failed_allocations]' leaks)" \
		'[464,371,0,3,1]'
	equal "$(json '.rows[] | select(.function == "remember_session") | [.line, .trend]' leaks)" \
		"[$(grep -n 'MALLOC(1000)' "$ROOT/scripts/capture/workloads/heapsim.c" | cut -d: -f1),\"growing\"]"
	equal "$(amounts outstanding --alloc malloc --free free)" '93 445776'
}

@test "what a program never freed counts after it has ended, but is not live" {
	import_fixture x86_64/perf-malloc
	equal "$(amounts outstanding --pid 200)" '10 50000'
	equal "$(json '[.owner_exited.count, .rows[0].trend]' leaks --pid 200)" '[0,"left_at_exit"]'
	run -3 pdb leaks --pid 200 --fail-above 49999
	contains "$output" '48.8 KiB was never freed by processes that have ended'
	equal "$(json '.series[-1].bytes' leaks)" 395776
}

@test "a gate does not pass on GPU memory that died with its process" {
	import_fixture arm64/simpleperf-kgsl-pid
	run -1 pdb leaks --fail-above 123375616
	contains "$output" '24.0 MiB more was never freed by processes that exited'
	run -3 pdb leaks --fail-above 123375616 --include-exited
	run -0 pdb leaks --fail-above $((123375616 + 25165824))
}

@test "a gate does not pass on a recording with parts missing" {
	local parts=("$DATA"/x86_64/perf-kmem-rotated/perf.data.*)
	pdb import "${parts[0]}" "${parts[2]}"
	run -1 pdb leaks --fail-above 1G
	contains "$output" 'cannot tell whether slab is within --fail-above'
	equal "$(json '[.rows[].sure] | any' leaks)" false
	pdb import "${parts[@]}"
	run -0 pdb leaks --fail-above 1G
	pdb import "$DATA"/x86_64/perf-killed/perf.data* --formats "$DATA/x86_64/perf-killed/formats"
	run -1 pdb leaks --fail-above 1G
	contains "$output" 'let the recorder finish'
}

@test "the pages capture matches its ledger" {
	import_fixture x86_64/perf-pages
	equal "$(by_function | grep ^sim_)" "$(ledger x86_64/perf-pages)"
}

@test "on MIPS the call site is the kernel frame, on top of any user stack" {
	for name in {mips,mipsel}/perf-kmem{,-dwarf}; do
		import_fixture "$name"
		equal "$(json '[.rows[] | select(.stack[0] == "alloc_pipe_info") | .count]' leaks)" '[25,25]'
		equal "$(json .outstanding.count leaks --focus '^alloc_pipe_info$')" 50
		[[ $name != *dwarf ]] || equal "$(json '.rows[0].stack | length > 1' leaks)" true
	done
}

@test "text gives what its capture gives" {
	import_fixture x86_64/perf-kmem
	local classes='[.outstanding, .freed, .superseded, .unmatched_frees, .null_frees]' wanted
	wanted=$(json "$classes" leaks)
	for layout in default header no-stacks few-fields all-fields srcline; do
		equal "$(json "$classes" leaks "$DATA/text/kmem-$layout.txt.xz")" "$wanted"
	done
	equal "$(amounts outstanding "$DATA/arm64/perf-kgsl/guest-script.txt.xz")" '82 123375616'
}

@test "ftrace and trace-cmd text shows the leaked pipes at two call sites" {
	for name in ftrace ftrace-stacks ftrace-tgid trace-cmd-stacks; do
		equal "$(json '[.rows[] | select(.function == "alloc_pipe_info") | .count]' leaks \
			"$DATA/text/kmem-$name.txt.xz" --alloc kmem:kmalloc --free kmem:kfree)" '[25,25]'
	done
}

@test "rotated files pair as one run, and with --separate each by itself" {
	import_fixture x86_64/perf-kmem-rotated
	equal "$(under alloc_pipe_info | cut -d' ' -f1)" 50
	import_fixture x86_64/perf-kmem-rotated --separate
	equal "$(under alloc_pipe_info | cut -d' ' -f1)" 70
	equal "$(under alloc_pipe_info --run 2 | cut -d' ' -f1)" 30
	contains "$(json .notes leaks)" --concat
}

@test "a capture with nothing to pair says what it has" {
	import_fixture x86_64/perf-fp
	run -1 pdb leaks
	contains "$output" cpu-clock
	run -2 pdb leaks --preset slub
	contains "$output" "did you mean 'slab'"
	equal "$(json '[.rows[] | select(.record | test("perf record")) | .preset] | join(" ")' leaks --list-presets)" \
		'kgsl slab pages page-pool percpu dma-heap ion binder malloc'
}

@test "what a program allocates as it starts is not part of its growth" {
	local start
	# 100 bytes every 10 ms, after many small blocks or after one large one.
	for start in 300,64 1,90000; do
		awk -v count="${start%,*}" -v size="${start#*,}" 'BEGIN {
			for (i = 1 - count; i <= 500; i++)
				printf "app-7 [000] .... %.6f: kmalloc: call_site=f+0x10 ptr=%08x bytes_req=1 bytes_alloc=%d gfp_flags=GFP_KERNEL\n",
					1 + (i > 0 ? i / 100 : i / 1e6), 65536 + i * 8, (i > 0 ? 100 : size)
			print "app-7 [000] .... 6.000001: kfree: call_site=g+0x10 ptr=00000100"
		}' >trace.txt
		equal "$(json '.rows[0].bytes_per_second | round' leaks trace.txt)" 10000
	done
}
