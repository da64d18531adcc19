#!/usr/bin/env bats
# pdb export --format trace-event, and what comes back when it is imported.

load common

SPANS='[.rows[] | [.name, .pid, .tid, .timestamp, .duration, .depth]] | sort[]'
STATES='[.rows[] | [.pid, .tid, .time, .duration, .state, .cpu, .waker]] | sort[]'
POINTS='[.rows[] | [.name, .instance, .time, .value]] | sort[]'
EVERY_PHASE=$ROOT/tests/fuzz/inputs/trace_event/every-phase

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	pdb import "$DATA/traces/x86_64/frames.dat.xz" -o frames.db
	import_fixture x86_64/perf-server-system -o server.db
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	ln -s "$BATS_FILE_TMPDIR"/*.db .
}

# comes_back FILTER ORIGINAL COMMAND...: the command says the same of out.json.
comes_back() {
	local filter=$1 original=$2
	shift 2
	equal "$(json "$filter" "$@" out.json)" "$(json "$filter" "$@" "$original")"
}

@test "a kernel trace's spans and thread states come back" {
	pdb export frames.db --format trace-event -o out.json
	comes_back "$SPANS" frames.db spans --list
	comes_back '.rows[] | [.name, .count, .total, .self, .unfinished]' frames.db spans
	comes_back "$STATES" frames.db sched --list
	comes_back '.rows | sort_by(.tid)[] | [.comm, .switches, .delay]' frames.db sched
	comes_back '[.rows[] | [.weight, .state, .tid]] | sort' frames.db why --span '^frame$'
}

@test "samples come back with their stacks, weights, times and CPUs" {
	pdb export server.db -o out.trace.json
	mv out.trace.json out.json
	# A thread has only its last name.
	equal "$(pdb export out.json | cut -d ';' -f 2- | sort)" "$(pdb export server.db | cut -d ';' -f 2- | sort)"
	comes_back '[.rows[] | [.time, .cpu, .pid, .tid, .weight]] | sort[]' server.db trace --event cpu-clock
	comes_back '[.unit, .rows[:20][].function]' server.db top
	comes_back "$STATES" server.db sched --list
	lacks "$(pdb sched out.json 2>&1; pdb why out.json --comm server 2>&1)" 'no wakeups'
}

@test "asynchronous and unfinished spans, instants and counters come back" {
	pdb export "$EVERY_PHASE" --format trace-event >out.json
	comes_back '[.rows[] | [.name, .pid, .tid, .time, .duration]] | sort[]' "$EVERY_PHASE" spans --list
	equal "$(json '[.rows[].depth]' spans out.json --list --span 'request|parse')" '[0,0,1]'
	comes_back "$POINTS" "$EVERY_PHASE" counters --list
	protoc --proto_path="$BATS_TEST_DIRNAME/perfetto" --encode=Trace trace.proto \
		<"$BATS_TEST_DIRNAME/perfetto/kernel.txtpb" >trace
	pdb export trace --format trace-event >out.json
	comes_back '.rows | sort_by(.name, .instance)[] | [.name, .unit, .instance, .mean, .total]' trace counters
}

@test "a span across lost events is no long one" {
	pdb export - --format trace-event >out.json <<-'END'
		app-7 [000] .... 0.500000: tracing_mark_write: hello
		app-7 [000] .... 1.000000: tracing_mark_write: B|7|frame
		app-7 [000] .... 1.000100: tracing_mark_write: C|7|queue|1
		CPU:0 [LOST 9 EVENTS]
		app-7 [000] .... 9.000000: tracing_mark_write: E|7
	END
	equal "$(jq -c '[.traceEvents[] | select(.name == "frame") | [.ph, .ts, .args.end]]' out.json)" \
		'[["B",1000000,null],["E",1000100,"not recorded"]]'
	equal "$(json '.rows[] | [.time, .duration, .status]' spans out.json --list)" '[0.5,null,"lost"]'
}

@test "a ring buffer that overran, and function_graph, come back" {
	local name
	for name in overrun graph; do
		pdb import "$DATA/traces/x86_64/$name.dat.xz" -o $name.db
		pdb export $name.db --format trace-event -o out.json
		comes_back '[.rows[] | [.name, .tid, .time, .duration, .status == "lost"]] | sort[]' $name.db spans --list
	done
}

@test "the slices of each track nest, as viewers need" {
	pdb export frames.db --format trace-event -o out.json
	equal "$(jq '[.traceEvents[] | select(.ph == "X") | .from = (.ts * 1000 | round) | .to = .from + (.dur * 1000 | round)]
		| group_by(.tid) | map(sort_by(.from, -.to) | reduce .[] as $slice ({open: [], bad: 0};
			.open |= map(select(. > $slice.from)) | .bad += (.open | map(select(. < $slice.to)) | length)
			| .open += [$slice.to]) | .bad) | add' out.json)" 0
	equal "$(jq -c '[.traceEvents[] | select(.name == "frame") | [.pid, .tid]] | unique' out.json)" '[[105,105]]'
	contains "$(jq -r '.traceEvents[] | select(.ph == "M") | .args.name' out.json)" "frames 105: state"
}

@test "the filters apply, and --time cuts what crosses its edge" {
	pdb export frames.db --format trace-event --tid 105 --time 0.2,0.3 -o out.json
	equal "$(json '[.rows[] | [.tid, .running + .runnable + .sleeping + .uninterruptible + .unknown]]' sched out.json)" '[[105,100000000]]'
	equal "$(json '.rows[0].total' spans out.json --span '^frame$')" "$(json '.rows[0].total' spans frames.db --span '^frame$' --time 0.2,0.3)"
	pdb export frames.db --format trace-event --span '^frame$' --slowest 1 -o out.json
	equal "$(json '[.rows[] | [.name, .total]]' spans out.json)" "$(json '[.rows[] | [.name, .max]]' spans frames.db --span '^frame$')"
	run -1 pdb export frames.db --format trace-event --comm nobody
	contains "$output" nobody
}

@test "the file is as private as its input, and names stay text" {
	printf 'a"\\\e-7 [000] .... 1.000000: tracing_mark_write: I|7|</script>"\\\xff\n' >markers
	chmod 600 markers
	pdb export markers --format trace-event -o out.json
	equal "$(stat -c %a out.json)" 600
	equal "$(jq -r '.traceEvents[] | select(.ph == "i") | .name' out.json)" $'</script>"\\\xef\xbf\xbd'
}

@test "what has no one timeline is refused, and leaves no file" {
	echo 'main;f 3' >folded
	run -1 pdb export folded --format trace-event -o out.json
	contains "$output" "has no times"
	[[ ! -e out.json ]]
	pdb import "$EVERY_PHASE" "$DATA/traces/x86_64/frames.dat.xz" -o two.db
	run -1 pdb export two.db --format trace-event
	contains "$output" "choose one of the 2 runs with --run"
	pdb export two.db --format trace-event --run 2 -o out.json
	comes_back "$SPANS" frames.db spans --list
}

@test "an export replaces an earlier export, but no recorded trace" {
	pdb export frames.db --format trace-event -o out.json
	pdb export server.db --format trace-event -o out.json
	printf '{"traceEvents":[\n{"ph":"i","ts":1}]}' >recorded.json
	run -1 pdb export frames.db --format trace-event -o recorded.json
	contains "$output" "is a capture"
}
