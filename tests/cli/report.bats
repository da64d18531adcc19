#!/usr/bin/env bats
# What the page shows is tested in a browser, by tests/browser/report.test.js.

load common

# part ID: the bytes of that part of report.html. gzip reads them with its header for zlib's.
part() {
	{
		printf '\037\213\010\0\0\0\0\0\0\0'
		sed -n "s|^<script type=\"application/octet-stream\" id=\"$1\">\(.*\)</script>\$|\1|p" report.html |
			base64 -d | tail -c +3
	} | gzip -dc 2>/dev/null || true
}

@test "the report is the same each time, and refers to nothing outside itself" {
	import_fixture x86_64/perf-fp
	pdb report -o report.html
	pdb report | cmp - report.html
	contains "$(grep Content-Security-Policy report.html)" "default-src 'none'"
	lacks "$(grep Content-Security-Policy report.html)" unsafe
	run ! grep -E 'https?:|src=|href=|url\(|^import ' report.html
}

@test "it holds every event with info's counts, or only the one that is named" {
	import_fixture x86_64/perf-group
	pdb report -o report.html
	equal "$(part profile-data | jq -c '[.events[] | [.name, .samples, .weight]]')" \
		"$(json '[.events[] | select(.samples > 0) | [.name, .samples, .weight]]' info)"
	pdb report --event cpu-clock -o report.html
	equal "$(part profile-data | jq '.events | length')" 1
}

@test "an event that was split by kind of core is one" {
	pdb report "$DATA/hybrid/before.data.xz" -o report.html
	equal "$(part profile-data | jq -c '[.events[] | [.name, .samples]]')" '[["cycles:P",440]]'
	pdb report "$DATA/hybrid/before.data.xz" --event cpu_core -o report.html
	equal "$(part profile-data | jq -c '[.events[] | [.name, .samples]]')" '[["cpu_core/cycles/P",400]]'
}

@test "a field can be the weight" {
	import_fixture x86_64/perf-kmem
	pdb report --event kmalloc --weight bytes_alloc -o report.html
	equal "$(part profile-data | jq -c '.events[0] | [.unit, .weight]')" \
		"$(json '["bytes", .weight]' top --event kmalloc --weight bytes_alloc)"
}

@test "--annotate says how many functions' code it holds" {
	import_fixture x86_64/perf-fp
	pdb report --annotate 2 -o report.html
	listed=$(grep -o 'id="code-data-[0-9]*' report.html | tr -dc '0-9\n' | jq -sc .)
	equal "$(part profile-data | jq -c --argjson ids "$listed" '[.functions[$ids[]].name]')" \
		"$(json '[.rows[].function]' top --limit 2)"
	pdb report --annotate 0 -o report.html
	run ! grep 'id="code-data' report.html
}

@test "leaks are there when the capture has allocations" {
	import_fixture x86_64/perf-malloc
	pdb report -o report.html
	equal "$(part leak-data-0 | jq -c '[.outstanding.count, ([.rows[].bytes] | add)]')" '[93,445776]'
}

@test "losses are in the page and on stderr, once" {
	import_fixture x86_64/perf-lost
	run --separate-stderr -0 pdb report -o report.html
	# shellcheck disable=SC2154 # run sets it
	equal "$(grep -c 'records lost' <<<"$stderr")" 1
	equal "$(part profile-data | jq '[.warnings[] | select(test("records lost"))] | length')" 1
}

@test "a failure leaves no file, and a database is never replaced" {
	import_fixture x86_64/perf-fp
	run -1 pdb report --base missing.db -o report.html
	contains "$output" missing.db
	run -2 pdb report --source-map nothing -o report.html
	run -1 pdb report --comm nobody -o report.html
	[[ ! -e report.html ]]
	run ! pdb report -o perf.db
	pdb top >/dev/null
}
