#!/usr/bin/env bats
# `pdb browse`, in a tmux of its own.

load common

terminal() {
	tmux -u -f /dev/null -S "$BATS_TEST_TMPDIR/tmux" "$@"
}

teardown() {
	terminal kill-server 2>/dev/null || true
	check_json_answered
}

# start ARGUMENT...: at 80×24. The shell notes the terminal's modes before and after, and the status.
start() {
	rm -f status
	cat >session <<-END
		stty -g >modes
		echo before the browser
		sh -c 'echo \$\$ >pid && exec pdb browse "\$@"' sh ${*@Q}
		code=\$?
		stty -g >>modes
		echo "left with \$code"
		exec sleep 600
	END
	terminal kill-server 2>/dev/null || true
	until terminal new-session -d -x 80 -y 24 bash session 3>&-; do sleep 0.1; done
}

screen() {
	terminal capture-pane -p "$@"
}

# sees PATTERN: waits until a line of the screen matches.
sees() {
	local tries
	for ((tries = 0; tries < 400; tries++)); do
		screen -J | grep -qE -- "$1" && return
		sleep 0.05
	done
	echo "no line matches '$1':"
	screen
	return 1
}

press() {
	terminal send-keys "$@"
}

# leaves_with COMMAND
leaves_with() {
	press q
	sees '^left with 0'
	equal "$(screen -J | grep '^pdb ' | sed 's/ *$//')" "$1"
}

open_profile() {
	import_fixture x86_64/perf-fp --source-dir "$ROOT/scripts/capture/workloads"
	start
	sees '^Functions'
}

@test "it opens on the rows of top, and sorts them either way" {
	open_profile
	sees 'q quit$'
	equal "$(screen | awk 'NR > 3 && NR < 12 { print $1, $2, $3, $4 }')" \
		"$(pdb top | awk 'NR > 3 && NR < 12 { print $1, $2, $3, $6 }')"
	press s
	sees '\*Total'
	leaves_with 'pdb top --sort total'
}

@test "a search leads to a function's callers, its code, and back" {
	open_profile
	press /acl_m Enter Enter
	sees '^Callers and callees of acl_match'
	sees '^caller +100.00% +7.55% +105  filter_flows'
	press Up Enter
	sees '^callee .* acl_match'
	press BSpace Down a
	sees '^Code of acl_match'
	sees 'samples of its own'
	press s
	sees 'Line +Source'
	press BSpace
	sees '^Callers and callees of acl_match'
	press /nothing Enter
	sees "nothing here matches 'nothing'"
	leaves_with 'pdb callers acl_match'
}

@test "the tree opens and closes, and a search opens what hides its match" {
	open_profile
	press t
	sees '\+ .*filter_flows'
	lacks "$(screen)" acl_match
	press /acl_ Enter
	sees '7.55% +7.55% .*acl_match'
	press Left Left
	sees '\+ .*filter_flows'
	press r Right
	sees '^Tree of callers'
	sees 'verify_frames'
	leaves_with 'pdb tree --reverse'
}

@test "the flame graph's widths are shares, and it zooms" {
	open_profile
	press F
	sees '^▏link_layer {29}▏net_layer {12}▏app_layer'
	press /net_layer Enter z
	sees '^▶net_layer *$'
	sees '28.47% total'
	leaves_with 'pdb flame --icicle --root none --no-inline'
}

@test "choosing a thread or an event narrows every view, and the command" {
	import_fixture x86_64/perf-server-system -o 'my run.db'
	local tid
	tid=$(json '.rows[] | select(.thread == "database").tid' top --by thread 'my run.db')
	start 'my run.db' --time 0,5
	sees 'w why'
	press T /database Enter Enter
	sees "with .*--tid $tid"
	press e /off-cpu Enter Enter
	sees '^off-cpu: '
	press w
	sees "^database $tid: "
	press BSpace
	leaves_with "pdb top 'my run.db' --time 0,5 --tid $tid --event off-cpu"
}

@test "leaks and diff are there where the data has them" {
	open_profile
	press L
	sees 'no allocations were recorded'
	press '?'
	sees 'L  Leaks \(not recorded\)'
	import_fixture arm64/simpleperf-kgsl -o camera.db
	start camera.db --base camera.db
	sees '^Functions'
	press L
	sees '^Likely leak: cam::DenoiseNode::createHistoryTexture'
	press d
	sees 'both sides hold the same samples'
	leaves_with 'pdb diff camera.db camera.db --limit 0'
}

@test "it follows a resize, down to a few cells" {
	open_profile
	terminal resize-window -x 132 -y 40
	sees '^Functions {110,}1/24$'
	for key in a t F T '?'; do
		terminal resize-window -x 4 -y 2
		press f "$key" Down
		terminal resize-window -x 60 -y 10
		sees '^.{50,54}q quit$'
	done
	leaves_with 'pdb top'
}

@test "NO_COLOR leaves no colour" {
	local colour=$'\033''\[[0-9;]*3[1-6]m'
	NO_COLOR='' open_profile
	screen -e | grep -q "$colour"
	NO_COLOR=1 start
	sees '^Functions'
	press a
	sees '^Code of'
	sees 'pktparse.c'
	run -1 grep "$colour" <(screen -e)
}

@test "the terminal is given back after any signal" {
	local signal
	import_fixture x86_64/perf-fp
	ulimit -c 0
	for signal in HUP INT QUIT TERM ABRT USR1 ALRM; do
		start
		sees '^Functions'
		kill -s "$signal" "$(<pid)"
		sees '^left with [1-9]'
		sees '^before the browser'
		equal "$signal $(uniq modes | wc -l)" "$signal 1"
		equal "$(terminal display -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}')" '0 1 0'
	done
}

@test "names stay text" {
	printf 'main;\033[2Jwiped\033]0title\007 9\nmain;-x 5\nmain;日本語%%s%%n 3\n' | pdb import -
	start
	sees '\\x1b\[2Jwiped\\x1b\]0title\\x07'
	sees '日本語%s%n'
	press F
	sees '▏\\x1b\[2Jwiped'
	press f Down a
	sees '^-x in '
	leaves_with 'pdb annotate -- -x'
}

@test "without a terminal that will do, it says so" {
	import_fixture x86_64/perf-fp
	run -1 pdb browse </dev/null
	contains "$output" 'browse needs a terminal'
	run -1 script -qec 'TERM=dumb pdb browse' /dev/null
	contains "$output" "cannot draw on a terminal of the kind 'dumb'"
}
