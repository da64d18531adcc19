#!/usr/bin/env bats
# Labels, merged databases, and the run that is unlike the others.

load common

# device NAME WORK CRC: NAME.folded, with so many samples in each of two functions.
device() {
	printf 'main;work %d\nmain;crc %d\n' "$2" "$3" >"$1.folded"
}

@test "labels are given at import, set and taken away later, and are the same in SQL" {
	import_fixture mipsel/perf-fp --label firmware=2.0 --label 'note=a=b, "c"'
	local host
	host=$(json '.runs[0].facts.hostname' info)
	equal "$(json '.runs[0].labels | del(.date, .kernel)' info)" \
		'{"arch":"mips","firmware":"2.0","host":"'"$host"'","note":"a=b, \"c\""}'
	pdb annotate crc32_frame >before.txt
	pdb label perf.db firmware=2.1 note= host=ap-17
	equal "$(json '.rows[0].labels | del(.date, .kernel)' label)" '{"arch":"mips","firmware":"2.1","host":"ap-17"}'
	equal "$(sqlite3 perf.db 'SELECT key, value FROM labels ORDER BY key')" \
		"$(json '.rows[0].labels | to_entries[] | "\(.key)|\(.value)"' label)"
	equal "$(pdb annotate crc32_frame)" "$(<before.txt)"
	run -2 pdb label perf.db firmware
	run -2 pdb label perf.db a=1 a=2
	lacks "$(pdb info --format markdown)" ap-17
}

# The rows of each documented view, without the ids that a merge changes.
contents() {
	local of="run = $2"
	sqlite3 "$1" "SELECT format, start_time, end_time FROM runs WHERE $of;
		SELECT kind, count, message FROM notes WHERE $of;
		SELECT event, samples, weight FROM events WHERE $of ORDER BY 1;
		SELECT time, tid, duration, state, waker FROM thread_states WHERE $of ORDER BY 1, 2, 3, 4;
		SELECT name, tid, time, duration FROM spans WHERE $of ORDER BY 1, 2, 3, 4;
		SELECT name, instance, time, value FROM counters WHERE $of ORDER BY 1, 2, 3, 4"
}

@test "a merged database holds each run whole" {
	import_fixture x86_64/perf-server -o 1.db
	import_fixture mipsel/perf-kmem-dwarf -o 2.db
	printf '%s\n' time,rss 0,5.5 10,6 | pdb import - -o 3.db
	import_fixture arm/perf-fp -o 4.db
	import_fixture x86_64/perf-server-system -o 5.db
	pdb import --add 1.db 2.db -o all.db
	pdb import --add 3.db 4.db 5.db -o all.db
	local run event
	for run in 1 2 3 4 5; do
		equal "$(contents all.db $run | cksum)" "$(contents $run.db 1 | cksum)"
		for event in $(sqlite3 $run.db 'SELECT event FROM events WHERE samples AND NOT derived'); do
			equal "$(json '.rows[] | del(.run)' trace all.db --run $run --event "$event" --limit 0 | cksum)" \
				"$(json '.rows[] | del(.run)' trace $run.db --event "$event" --limit 0 | cksum)"
		done
	done
	equal "$(json '.rows[] | del(.run)' why all.db --run 5 --comm server)" "$(json '.rows[] | del(.run)' why 5.db --comm server)"
	equal "$(json '[.rows[] | [.bytes, .stack]]' leaks all.db --run 2)" "$(json '[.rows[] | [.bytes, .stack]]' leaks 2.db)"
	equal "$(pdb annotate crc32_frame all.db --run 4 -e cpu-clock | sed -n '/^crc32_frame in/,$p')" \
		"$(pdb annotate crc32_frame 4.db | sed -n '/^crc32_frame in/,$p')"
}

@test "adding captures gives what importing them together does, and labels only the new runs" {
	local folder=$DATA/mipsel/perf-fp
	import_fixture mipsel/perf-fp --add --label firmware=1
	import_fixture mipsel/perf-fp --add --label firmware=2
	pdb import "$folder/perf.data" "$folder/perf.data" --symfs "$folder/sysroot" --kallsyms "$folder/kallsyms.xz" -o both.db
	equal "$(json .rows top --by line)" "$(json .rows top both.db --by line)"
	equal "$(json '[.rows[].labels.firmware]' label)" '["1","2"]'
	run -1 pdb import --add perf.db
	contains "$output" "inputs"
}

@test "a database of format 1 can be added to and labelled" {
	local old=("$DATA"/format-1/*.db*) file
	for file in "${old[@]}"; do
		xz -dcf "$file" >old.db
		cp old.db labelled.db
		pdb label labelled.db firmware=1
		rm -f merged.db
		pdb import --add old.db -o merged.db
		equal "$(json .rows top merged.db)" "$(json .rows top old.db)"
		equal "$(json .rows trace merged.db --limit 200)" "$(json .rows trace old.db --limit 200)"
		equal "$(json .rows top labelled.db --where firmware=1)" "$(json .rows top old.db)"
	done
}

@test "runs that are added at the same moment are all kept" {
	local n pids=()
	for n in 1 2 3 4 5 6; do
		device $n $n 0
		pdb import --add $n.folded &
		pids+=($!)
	done
	for n in "${pids[@]}"; do wait "$n"; done
	equal "$(json .samples top)" 21
}

@test "diff compares two labels of one database" {
	local n
	for n in 1 2 3; do
		device old$n $((1000 + n)) $((500 + n))
		device new$n $((1000 + n)) $((1000 + n))
	done
	pdb import old?.folded --label firmware=2.0 -o all.db
	pdb import --add new?.folded --label firmware=2.1 -o all.db
	equal "$(json '.rows[] | select(.verdict == "slower") | [.function, .before, .after]' \
		diff all.db --before firmware=2.0 --after firmware=2.1)" '["crc",502,1002]'
	run -1 pdb diff all.db --before firmware=2.0 --after firmware=3
	contains "$output" '2.0, 2.1'
	run -1 pdb diff all.db --before firmware=2.0 --after firmware=2.0
	contains "$output" 'both'
	run -2 pdb diff all.db --before firmware=2.0
}

@test "outliers names the odd run and its function, and not one that is only small or long" {
	local n
	for n in {1..9}; do device "$n" $((9000 + 20 * n)) 1000; done
	device long 90000 10000
	device odd 6000 4000
	device small 3 2
	pdb import ./*.folded
	equal "$(json '[.outliers, (.rows[0] | .run, (.distance | round), (.functions[] | [.function, .share]))] | .[3:] |= sort' outliers)" \
		'[1,11,30,["crc",40],["work",60]]'
	contains "$(pdb outliers)" odd.folded
	run -1 pdb outliers 1.folded
	contains "$output" '3 runs'
}
