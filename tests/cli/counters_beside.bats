#!/usr/bin/env bats
# pdb import CAPTURE LOG: one run on one time axis, or the reason why not.

load common
load counters

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	clocked_run work:0:3000 >capture
}

# uptime_log FIRST_SECOND
uptime_log() {
	local second
	for second in 0 1 2; do printf '%d.50 1.00\nMemFree: %d kB\n' $(($1 + second)) $((10 + second)); done
}

# placed ARGUMENT...: the number of runs, and the times of the log's points.
placed() {
	pdb import "$@" -o both.db >/dev/null 2>&1
	echo "$(json '.runs | length' info both.db) $(json '[.rows[].time * 10 | round / 10]' counters both.db --list)"
}

@test "uptime places a log, in either order, and leaves the profile as it was" {
	uptime_log 99 >log
	equal "$(placed capture log)" "1 [-0.5,0.5,1.5]"
	equal "$(placed log capture)" "1 [-0.5,0.5,1.5]"
	equal "$(placed --concat log capture)" "1 [-0.5,0.5,1.5]"
	equal "$(placed capture - <log)" "1 [-0.5,0.5,1.5]"
	equal "$(json . top both.db --time 1,2)" "$(json . top capture --time 1,2)"
	equal "$(sqlite3 both.db 'SELECT run, time FROM counters LIMIT 1')" "1|99500000000"
	contains "$(json '.runs[0].facts.log' info both.db)" "starts at -0.500 s, by uptime"
	equal "$(placed --separate capture log)" "2 [0,1,2]"
}

@test "each log joins the capture before it" {
	START=500 clocked_run work:0:3000 >second
	uptime_log 100 >first.log
	uptime_log 501 >second.log
	equal "$(placed capture first.log second second.log)" "2 [0.5,1.5,2.5,1.5,2.5,3.5]"
	equal "$(json '[.rows[].run]' counters both.db)" "[1,2]"
}

@test "a log that cannot be placed says why, and --offset places it" {
	uptime_log 900 >late
	printf 'time,x\n0,1\n1,2\n' >own
	printf 'time,x\n2026-01-02T03:04:05Z,1\n2026-01-02T03:04:06Z,2\n' >wall
	contains "$(pdb import capture late 2>&1)" "begins 798 s after the capture"
	contains "$(pdb import capture own 2>&1)" "count from its own start"
	contains "$(pdb import capture wall 2>&1)" "perf record -k mono"
	contains "$(pdb info)" "3,000 samples over 3.00 s"
	contains "$(json '.warnings[0]' counters)" "wall is a run of its own"
	equal "$(placed capture wall)" "2 [0,1]"
	equal "$(placed capture wall --offset 1.5)" "1 [1.5,2.5]"
	equal "$(placed capture own --offset -10m)" "1 [-600,-599]"
	run -2 pdb import own --offset 1
	contains "$output" "give both"
}

# wall_log ZONE SECOND COUNT [FORMAT]: a table with a row each second.
wall_log() {
	echo time,x
	seq -f @%.0f "$2" $(($2 + $3 - 1)) | TZ=$1 date -f - "+${4:-%F %T},1"
}

@test "perf's clock data places a log of wall-clock times, as perf script tells them" {
	perf record -q -N -k mono -e cpu-clock -o perf.data -- sh -c 'seq 300000 >/dev/null' 2>/dev/null ||
		skip "perf cannot record here"
	local first second wanted
	first=$(TZ=UTC perf script -F tod -i perf.data | sed -n 1p)
	first=$(TZ=UTC date -d "$first" +%s.%N) second=${first%.*}
	wanted=$(jq -nc "[-1, 0, 1 | . - 0.${first#*.}]")
	# is_placed ARGUMENT...
	is_placed() {
		pdb import perf.data "$@" -o both.db >/dev/null 2>&1
		equal "$(json "[[.rows[:3][].time], $wanted] | transpose | map(.[0] - .[1] | fabs < 0.001) | all" counters both.db --list)" true
	}
	wall_log UTC $((second - 1)) 3 %FT%TZ >utc
	is_placed utc
	wall_log JST-9 $((second - 1)) 3 >tokyo
	TZ=JST-9 is_placed tokyo
	TZ=UTC is_placed tokyo --zone +09:00
	contains "$(TZ=UTC pdb import perf.data tokyo 2>&1)" "only with --zone=+09:00"
	wall_log UTC $((second - 200000)) 3 >old
	contains "$(TZ=UTC pdb import perf.data old 2>&1)" "not taken together"
}
