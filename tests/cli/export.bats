#!/usr/bin/env bats
# pdb export. tests/browser opens its files in speedscope.

load common

pprof() {
	HOME=$PWD GOTOOLCHAIN=local go tool pprof "$@"
}

# pprof_top FILE OPTION...: "function flat cum", sorted.
pprof_top() {
	pprof -top -nodefraction=0 "${@:2}" "$1" | sed -nE \
		's/ \((partial-)?inline\)$//; s/^ *([0-9]+)[a-zA-Z]* +[^ ]+% +[^ ]+% +([0-9]+)[a-zA-Z]* +[^ ]+% +(.*)/\3 \1 \2/p' |
		LC_ALL=C sort
}

# named_top samples|weight OPTION...: the same from pdb top, for functions that have a name.
named_top() {
	json ".rows[] | select(.function[:1] != \"[\") | \"\\(.function) \\(.self_$1) \\(.total_$1)\"" \
		top "${@:2}" | LC_ALL=C sort
}

hostile_input() {
	printf '%b 1\n' 'main;</script>"\\]]>' 'main;\e[31mred' 'main;bad\xff' 'main;=cmd|"a,b"' \
		'@root;+1' >in.folded
}

@test "the real pprof shows pdb's counts and weights" {
	local fixture
	for fixture in x86_64/perf-fp mips/perf-dwarf arm64/simpleperf-kgsl-dwarf; do
		import_fixture $fixture
		pdb export --format pprof >out.pb.gz
		gzip -t out.pb.gz
		(($(named_top samples | wc -l) > 10))
		equal "$(pprof_top out.pb.gz -sample_index=samples | grep -v '^[[<]')" "$(named_top samples --inline)"
		equal "$(pprof_top out.pb.gz -unit=ns -noinlines | grep -v '^[[<]')" "$(named_top weight)"
	done
}

@test "pprof gets mappings, build ids, lines, inlined frames and addresses" {
	import_fixture x86_64/perf-fp
	pdb export -o out.pb.gz
	local program=$DATA/x86_64/sysroot/opt/lab/pktparse id address start offset
	id=$(readelf -n "$program" | awk '/Build ID/ { print $3 }')
	run -0 pprof -top out.pb.gz
	contains "$output" $'File: pktparse\nBuild ID: '"$id"$'\nType: cpu-clock'
	contains "$output" "Duration: 2.79s"
	contains "$output" "crc32_shift_byte (inline)"
	contains "$output" "[libc.so.6]"

	pprof -raw out.pb.gz >raw.txt
	IFS=' /' read -r _ start _ offset _ < <(grep '^1: .*pktparse' raw.txt)
	read -r _ address _ function place _ < <(grep -m1 'M=1 verify_frames' raw.txt)
	equal "$(addr2line -fse "$program" "$(printf %x $((address - start + offset)))" | head -2 | cut -d' ' -f1 | xargs)" \
		"$function ${place##*/}"
}

@test "pprof's labels pick out a thread, and its comments tell of losses" {
	import_fixture x86_64/perf-fork
	pdb export -o out.pprof
	local wanted
	# pprof makes one row of the libc and kernel functions that share a name.
	wanted=$(named_top samples --comm "log writer" --inline | uniq)
	contains "$wanted" writer_work
	equal "$(pprof_top out.pprof -sample_index=0 -tagfocus='thread=log writer' | grep -v '^[[<]')" "$wanted"
	import_fixture x86_64/perf-lost
	pdb export -o out.pprof
	contains "$(pprof -comments out.pprof)" "records lost"
}

@test "a round trip through pprof leaves top unchanged" {
	local fixture view kept='[.event, .unit, .samples, .weight], .rows[]'
	for fixture in x86_64/perf-fork x86_64/perf-pages mipsel/perf-dwarf-openwrt arm64/simpleperf-kgsl-dwarf; do
		import_fixture $fixture
		pdb export --format pprof | pdb import - -o again.db
		for view in --by={function,dso,line,thread,process} --inline --kernel; do
			# That recording has no sample in the kernel.
			[[ $fixture$view != *openwrt--kernel ]] || view=--user
			equal "$(json "$kept" top again.db "$view")" "$(json "$kept" top "$view")"
		done
	done
	import_fixture x86_64/perf-kmem
	pdb export --weight bytes_alloc --comm pktparse -o out.pb.gz
	equal "$(json "$kept" top out.pb.gz)" "$(json "$kept" top --weight bytes_alloc --comm pktparse)"
}

@test "pprof's whole numbers: fractions are rounded with a warning, and too much is refused" {
	printf '%s\n' 'main;a 1.75' 'main;b 3' >in.folded
	run -0 pdb export in.folded -o out.pb.gz
	contains "$output" "1 of 2 stacks were rounded"
	equal "$(pprof_top out.pb.gz | xargs)" "a 2 2 b 3 3 main 0 5"
	echo 'main;a 1e19' >in.folded
	run -1 pdb export in.folded -o huge.pb.gz
	contains "$output" "63 bits"
	[[ ! -e huge.pb.gz ]]
}

@test "on a terminal pprof goes to a file" {
	echo 'main;a 1' >in.folded
	contains "$(script -qec 'pdb export in.folded --format pprof' /dev/null)" "wrote profile.pb.gz"
	equal "$(pdb export profile.pb.gz)" "main;a 1"
}

@test "speedscope's file has each thread's samples in time order" {
	import_fixture x86_64/perf-fork
	pdb export -o out.json
	equal "$(jq -r '.profiles[] | "\(.name) \(.weights | add) \(.endValue) \(.unit)"' out.json)" \
		"$(json '.rows[] | "\(.thread) \(.tid) \(.self_weight) \(.self_weight) nanoseconds"' top --by thread)"
	equal "$(jq -r '.shared.frames as $frames | .profiles[] | select(.name == "pktparse 104") |
		.samples[] | $frames[.[-1]].name' out.json | grep -v '^\[' | uniq)" \
		"$(json '.rows[].stack[0]' trace --comm pktparse | grep -v '^\[' | uniq)"
}

@test "CSV has a row for each sample that perf counted" {
	import_fixture x86_64/perf-fp
	pdb export --format csv >out.csv
	equal "$(head -1 out.csv)" run,time,timestamp,cpu,pid,tid,comm,event,samples,weight,function,dso,address,file,line,stack
	query() { sqlite3 -separator ' ' :memory: '.import --csv out.csv rows' "$1"; }
	equal "$(query 'SELECT function, count(*) FROM rows GROUP BY 1')" \
		"$(awk '/^ +[0-9]/ { print $5, $2 }' "$DATA/x86_64/perf-fp/guest-report.txt" | LC_ALL=C sort)"
	contains "$(cat "$DATA/x86_64/perf-fp/guest-report.txt")" "(approx.): $(query 'SELECT sum(weight) FROM rows')"$'\n'
	equal "$(query "SELECT DISTINCT stack FROM rows WHERE function = 'acl_match'")" \
		'acl_match;filter_flows;net_layer;rx_loop;main;[unknown]'
	cut -d, -f3 out.csv | tail -n +2 | sort -nc
	pdb export --no-stacks --kernel -o out.csv
	equal "$(cut -d, -f11,12,16 out.csv | xargs)" "function,dso memset,[kernel.kallsyms]"
	run -2 pdb export --no-stacks
}

@test "hostile names stay text in folded stacks, CSV, speedscope and pprof" {
	hostile_input
	equal "$(pdb export in.folded | LC_ALL=C sort)" '@root;+1 1
main;</script>"\]]> 1
main;=cmd|"a,b" 1
main;\x1b[31mred 1
main;bad� 1'
	pdb export in.folded -o out.csv
	equal "$(sqlite3 :memory: '.import --csv out.csv rows' 'SELECT function, stack FROM rows')" \
		"</script>\"\\]]>|</script>\"\\]]>;main
\\x1b[31mred|\\x1b[31mred;main
bad�|bad�;main
'=cmd|\"a,b\"|'=cmd|\"a,b\";main
'+1|'+1;@root"
	local names
	names=$(printf '%b\n' +1 '</script>"\\]]>' '=cmd|"a,b"' @root '\e[31mred' bad� main | LC_ALL=C sort)
	pdb export in.folded -o out.json
	lacks "$(cat out.json)" $'\e'
	equal "$(jq -r '.shared.frames[].name' out.json | LC_ALL=C sort)" "$names"
	pdb export in.folded -o out.pb.gz
	equal "$(pprof_top out.pb.gz | cut -d' ' -f1)" "$names"
}
