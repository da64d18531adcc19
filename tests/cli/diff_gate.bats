#!/usr/bin/env bats
# --fail-above passes only on evidence, and agrees with what is printed above it.

load common
load diff

# cannot_tell REASON ARGUMENT...
cannot_tell() {
	local reason=$1
	shift
	run -1 --separate-stderr pdb diff "$@" --format json
	# shellcheck disable=SC2154 # run sets it
	contains "$stderr" "--fail-above cannot tell: "
	contains "$stderr" "$reason"
	equal "$(jq -r .gate.result <<<"$output")" "cannot tell"
}

# lose FILE COUNT: says in `perf script` text that records were lost.
lose() {
	echo "app 1 99.000000: PERF_RECORD_LOST lost $2" >>"$1"
}

@test "the JSON says how the gate went" {
	script before.txt app 1 a@/app=1000
	script after.txt app 2 a@/app=2000
	run -3 --separate-stderr pdb diff before.txt after.txt --fail-above 10 --format json
	equal "$(jq -c '.gate | [.threshold, .result, .reason[:2]]' <<<"$output")" '[10,"failed","a:"]'
	equal "$(json .gate diff after.txt before.txt --fail-above 10)" '{"threshold":10,"result":"passed","reason":null}'
}

@test "a side that is cut off gives no verdict, in either place" {
	whole=$DATA/x86_64/perf-fp/perf.data
	head -c "$(($(stat -c %s "$whole") / 2))" "$whole" >cut.data
	cannot_tell "cut.data is incomplete; record it again" "$whole" cut.data --fail-above 10
	equal "$(jq -c '[.overall.verdict, .rows[].verdict] | unique' <<<"$output")" '["unsure"]'
	cannot_tell "cut.data is incomplete" cut.data "$whole" --fail-above 10
	cannot_tell "cut.data is incomplete" "$whole" cut.data --fail-above 10 --normalize

	pdb import "$whole" cut.data "$whole" -o runs.db 2>/dev/null
	cannot_tell "cut.data in runs.db is incomplete" runs.db runs.db --fail-above 10
	run -0 pdb diff runs.db runs.db --fail-above 10 --run 3
}

@test "nor does compressed text that is cut off, or a killed recorder's file" {
	script before.txt app 1 a@/app=3000 b@/app=3000
	gzip -k before.txt
	head -c "$(($(stat -c %s before.txt.gz) / 2))" before.txt.gz >cut.txt.gz
	cannot_tell "cut.txt.gz is incomplete" before.txt cut.txt.gz --fail-above 10
	killed=("$DATA"/x86_64/perf-killed/perf.data*)
	cannot_tell "let the recorder finish" "${killed[0]}" "${killed[0]}" --fail-above 10
}

@test "nor does text that ends inside a sample, though it may lack its last blank line" {
	xzcat -f "$DATA"/text/fp-default.txt* >whole.txt
	start=$(awk 'NR > 2000 && /^$/ { print NR; exit }' whole.txt)
	for kept in 1 3 4; do
		head -n $((start + kept)) whole.txt >lines.txt
		head -c -9 lines.txt >bytes.txt
		printf '\t   ' | cat lines.txt - >indented.txt
		for cut in lines.txt bytes.txt indented.txt; do
			cannot_tell "$cut is incomplete" whole.txt $cut --fail-above 10
		done
	done
	printf %s "$(<whole.txt)" >pasted.txt
	run -0 pdb diff whole.txt pasted.txt --fail-above 10
	lacks "$output" "cut off"
}

@test "nor does text that stops between two samples, long before its header says" {
	xzcat "$DATA/text/fp-header.txt.xz" >whole.txt
	awk -v RS= -v ORS='\n\n' 'NR <= 200' whole.txt >part.txt
	cannot_tell "part.txt is incomplete" whole.txt part.txt --fail-above 10
	run -0 pdb diff whole.txt whole.txt --fail-above 10
}

@test "a whole that rose by more than the threshold, but not surely, needs more runs" {
	script before.txt app 1 a@/app=500
	script after.txt app 2 a@/app=575
	cannot_tell "the whole rose by 15%, but that may be noise; record five runs" before.txt after.txt --fail-above 10
	run -0 pdb diff before.txt after.txt --fail-above 20

	# As it advises.
	pdb import before.txt{,,,,} -o before.db 2>/dev/null
	pdb import after.txt{,,,,} -o after.db 2>/dev/null
	run -3 pdb diff before.db after.db --fail-above 10
}

@test "losses count if they are heavy, or enough to decide" {
	script before.txt app 1 a@/app=2000
	script heavy.txt app 2 a@/app=2000
	lose heavy.txt 2000
	cannot_tell "heavy.txt lacks 50% of its samples; record it again with a larger -m" before.txt heavy.txt --fail-above 200

	# 4% more were kept, and 12% more were taken.
	script light.txt app 2 a@/app=2080
	lose light.txt 160
	cannot_tell "light.txt lacks 7.1% of its samples" before.txt light.txt --fail-above 10
	run -0 pdb diff before.txt light.txt --fail-above 15

	# 50% more were kept, but only 39% more were taken.
	script after.txt app 3 a@/app=3120
	cannot_tell "light.txt lacks 7.1%" light.txt after.txt --fail-above 45
	run -3 pdb diff light.txt after.txt --fail-above 35
}

@test "a filter that leaves nothing afterwards, or names what neither side has, proves nothing" {
	script before.txt app 1 a@/app=500 old@/app=500
	script after.txt app 2 a@/app=500 renamed@/app=490
	cannot_tell "no sample of after.txt passes the filters" before.txt after.txt --fail-above 10 --focus old
	cannot_tell "no sample of after.txt passes the filters" before.txt after.txt --fail-above 10 --tid 1
	cannot_tell "neither side has the thread name 'wroker'" before.txt after.txt --fail-above 10 --comm app,wroker
	run -0 pdb diff before.txt after.txt --fail-above 10 --tid 1,2 --focus '^a$'
}

@test "a side without samples, or a handful on both, proves nothing" {
	printf 'm;a 0\n' >zero.txt
	printf 'm;a 1000\n' >some.txt
	cannot_tell "no cost to compare" some.txt zero.txt --fail-above 10
	script before.txt app 1 a@/app=6
	script after.txt app 2 a@/app=5
	cannot_tell "6 and 5 samples would not show even a doubling" before.txt after.txt --fail-above 10
}

@test "different events or periods prove nothing, but two clocks compare" {
	script clock.txt app 1 a@/app=500
	script other.txt app 2 a@/app=480
	sed s/cpu-clock/cpu-clock:u/ other.txt >user.txt
	cannot_tell "cpu-clock is not cpu-clock:u; record both sides with the same -e" clock.txt user.txt --fail-above 10
	sed s/cpu-clock/task-clock:ppp/ other.txt >task.txt
	run -0 pdb diff clock.txt task.txt --fail-above 10
	sed 's/ 1000000 / 4000000 /' other.txt >slow.txt
	cannot_tell "the sampling periods differ" clock.txt slow.txt --fail-above 10 --weight samples
}

@test "shares without names prove nothing" {
	script before.txt app 1 '[unknown]@/app=500' '[unknown]@/lib.so=500'
	script after.txt app 2 '[unknown]@/app=500' '[unknown]@/lib.so=1500'
	cannot_tell "use --by dso" before.txt after.txt --fail-above 10 --normalize
	run -3 pdb diff before.txt after.txt --fail-above 10 --normalize --by dso
}

@test "the heading counts every finding below it" {
	runs before.db 'm;rare;copy=10000' 'm;often;copy=1000000' 'm;a=500000' 'm;b=500000'
	runs after.db 'm;rare;copy=20000' 'm;often;copy=1000000' 'm;a=500000' 'm;b=500000'
	run -3 pdb diff before.db after.db --fail-above 10
	contains "${lines[0]}" "0 slower, 0 faster, 3 same, 0 unsure; with callees, 1 slower, 0 faster"
	contains "$output" "rare with callees"

	runs own.db 'm;rare;copy=10000' 'm;often;copy=1000000' 'm;often=10000' 'm;a=500000' 'm;b=500000'
	run -3 pdb diff before.db own.db --fail-above 10 --sort total
	contains "${lines[0]}" "; by own cost, 1 slower, 0 faster"
	[[ $output =~ often\ +0\ +10,000.*slower ]]

	script before.txt app 1 f{1..400}@/app=10
	script after.txt app 2 f{1..400}@/app=15
	contains "$(pdb diff before.txt after.txt)" "0 slower, 0 faster, 0 same, 400 unsure; the whole is slower"
}

# no_findings ARGUMENT...: in the JSON, the flame graph and the gate, both ways round.
no_findings() {
	local first=$1 second=$2
	shift 2
	for sides in "$first $second" "$second $first"; do
		read -ra sides <<<"$sides"
		equal "$(json '[.rows[] | .verdict, .total_verdict | select(. == "slower" or . == "faster")] | length' \
			diff "${sides[@]}" "$@")" 0
		run -0 pdb diff "${sides[@]}" "$@" --fail-above 5 --flame diff.svg
		equal "$(xmllint --xpath "count(//*[local-name()='title'][contains(., ', slower') or contains(., ', faster')])" diff.svg)" 0
	done
}

@test "simpleperf's frame pointers against its DWARF is no finding" {
	import_fixture arm64/simpleperf-kgsl -o fp.db 2>/dev/null
	import_fixture arm64/simpleperf-kgsl-dwarf -o dwarf.db 2>/dev/null
	no_findings fp.db dwarf.db
	contains "$output" "the call-graph modes differ (dwarf and chain)"
	cannot_tell "the same --call-graph" fp.db dwarf.db --fail-above 5 --focus 'shim_ioctl|sim_new'
	pdb export fp.db --format folded >fp.txt
	pdb export dwarf.db --format folded >dwarf.txt
	no_findings fp.txt dwarf.txt --period 1
}

@test "a caller that one side skips is no finding, but one whose callee costs more is" {
	printf '%s\n' 'm;run;sort 500' 'm;run;memcmp 5000' 'm;run;other 9000' >skipped.txt
	printf '%s\n' 'm;run;sort 500' 'm;run;sort;memcmp 5000' 'm;run;other 9000' >whole.txt
	no_findings skipped.txt whole.txt --period 1
	printf '%s\n' 'm;run;sort 500' 'm;run;memcmp 5000' 'm;run;sort;memcmp 5000' 'm;run;other 9000' >more.txt
	equal "$(row sort .total_verdict skipped.txt more.txt --period 1 --flame diff.svg)" slower
	contains "$(xmllint --xpath "string(//*[local-name()='title'][starts-with(., 'sort')])" diff.svg)" ", slower"
}

@test "stacks that break off on one side are no finding" {
	printf '%s\n' 'a;b;c;d;e;f;g;h;i;work 6000' 'a;b;x;y;qsort;u;v;w;z;compare 4000' >whole.txt
	printf '%s\n' 'a;b;c;d;e;f;g;h;i;work 6000' '[unknown];qsort;u;v;w;z;compare 4000' >broken.txt
	no_findings whole.txt broken.txt --period 1
	contains "$output" "40% of the stacks break off sooner before"
}

@test "inlined functions that only one side knows are no finding" {
	printf 'm;hash 1000\nm;hash;mix_[i] 4000\n' >before.txt
	printf 'm;hash 5000\n' >after.txt
	cannot_tell "leave out --inline" before.txt after.txt --period 1 --inline --fail-above 10
	no_findings before.txt after.txt --period 1
}
