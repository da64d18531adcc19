#!/usr/bin/env bats
# A database is trusted no more than a capture. The fuzzer's target `database` goes further.

load common

COMMANDS=(info top 'callers main' flame 'diff perf.db' leaks 'annotate crc32_frame' trace 'report -o page.html'
	export 'sql SELECT*FROM"samples"' 'sql SELECT*FROM"frames"' 'sql SELECT*FROM"functions"'
	'sql SELECT*FROM"kgsl_mem_alloc"' symbolize)
ENDLESS='WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n) SELECT id FROM n WHERE id < 0'

setup_file() {
	pdb import "$DATA/x86_64/perf-zstd/perf.data" "$DATA/arm64/perf-kgsl/perf.data.xz" \
		--symfs "$DATA/x86_64/sysroot" -o "$BATS_FILE_TMPDIR/good.db"
}

# edit [SQL]: perf.db is the good database after that.
edit() {
	echo "after: ${1:-nothing}"
	cp "$BATS_FILE_TMPDIR/good.db" perf.db
	sqlite3 perf.db "${1:-}"
}

# damage [SQL]: the same, with checksums that hide the change.
damage() {
	edit "$@"
	reseal perf.db
}

# damage_format_1 SQL
damage_format_1() {
	echo "after, in format 1: $1"
	xzcat "$DATA/format-1/perf.db.xz" >perf.db
	sqlite3 perf.db "$1"
}

# try COMMAND: sets $status, and leaves its messages in `errors`. The time limit is for hangs.
try() {
	local words
	read -ra words <<<"$1"
	status=0
	timeout 120 pdb "${words[@]}" perf.db >output 2>errors || status=$?
}

# refused_by MESSAGE COMMAND...
refused_by() {
	local message=$1 command
	shift
	cp perf.db before
	for command; do
		try "$command"
		equal "$command: $status" "$command: 1"
		contains "$(<errors)" "$message"
	done
	cmp before perf.db
}

@test "every command takes the sound database, with the user's own additions" {
	local command
	edit 'CREATE TABLE mine (x); CREATE INDEX by_path ON source_file (path); CREATE VIEW own AS SELECT 7 AS n;
		ANALYZE; VACUUM'
	for command in "${COMMANDS[@]}"; do
		try "$command"
		equal "$command: $status" "$command: 0"
	done
	equal "$(json '.rows[0].n' sql 'SELECT n FROM own')" 7
}

@test "every command refuses a foreign, newer or cut-off one" {
	damage 'PRAGMA user_version = 99'
	refused_by 'perf.db: written by a newer pdb, in format version 99' "${COMMANDS[@]}"
	damage 'PRAGMA application_id = 7'
	refused_by 'perf.db: not a pdb database' "${COMMANDS[@]}"
	damage
	truncate -s -16384 perf.db
	refused_by 'perf.db: ' "${COMMANDS[@]}"
}

@test "an id that dangles in any small table is found on opening" {
	local place
	for place in fact.run note.run run_event.{run,event} field.event process.run thread.process dso.run \
		function.dso unwind_tally.{run,dso}; do
		damage "INSERT INTO note (run, kind, count, message, name) VALUES (1, 'remark', 1, '', 'cut_off');
			INSERT INTO unwind_tally (run, outcome, samples) VALUES (1, 'complete', 1);
			UPDATE ${place%.*} SET ${place#*.} = 1e9 WHERE id = 1"
		refused_by "perf.db: the database is damaged: table ${place%.*}" info
	done
	for place in 'DELETE FROM function WHERE id = 2' 'UPDATE stack_block SET id = id + 1e6' 'UPDATE dso SET kind = 7' \
		'UPDATE thread SET process = NULL'; do
		damage "$place"
		refused_by 'perf.db: the database is damaged' top
	done
	# Each is a first row with one number that is far too large.
	for place in frame:{FFFF7F000100,01FFFF7F0100} \
		location:{FFFF7F00010000000101000000,010001000000FFFF7F01000000,01000100000001FFFF7F000000}; do
		damage "UPDATE catalog_copy SET rows = CAST(x'${place#*:}' || rows AS BLOB) WHERE name = '${place%:*}'"
		refused_by "perf.db: the database is damaged: table ${place%:*}" info
	done
	damage "UPDATE catalog_copy SET rows = CAST(rows || x'01' AS BLOB)"
	refused_by 'damaged: table catalog_copy: a row is cut off' info
	for place in 'UPDATE stack SET parent = id WHERE id = 5' 'UPDATE stack SET location = 1e9 WHERE id = 1' \
		'DELETE FROM stack WHERE id = 3'; do
		damage_format_1 "$place"
		refused_by 'perf.db: the database is damaged: table stack' top
	done
}

@test "a stack that is its own parent, is nowhere or is too deep is found by the commands that read stacks" {
	local change
	for change in parent_base=1 location_base=1e9; do
		damage "UPDATE stack_block SET $change WHERE id = 1; UPDATE coarse_stack_block SET $change WHERE id = 1"
		refused_by stack "${COMMANDS[@]:1}"
		contains "$(<errors)" 'the database is damaged'
	done
	damage_format_1 'WITH RECURSIVE n(id) AS (SELECT max(id) FROM stack UNION ALL SELECT id + 1 FROM n LIMIT 65536)
		INSERT INTO stack SELECT id + 1, id, 1 FROM n'
	refused_by 'damaged: table stack: a stack is deeper than the limit' export
}

@test "damage in a large table is found by the commands that read it" {
	local change
	for change in "UPDATE total_block SET totals = x'ff7f02010202'" 'DELETE FROM total_block' \
		"UPDATE total_block SET totals = totals || x'80'" 'UPDATE total_block SET event = 1e9'; do
		damage "$change"
		refused_by 'damaged: table total_block' 'top --by line' symbolize
		damage "${change/total_block/coarse_total_block}"
		refused_by 'damaged: table coarse_total_block' top flame
	done
	for change in 'DELETE FROM sample_block' 'UPDATE sample_block SET '{row_count=513,time_width=11,time_base=-9e15} \
		'UPDATE sample_block SET '{event,thread,stack,context}'_base = 1e9' \
		'UPDATE sample_block SET time_digits = substr(time_digits, 2)'; do
		damage "$change"
		refused_by 'damaged: table sample_block' 'top --by cpu' trace leaks
	done
	refused_by 'damaged: table sample_block' 'sql SELECT*FROM"samples"'
	for change in 'DELETE FROM field_block' 'UPDATE field_block SET location_base = 1e9' 'DELETE FROM block_value'; do
		damage "$change"
		refused_by 'damaged: table ' trace 'leaks --by usage' 'sql SELECT*FROM"kgsl_mem_alloc"'
	done
	for change in 'DELETE FROM sample_block' 'UPDATE sample_block SET samples = substr(samples, 1, 99)' \
		'UPDATE sample_block SET samples = samples || samples' "UPDATE sample_block SET samples = x'03017f0001'"; do
		damage_format_1 "$change"
		refused_by 'damaged: table sample_block' 'top --by cpu' trace symbolize
	done
	for change in event thread stack; do
		damage_format_1 "UPDATE sample SET $change = 1e9 WHERE id % 100 = 0"
		refused_by 'damaged: table sample' 'sql SELECT*FROM"samples"'
	done
	for change in run event location; do
		damage "UPDATE leaf_total SET $change = NULL WHERE rowid = 2"
		refused_by 'damaged: table leaf_total' 'sql SELECT*FROM"functions"'
	done
	damage 'DELETE FROM code_name'
	refused_by 'damaged: table code_name' 'annotate crc32_frame'
}

@test "nothing can stand in for a table" {
	local change
	for change in "DROP TABLE sample_block; CREATE VIEW sample_block AS $ENDLESS" \
		"DROP TABLE code; CREATE VIEW Code AS $ENDLESS" \
		'DROP TABLE note; CREATE TRIGGER note DELETE ON fact BEGIN SELECT 1; END' \
		"ALTER TABLE fact DROP COLUMN value; ALTER TABLE fact ADD COLUMN value AS (printf('%.*c', 9e8, 'x'))" \
		'CREATE INDEX costly ON frame (length(hex(zeroblob(line))))'; do
		edit "PRAGMA legacy_alter_table = ON; DROP VIEW runs; $change"
		refused_by 'perf.db: the database is damaged: table' top 'sql SELECT*FROM"kgsl_mem_alloc"' symbolize
	done
	damage_format_1 "DROP TABLE field_values_2; CREATE VIEW field_values_2 AS $ENDLESS"
	refused_by 'perf.db: the database is damaged: table field_values_2' top
}

@test "the file's own views and triggers are never run" {
	local view
	for view in samples frames functions events runs notes kgsl_mem_alloc; do
		edit "DROP VIEW $view; CREATE VIEW $view AS $ENDLESS; DROP VIEW sample; CREATE VIEW sample AS $ENDLESS"
		try "sql SELECT*FROM\"$view\" --format csv"
		equal "$status" 0
		sqlite3 "$BATS_FILE_TMPDIR/good.db" "SELECT count(*) + 1 FROM $view" | diff - <(wc -l <output)
	done
	edit "CREATE TRIGGER endless AFTER DELETE ON fact BEGIN SELECT * FROM ($ENDLESS); END"
	try symbolize
	equal "$status" 0
}

@test "a page that is overwritten gives an error, or else the right answer" {
	local page refusals=0
	damage
	pdb report -o wanted.html
	for ((page = 1; page * 16384 < $(stat -c %s perf.db); page++)); do
		cp "$BATS_FILE_TMPDIR/good.db" perf.db
		printf '\377%.0s' {1..16} | dd of=perf.db bs=16384 seek="$page" conv=notrunc status=none
		try 'report -o page.html'
		if ((status == 0)); then
			cmp wanted.html page.html
		else
			equal "$page: $status" "$page: 1"
			refusals=$((refusals + 1))
		fi
	done
	((refusals >= 15))
}

@test "a change that leaves a possible value is found by its checksum" {
	local change
	for change in "function SET name = 'other' WHERE id = 2" 'run_event SET period = period + 1' \
		{,coarse_}{'stack_block SET location_base = 1, location_width = 0',"total_block SET totals = x''"} \
		"catalog_copy SET rows = x''"; do
		edit "UPDATE $change"
		refused_by "table ${change%% *}: " "top --by $([[ $change == coarse* ]] && echo dso || echo line)"
		contains "$(<errors)" checksum
	done
	edit 'DELETE FROM row_number WHERE id = 5'
	refused_by 'table row_number' 'sql SELECT*FROM"main".samples'
	edit 'UPDATE location SET address = address + 1'
	refused_by checksum 'sql SELECT*FROM"frames"'
	edit 'UPDATE sample_block SET start_time = end_time'
	refused_by checksum 'top --time 0,0.01'
	edit "UPDATE block_value SET value = 'other'"
	refused_by checksum trace 'leaks --by usage' 'sql SELECT*FROM"kgsl_mem_alloc"'
	edit 'UPDATE leaf_total SET samples = samples + 1'
	refused_by checksum 'sql SELECT*FROM"functions"'
	edit 'UPDATE code SET address = address + 4'
	refused_by checksum 'annotate crc32_frame' symbolize
}

# FLIPS=1500 makes a longer run of it.
@test "a flipped bit gives an error, or else the right answer" {
	local seed index refusals=0
	local commands=(top trace 'annotate crc32_frame' 'sql SELECT*FROM"samples"JOIN"frames"USING(stack)WHERE(depth<2)'
		'sql SELECT*FROM"functions"' 'sql SELECT*FROM"kgsl_mem_alloc"')
	edit
	for index in "${!commands[@]}"; do
		try "${commands[index]} --format json --limit 0"
		equal "$status" 0
		mv output "wanted.$index"
	done
	for ((seed = 1; seed <= ${FLIPS:-40}; seed++)); do
		flip_bit "$seed" <"$BATS_FILE_TMPDIR/good.db" >perf.db
		for index in "${!commands[@]}"; do
			try "${commands[index]} --format json --limit 0"
			((status == 1)) || { equal "$seed: $status" "$seed: 0" && cmp output "wanted.$index"; }
			refusals=$((refusals + status))
		done
	done
	((refusals >= ${FLIPS:-40}))
}

@test "a query of a range of time reads only the blocks that it touches" {
	seq 0 4999 | awk '{ printf "app-7 [000] 2.%06d: tick: number=%d\n", $1 * 100, $1 }' | pdb import -
	sqlite3 perf.db 'UPDATE sample_block SET checksum = 0 WHERE end_time < 2.2e9 OR start_time > 2.201e9;
		UPDATE field_block SET checksum = 0 WHERE (id - 1) % (1 << 36) / 512 != 2000 / 512'
	equal "$(json '[.rows[].fields.number]' trace --time 0.2,0.2003)" '[2000,2001,2002]'
	equal "$(json .samples top --time 0.2,0.201)" 10
	refused_by checksum 'top --time 0.1,0.101'
}
