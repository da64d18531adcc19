#!/usr/bin/env bats
# pdb flame, as it reads with scripts off. tests/browser has the rest.

load common

# frames [OPTION...]: a line "name|samples|x|y|width|label" for each frame, row by row.
frames() {
	pdb flame "$@" -o out.svg 2>/dev/null
	xmllint --noout out.svg
	sed -n '/^<g id="frames"/,/^<\/g>/p' out.svg | tr -d '\n' | sed 's|</g>|\n|g' | sed -nE \
		's/.*<title>(.*) \(([0-9,.]+) samples?, .*<rect x="([^"]*)" y="([^"]*)" width="([^"]*)"[^>]*>(<text[^>]*>([^<]*).*)?/\1|\2|\3|\4|\5|\7/p'
}

# row N [OPTION...]: "name samples" of the frames N rows from the base, from left to right.
row() {
	local depth=$1
	shift
	frames --icicle "$@" | awk -F'|' -v depth="$depth" '$4 == 18 * depth { print $1, $2 }'
}

# script_text STACK...: perf script's text of one thread's samples, a millisecond apart.
script_text() {
	printf '%s\n' "$@" | awk -F';' '{
		printf "app 7/7 [000] %.6f: 1000000 cpu-clock:\n", 1 + NR / 1000
		for (i = NF; i; i--) printf "\t%x %s+0x1 (/bin/app)\n", 4096 * i, $i
		print ""
	}'
}

@test "frames lie on their callers in order of name, as wide as their weight" {
	printf '%s\n' 'main;parse 10' 'main;draw;fill 50' 'main 15' 'idle 25' >in.folded
	equal "$(frames in.folded --width 1032)" "all|100|16.00|54|1000.00|all
idle|25|16.00|36|250.00|idle
main|75|266.00|36|750.00|main
draw|50|266.00|18|500.00|draw
parse|10|766.00|18|100.00|parse
fill|50|266.00|0|500.00|fill"
	contains "$(cat out.svg)" $'main (75 samples, 75.00%)\nself: 15 samples, 15.00%'
	equal "$(frames in.folded --icicle | cut -d'|' -f4 | xargs)" "0 18 18 36 36 54"
}

@test "a reversed graph starts from the counts of perf report" {
	import_fixture x86_64/perf-fp
	equal "$(row 1 --reverse --no-inline)" \
		"$(awk '/^ +[0-9]/ { print $5, $2 }' "$DATA/x86_64/perf-fp/guest-report.txt" | LC_ALL=C sort)"
	equal "$(row 2 --reverse --no-inline --focus crc32_frame)" "verify_frames 687"
}

@test "a reversed graph merges callers, and keeps a root at the base" {
	script_text 'main;a;lock' 'main;b;lock' 'main;b;lock' 'main;b' >in.txt
	equal "$(row 1 in.txt --reverse | xargs)" "b 1 lock 3"
	equal "$(row 2 in.txt --reverse | xargs)" "main 1 a 1 b 2"
	equal "$(row 1 in.txt --reverse --root thread)" "app 7 4"
	equal "$(row 3 in.txt --reverse --root thread | xargs)" "main 1 a 1 b 2"
	is_empty "$(row 5 in.txt --reverse --root thread)"
}

@test "a chart keeps time order, and leaves self time where it was" {
	script_text 'main;z' 'main;z' 'main' 'main;a' 'main;z' >in.txt
	equal "$(frames in.txt --chart --width 532)" "all|5|16.00|54|500.00|all
app 7|5|16.00|36|500.00|app 7
main|5|16.00|18|500.00|main
z|2|16.00|0|200.00|z
a|1|316.00|0|100.00|a
z|1|416.00|0|100.00|z"
	contains "$(cat out.svg)" $'self: 1 sample, 1.00 ms, 20.00%\nfrom 0.000000 to 0.004000 s'
	lacks "$(cat out.svg)" "thin slice"
}

@test "a long chart is not cut up by stray samples, and counts only its own" {
	# 3,000 samples 200 deep in `early`, then as many in `late`; every 20th is elsewhere.
	awk 'BEGIN {
		for (i = 0; i < 200; i++) deep = deep ";f"
		for (i = 0; i < 6000; i++) print i % 20 == 10 ? "irq" : (i < 3000 ? "early" : "late") deep
	}' >stacks
	script_text "$(cat stacks)" >in.txt
	equal "$(row 1 in.txt --chart --root none | xargs)" "early 2,850 late 2,850"
	contains "$(cat out.svg)" "Each thin slice shows the frames that most of its samples have"
}

@test "stacks grow from a thread's name, a thread, a process or nothing" {
	import_fixture x86_64/perf-fork
	equal "$(row 1 --root thread)" \
		"$(json '.rows[] | "\(.thread) \(.tid) \(.self_samples)"' top --by thread | LC_ALL=C sort)"
	equal "$(row 1 --root process)" \
		"$(json '.rows[] | "\(.process) \(.pid) \(.self_samples)"' top --by process | LC_ALL=C sort)"
	equal "$(row 1 | sed 's/ [0-9]*$//' | paste -sd,)" "family,log writer,pktparse,reader"
	lacks "$(row 1 --root none)" family
}

@test "off-CPU time and bytes keep their units, and filters are named" {
	import_fixture x86_64/perf-offcpu
	run -0 pdb flame --event off-cpu --comm sleeper --focus wait_for_network
	[[ $output =~ "wait_for_network (10 samples, "(1.0[0-9]\ s|99[0-9].[0-9]\ ms)", 100.00%)" ]]
	contains "$output" "Shares are of what --comm sleeper --focus wait_for_network keeps"
	# A pipe takes 192 and 1,024 bytes.
	import_fixture x86_64/perf-kmem
	contains "$(pdb flame --weight bytes_alloc)" "session_leak_pipe (50 samples, 29.7 KiB"
}

@test "the legend has the kinds that are drawn, in their colours" {
	echo 'app;jitted_[j];inner_[i];[unknown];sys_[k] 1' >in.folded
	pdb flame in.folded -o out.svg
	local pair
	for pair in app:application jitted:JIT inner:inlined sys:kernel 'unknown]:unknown'; do
		grep -FA2 "${pair%:*} (1 sample" out.svg | grep -q "^${pair#*:}"
	done
	equal "$(sed -n '/id="legend"/,/<\/g>/s/.*fill="\(#[^"]*\)".*>\(.*\)<.text>/\2 \1/p' out.svg | xargs)" \
		"application #f0903a kernel #5aaaf5 JIT #2aa36e inlined #f6d5ff unknown #bababa"
	import_fixture arm64/simpleperf-kgsl-dwarf
	contains "$(pdb flame)" "library, libgpushim.so"
}

@test "a name that does not fit loses its scope, then its end" {
	local name='ns::Queue<std::pair<int, int> >::push_back(int const&) const' labels=()
	echo "$name;leaf 1" >in.folded
	labels+=("$(frames in.folded --width 500 --full-names | sed -n '2s/.*|//p')")
	labels+=("$(frames in.folded --width 200 | sed -n '2s/.*|//p')")
	echo "other 1" >>in.folded
	labels+=("$(frames in.folded --width 200 | sed -n '2s/.*|//p')")
	echo "other 2" >>in.folded
	labels+=("$(frames in.folded --width 200 | sed -n '2s/.*|//p')")
	equal "${labels[*]}" "ns::Queue&lt;std::pair&lt;int, int&gt; &gt;::push_back(int const&amp;) const ns::Queue::push_back push_back push…"
}

@test "narrow frames give way to a strip, and their callers' numbers stand" {
	{ seq -f 'main;small%g 1' 100; echo 'main;wide 900'; } >in.folded
	equal "$(row 2 in.folded | wc -l)" 101
	equal "$(row 2 in.folded --min-width 5)" "wide 900"
	contains "$(cat out.svg)" '<title>narrow frames</title><rect x="16.00" y="36" width="116.80"'
	contains "$(cat out.svg)" $'main (1,000 samples, 100.00%)\nself: 0 samples'
}

@test "a deep stack is drawn whole, and a crowded graph in part" {
	echo "$(seq -s';' -f 'f%g' 1000) 1" >in.folded
	equal "$(frames in.folded | wc -l)" 1001
	seq -f 'a%g;b;c;d;e 1' 3000 >in.folded
	equal "$(frames in.folded --min-width 0 | wc -l)" 15001
	(($(frames in.folded | wc -l) <= 6000))
}

@test "the heading has the title and the losses" {
	import_fixture x86_64/perf-lost
	local lost
	lost=$(xzcat "$DATA/x86_64/perf-lost/guest-script.txt.xz" |
		awk '/PERF_RECORD_LOST / { sum += $NF } END { print sum }')
	run -0 --separate-stderr pdb flame --title 'Before & after'
	contains "$output" '>Before &amp; after</text>'
	contains "$output" ">Warning: $lost records lost"
}

@test "one capture always gives one file, which refers to nothing outside it" {
	import_fixture arm64/perf-fp -o one.db
	import_fixture arm64/perf-fp -o two.db --jobs 1
	cmp <(pdb flame one.db) <(pdb flame two.db)
	equal "$(pdb flame one.db | grep -oE 'https?://[^/]*|href|url\(' | sort -u)" http://www.w3.org
}

@test "on a terminal it writes flame.svg and says so" {
	echo 'main;work 1' >in.folded
	run -0 script -qec 'pdb flame in.folded' /dev/null
	contains "$output" "wrote flame.svg"
	lacks "$output" "<svg"
	cmp flame.svg <(pdb flame in.folded)
}

@test "what cannot be drawn is refused or said" {
	echo 'main;work 0' >in.folded
	is_empty "$(frames in.folded)"
	contains "$(cat out.svg)" "There is nothing to draw."
	echo 'main;work 1' >in.folded
	run -1 pdb flame in.folded --chart
	contains "$output" "--chart needs the time of each sample"
	run -2 pdb flame in.folded --chart --reverse
	run -2 pdb flame in.folded --width 10
	script_text main >in.txt
	pdb import in.txt in.txt
	run -2 pdb flame --chart
	contains "$output" "choose it with --run, from 1 to 2"
	equal "$(row 2 --chart --run 2)" "main 1"
	echo 'app 7/7 [000] 1.000000: demo:call: ret=-5' >in.txt
	run -1 pdb flame in.txt --weight ret
	contains "$output" "negative weight"
}

@test "hostile names stay text" {
	printf '%b 1\n' 'main;</title><script>alert(1)</script>' 'main;]]>&amp"\x27' \
		'main;\e[31mred\tx' 'main;bad\xff\xfe' 'main;\xe2\x80\xaeflip' >in.folded
	equal "$(row 2 in.folded --title $'<b>\e\xff' | LC_ALL=C sort)" \
		'&lt;/title&gt;&lt;script&gt;alert(1)&lt;/script&gt; 1
\u202eflip 1
\x1b[31mred\x09x 1
]]&gt;&amp;amp&quot;&#39; 1
bad�� 1'
	equal "$(xmllint --xpath 'count(//*[local-name() = "script" or local-name() = "b"])' out.svg)" 1
}
