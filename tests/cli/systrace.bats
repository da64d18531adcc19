#!/usr/bin/env bats
# ftrace's text inside systrace's pages and `atrace -z`, which must answer as the bare text does.

load common
load text
load traces

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	unpack_trace x86_64/overrun.txt
}

same_as_text() {
	local command
	for command in trace sched spans; do
		equal "$(json .rows $command "$1" --limit 0)" "$(json .rows $command overrun.txt --limit 0)"
	done
}

# The viewer comes first, and its own code speaks of the tags that follow.
viewer() {
	printf '%s\n' '<!DOCTYPE html>' '<html>' '<title>Android System Trace</title>' '<script>'
	yes 'if (/^  <script class="trace-data"/.test(line) || /^  var linuxPerfData = "/.test(line)) n++;' | head -n 4000
	echo '</script>'
}

block() {
	echo '  <script class="trace-data" type="application/text">'
	cat
	echo '  </script>'
}

# gzip's deflate data, between zlib's header and its Adler-32.
zlib() {
	printf '\x78\x9c'
	gzip -n <"$1" | tail -c +11 | head -c -8
	printf '%b' "$(od -An -v -tu1 "$1" | awk '
		BEGIN { a = 1 }
		{ for (i = 1; i <= NF; i++) { a = (a + $i) % 65521; b = (b + a) % 65521 } }
		END { printf "\\x%02x\\x%02x\\x%02x\\x%02x", b / 256, b % 256, a / 256, a % 256 }')"
}

@test "a page with blocks" {
	{
		viewer
		block <overrun.txt
		printf '{"traceEvents": [], "metadata": {"clock-domain": "SYSTRACE"}}' | block
		echo '</html>'
	} >page.html
	same_as_text page.html
	equal "$(json '.warnings | length' trace page.html)" 1
	sed 's/$/\r/' page.html | iconv -t UTF-16 >windows.html
	same_as_text windows.html

	echo '{"traceEvents": [{"ph": "X"}]}' | block >>page.html
	contains "$(json .warnings trace page.html)" '1 block of the page'
}

@test "an old page, and the string cut out of it" {
	sed 's/$/\\n\\/' overrun.txt >string.txt
	same_as_text string.txt
	{ viewer && printf '%s\n' '<script>' "  var linuxPerfData = \"\\" && cat string.txt && printf '%s\n' '\n";' '</script>'; } >old.html
	same_as_text old.html
	lacks "$(json .warnings trace old.html)" skipped
}

@test "the page's list of threads gives their processes, and switches give names" {
	{
		viewer
		printf '%s\n' 'PROCESS DUMP' 'USER PID PPID VSZ RSS WCHAN PC S NAME COMM' 'u0_a1 50 1 9 9 0 0 S com.app app' \
			'USER      PID   TID CMD' 'u0_a1   50    50 com.app' 'u0_a1   50    51 Render Thread' | block
		printf '%s\n' '# tracer: nop' \
			'<...>-51 (-----) [000] d..3 1.0: sched_switch: prev_comm=x prev_pid=51 prev_prio=120 prev_state=S ==> next_comm=adbd next_pid=9 next_prio=120' \
			'<...>-9 (-----) [000] ...1 2.0: tracing_mark_write: B|9|<b>a</script>' | block
	} >page.html
	equal "$(json '[.rows[] | [.pid, .tid, .comm]]' trace page.html -e sched_switch)" '[[50,51,"Render Thread"]]'
	equal "$(json '[.rows[] | [.comm, .fields.message]]' trace page.html -e tracing_mark_write)" '[["adbd","B|9|<b>a</script>"]]'
}

@test "a page that is cut off gives its whole lines, and a message has the page's line number" {
	{ viewer && sed -n '1,12p; / sys_enter: /p' overrun.txt | head -n 20 | block; } >page.html
	head -n -1 page.html | head -c -8 >cut.html
	equal "$(json '.rows | length' trace cut.html)" 7
	contains "$(json .warnings trace cut.html)" 'cut off'
	sed '4020s/.*/what is this/' page.html >stray.html
	contains "$(json .warnings trace stray.html)" 'line 4020'
	viewer >empty.html
	refused empty.html 'holds no ftrace text'
}

@test "atrace -z, also as adb's terminal and Windows leave it" {
	{ printf 'capturing trace... done\nTRACE:\n' && zlib overrun.txt; } >packed
	same_as_text packed
	local ending
	for ending in '\r' '\r\r'; do
		LC_ALL=C sed -z "s/\\n/$ending\\n/g" packed >through-adb
		printf 'generic:/ $ ' >>through-adb
		same_as_text through-adb
	done
	head -c -1000 packed >short
	contains "$(json .warnings trace short)" 'cut off'
	equal "$(json '.rows[:100]' trace short --limit 0)" "$(json '.rows[:100]' trace overrun.txt --limit 0)"
	{ head -c -4 packed && printf 'oops'; } >damaged
	refused damaged 'zlib stream'
}

@test "recordings from devices" {
	need_shared_traces
	cd "$SHARED_TRACES"
	equal "$(json '[.events[] | select(.name | test("^(sched_switch|cpu_|sched_wakeup|tracing)")) | .samples] | sort' \
		info trace_surfaceflinger.html)" '[104,160,421,621,715]'
	equal "$(json '.rows[0].running' sched trace_surfaceflinger.html --tid 1165)" 15105000
	equal "$(json '.rows[0] | [.count, .total]' spans trace_surfaceflinger.html --span '^DrawFrame$')" '[1,10396000]'
	equal "$(json '.rows[0].running' sched android_systrace.txt --tid 11043)" 17743000
	equal "$(json '.rows[0] | [.count, .total]' spans compressed_atrace_data.txt --span '^DrawFrame$')" '[14,85446000]'
	equal "$(json '[(.rows | length), .warnings]' trace trace_systrace.html)" '[10,[]]'
	equal "$(json '[(.rows | length), .warnings]' trace trace_legacy_systrace.html)" '[15,[]]'
}
