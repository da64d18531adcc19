#!/usr/bin/env bats
# The filters, formats and messages that the query commands share.

load common

write_stacks() {
	cat >stacks <<-'END'
		main;parse;memcpy_[i] 2
		main;parse;parse;lex 4
		main;run;read;sys_read_[k] 3
		main;run;script_[j] 0.5
	END
	pdb import stacks >/dev/null
}

# The number of lines in the guest's perf script that match, by an awk condition.
guest_count() {
	xzcat "$DATA/arm64/perf-kgsl/guest-script.txt.xz" | awk "/kgsl_mem_alloc:/ && ($1) { n++ } END { print n }"
}

@test "top gives self and total, and recursion counts once" {
	write_stacks
	equal "$(json '[.samples, (.rows[] | [.function, .self_weight, .total_weight] | join(" "))] | join(", ")' top)" \
		'9.5, lex 4 4, sys_read 3 3, parse 2 6, script 0.5 0.5, main 0 9.5, run 0 3.5, read 0 3'
	equal "$(json '[.rows[].function] | join(" ")' top --sort total --limit 2)" 'main parse'
	equal "$(json '.rows[] | select(.function == "memcpy") | .self_weight' top --inline)" 2
	equal "$(json '[.rows[] | .dso, .self_samples]' top --by dso)" '["[unknown]",6.5,"[kernel.kallsyms]",3]'
}

@test "folded text comes out as it went in" {
	write_stacks
	pdb export --format folded | diff stacks -
	contains "$(pdb export --no-inline)" $'main;parse 2\n'
}

@test "folded export has the thread as its root, and marks kernel frames" {
	import_fixture arm64/simpleperf-kgsl
	pdb export --format folded >stacks
	grep -qE '^IspNodeWorker;.*;cam::DenoiseNode::createHistoryTexture\(\);gpu_alloc;.*;sim_new_\[k\] 80$' stacks
	pdb export stacks >again
	diff <(sort stacks) <(sort again)
}

@test "stack filters choose by any frame, and leaf filters by the leaf" {
	write_stacks
	equal "$(json .weight top --focus '^run$')" 3.5
	equal "$(json .weight top --focus memcpy)" 2
	equal "$(json .weight top --ignore 'lex|script')" 5
	equal "$(json .weight top --kernel)" 3
	equal "$(json .weight top --user)" 6.5
	equal "$(json .weight top --dso '[kernel.kallsyms]')" 3
}

@test "task, CPU and time filters agree with perf script" {
	local start
	import_fixture arm64/perf-kgsl
	equal "$(json .samples top --comm RenderThread,JpegEncoder)" "$(guest_count '/^ *(RenderThread|JpegEncoder)/')"
	equal "$(json .samples top --tid 144)" "$(guest_count '/ 144 \[/')"
	equal "$(json .samples top --pid 135)" "$(guest_count '/tgid=135 /')"
	equal "$(json .samples top --cpu 1)" "$(guest_count '/\[001\]/')"
	equal "$(json '.rows[] | select(.cpu == 0) | .self_samples' top --by cpu)" "$(guest_count '/\[000\]/')"
	start=$(xzcat "$DATA/arm64/perf-kgsl/guest-script.txt.xz" | awk 'NR == 1 { print $4 + 0 }' OFMT=%.6f)
	equal "$(json .samples top --time 0.5,1.25)" "$(guest_count "\$4 - $start >= 0.5 && \$4 - $start < 1.25")"
	equal "$(json .samples top --time 500ms,1.25s)" "$(guest_count "\$4 - $start >= 0.5 && \$4 - $start < 1.25")"
	equal "$(json '.rows | length' trace --event kgsl_mem_alloc --time ,1 --cpu 0-1)" "$(guest_count "\$4 - $start < 1")"
}

@test "a field can be the weight" {
	import_fixture arm64/perf-kgsl
	equal "$(json '[.weight, .unit]' top --event kgsl_mem_map --weight size)" "[$((60 * 3112960 + 8294400)),\"bytes\"]"
	run -1 pdb top --weight usage
	contains "$output" "not a number"
}

@test "events are never summed, and the heading names the others" {
	import_fixture arm64/simpleperf-kgsl
	run -0 pdb top
	equal "${lines[0]}" "kgsl:kgsl_mem_alloc: 873 samples"
	contains "${lines[1]}" "kgsl:kgsl_mem_free, kgsl:kgsl_mem_map"
}

@test "callers splits a function by caller and callee" {
	write_stacks
	equal "$(json '[.total_weight, (.callers[], .callees[] | .function, .weight)]' callers parse)" '[6,"main",6,"parse",4,"lex",4,"parse",4]'
	equal "$(pdb callers sys --format csv)" $'relation,samples,weight,function,dso,file\ncaller,3,3,read,[unknown],'
}

@test "a mistyped name gets a suggestion, and a filter that matches nothing says what there is" {
	import_fixture arm64/simpleperf-kgsl
	run -2 pdb flmae
	contains "$output" "did you mean 'flame'?"
	run -2 pdb top --limt 3
	contains "$output" "did you mean --limit?"
	run -2 pdb top --by thred
	contains "$output" "did you mean 'thread'?"
	run -1 pdb top --event kgsl_mem_aloc
	contains "$output" "did you mean 'kgsl_mem_alloc'?"
	run -1 pdb callers gpu_aloc
	contains "$output" "did you mean 'gpu_alloc'?"
	run -1 pdb callers DenoiseNode
	contains "$output" "cam::DenoiseNode::runKernel"
	run -1 pdb top --comm RenderThread,Nobody
	contains "$output" "JpegEncoder"
	run -1 pdb top --pid 1
	contains "$output" "107"
	run -1 pdb top --time 100,
	contains "$output" "times run from 0 to 2.8"
	run -1 pdb trace --cpu 7
	contains "$output" "the CPUs are 0, 1"
	run -1 pdb sql 'SELECT * FROM frees'
	contains "$output" "kgsl_mem_free"
}

@test "wrong usage exits 2" {
	write_stacks
	for words in '' 'top --limit -1' 'top --limit' 'top a b' 'top --time 3' 'top --time 3,1' 'top --focus (' \
		'top --kernel --user' 'top --cpu x' 'callers' 'import --arch vax' 'top --inline=yes' \
		'top --time 1K,' '--limit 1 top' 'symbolize -o -' 'trace --weight samples' 'leaks --weight size' \
		'report --normalize' 'diff perf.db perf.db --flame out -o out'; do
		read -ra words <<<"$words"
		run -2 pdb "${words[@]}"
	done
}

@test "every command has help with an example, within 80 columns" {
	local command count=0
	[[ $(pdb --version) =~ ^pdb\ [0-9]+\.[0-9]+\.[0-9]+ ]]
	for command in $(command_names); do
		run -0 pdb "$command" --help
		contains "$output" $'Examples:\n  '
		contains "$output" "  pdb $command"
		is_empty "$(pdb help "$command" | sed '/^Examples:/,/^$/d' | awk 'length > 80')"
		count=$((count + 1))
	done
	((count >= 13))
}

@test "names stay text in every format" {
	printf '=cmd|"x",<b>\033[31m 1\n' | pdb import - >/dev/null
	equal "$(json '.rows[0].function' top)" $'=cmd|"x",<b>\033[31m'
	contains "$(pdb top)" '=cmd|"x",<b>\x1b[31m'
	contains "$(pdb top --format csv)" '"'\''=cmd|""x"",<b>\x1b[31m",'
	contains "$(pdb top --format markdown)" '| =cmd\|"x",&lt;b&gt;\x1b\[31m |'
	run -1 pdb callers nothing
	lacks "$output" $'\033'
}

@test "a terminal gets colour and shortened names; a pipe and JSON get neither" {
	local name='ns::Parser<std::map<std::string, std::vector<int> > >::parse(std::string const&, int)'
	echo "main;$name 9" | pdb import - >/dev/null
	run -0 script -qec 'COLUMNS=70 TERM=xterm NO_COLOR= pdb top' /dev/null
	contains "$output" 'ns::Parser::parse '
	contains "$output" $'\033[1m'
	run -0 script -qec 'COLUMNS=70 NO_COLOR=1 pdb top' /dev/null
	lacks "$output" $'\033'
	[ "$(tr -d '\r' <<<"$output" | LC_ALL=C.UTF-8 wc -L)" -le 70 ]
	contains "$(COLUMNS=70 pdb top --full-names)" "$name"
	contains "$(script -qec 'COLUMNS=70 pdb top --format json' /dev/null)" "$name"
}

@test "-o writes what stdout would get, and a failed write is an error" {
	write_stacks
	pdb top -o table.txt
	pdb top | diff - table.txt
	run -1 bash -c 'pdb top >/dev/full'
	contains "$output" "No space left on device"
	import_fixture arm64/perf-kgsl
	is_empty "$({ pdb trace | head -n 1 >/dev/null; } 2>&1)"
}

@test "a capture works in place of a database, and leaves nothing behind" {
	local folder=$DATA/mips/perf-fp
	import_fixture mips/perf-fp
	mkdir scratch
	TMPDIR=scratch pdb top "$folder/perf.data" --symfs "$folder/sysroot" --kallsyms "$folder/kallsyms.xz" | diff <(pdb top) -
	is_empty "$(ls scratch)"
	contains "$(pdb top)" crc32_frame
}

@test "a missing or stale perf.db is pointed out" {
	cp "$DATA/mips/perf-fp/perf.data" .
	run -0 pdb top
	contains "$output" "\`pdb import\` would keep it"
	pdb import
	lacks "$(pdb top 2>&1)" "has changed"
	touch -d '+1 minute' perf.data
	contains "$(pdb top 2>&1)" "perf.data has changed"
}

@test "sql reads the views, and can write nothing" {
	import_fixture arm64/simpleperf-kgsl
	cp perf.db before
	equal "$(json '.rows[0].n' sql "SELECT count(*) n FROM kgsl_mem_alloc a JOIN frames f ON f.stack = a.sample_stack
		WHERE f.function LIKE '%createHistoryTexture%' AND usage = 'texture'")" 80
	equal "$(json '.rows' sql "SELECT function, self_samples FROM functions WHERE event LIKE '%map'")" '[{"function":"sim_new","self_samples":61}]'
	for query in 'DELETE FROM sample' "ATTACH 'other.db' AS o" "VACUUM INTO 'other.db'" 'SELECT 1; DROP TABLE stack'; do
		run ! pdb sql "$query"
	done
	cmp before perf.db
	[ ! -e other.db ]
}

@test "fields stay with their samples over many blocks, in or out of time order, however wide" {
	local step
	for step in 1 7919 -1; do
		# Event i happens at i microseconds and holds i; a prime step visits them all, scattered.
		# A step of -1 reverses each 5,000.
		awk -v step="$step" 'BEGIN {
			for (n = 0; n < 70000; n++) {
				i = step > 0 ? n * step % 70000 : n + 4999 - 2 * (n % 5000)
				printf "app-7 [000] .... 1.%06d: %s: value=%d tag=t%d", i, i % 3 ? "one" : "two", i, i
				for (f = 0; i == 3 && f < 150; f++)
					printf " f%d=%d", f, f
				print ""
			} }' | pdb import - >/dev/null
		pdb trace --format csv | awk -F, 'NR > 1 { print $10 }' | cut -d' ' -f1,2 |
			cmp - <(seq 0 69999 | sed 's/.*/value=& tag=t&/')
		equal "$(json '.rows[3].fields | [length, .f0, .f149]' trace --limit 4)" '[152,0,149]'
		equal "$(json .weight top --event two --weight value)" $((69999 * 23334 / 2))
	done
}

@test "every --focus and --ignore applies" {
	printf '%s\n' 'main;a;b 1' 'main;a 2' 'main;b 4' 'main;c 8' >in.folded
	equal "$(json .weight top in.folded --focus '^a$' --focus '^b$')" 1
	equal "$(json .weight top in.folded --ignore '^a$' --ignore '^b$')" 8
	equal "$(json .weight top in.folded --focus 'a$|b$' --ignore '^b$' --focus main)" 2
	contains "$(pdb top in.folded --ignore 'a$' --ignore b)" "what --ignore 'a\$' --ignore b keeps"
}

@test "no command drops a repeated option" {
	local command option count=0
	for command in $(command_names); do
		# Those with a value, but for the lists.
		for option in $(pdb help "$command" | grep -oP '^  (-., )?\K--[a-z-]+(?= (N|FILE|TEXT|PERCENT|DB|WHAT|SIZE|FROM,TO)( |$))'); do
			run -2 pdb "$command" "$option" 1 "$option" 2
			contains "$output" "$option takes one value, but was given '1' and '2'"
			count=$((count + 1))
		done
	done
	((count > 50))
	echo 'main 3' >in.folded
	equal "$(json .weight top in.folded --format json --limit 1 -n 1)" 3
}

@test "a pasted name is not taken for a pattern" {
	printf '%s\n' 'main;execute(int) 1' 'main;[unknown] 2' 'main;operator|(A, A) 4' 'main;work 8' >in.folded
	equal "$(json .weight top in.folded --focus 'execute(int)')" 1
	equal "$(json .weight top in.folded --focus '[unknown]')" 2
	equal "$(json .weight top in.folded --focus 'operator|(A, A)')" 4
	equal "$(json .weight top in.folded --ignore '[truncated]')" 15
}
