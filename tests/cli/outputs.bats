#!/usr/bin/env bats
# No output destroys what the user has, or shows it to more people.

load common
load permissions

CAPTURE=$DATA/x86_64/perf-zstd/perf.data
# Each is followed by its input, and then by -o.
WRITERS=(info top 'callers main' flame report export 'export --format pprof' trace 'sql SELECT(1)' import)

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	umask 022
	echo 'main;work 1' >stacks
}

# refused FILE CAUSE ARGUMENT...: the command fails for that cause, and FILE is as it was.
refused() {
	local file=$1 cause=$2 before
	shift 2
	before=$(stat -Lc '%i %a' "$file" && cksum <"$file")
	run -1 pdb "$@"
	contains "$output" "$cause"
	equal "$(stat -Lc '%i %a' "$file" && cksum <"$file")" "$before"
}

mode() {
	stat -Lc %a "$@" | xargs
}

# Leaves an import waiting for its capture, which is to be written to descriptor 4.
start_import() {
	mkfifo pipe
	pdb import pipe 3>&- &
	importer=$!
	exec 4>pipe
}

@test "no command replaces its input, by any name, even with --force" {
	local command words name
	ln stacks hard
	ln -s stacks soft
	for command in "${WRITERS[@]}"; do
		read -ra words <<<"$command"
		for name in ./stacks hard soft; do
			refused stacks "this command's inputs" "${words[@]}" stacks -o "$name" --force
		done
		# shellcheck disable=SC2094
		refused stacks "this command's inputs" "${words[@]}" - -o stacks --force <stacks
	done
	run -1 bash -c 'pdb top stacks >>stacks'
	run -1 bash -c 'pdb top stacks -o /dev/stdout >>stacks'
	equal "$(<stacks)" 'main;work 1'
}

@test "nor any other file that it reads" {
	local cause="this command's inputs" program=root/opt/lab/pktparse
	echo 'ffffffff81000000 T _text' >kallsyms
	cp -rL "$DATA/x86_64/sysroot" root
	pdb import stacks
	pdb import "$DATA/arm64/perf-kgsl/perf.data.xz" -o leaks.db
	refused perf.db "$cause" top -o perf.db -f
	refused kallsyms "$cause" flame stacks --kallsyms kallsyms -o kallsyms -f
	refused kallsyms "$cause" import stacks --kallsyms kallsyms -o kallsyms -f
	refused "$program" "$cause" top stacks --vmlinux "$program" -o "$program" -f
	refused "$program" "$cause" top "$CAPTURE" --symfs root -o "$program" -f
	refused "$program" "$cause" import "$CAPTURE" --symfs root -o "$program" -f
	refused stacks "$cause" report --base stacks -o stacks -f
	refused stacks "$cause" diff stacks perf.db --flame stacks -f
	refused leaks.db "$cause" leaks leaks.db --flame leaks.db -f
	ln perf.db hard.db
	refused perf.db "$cause" symbolize -o hard.db -f
	cp stacks perf.db.old
	refused perf.db.old "$cause" import perf.db.old -f
	cp stacks new.db-journal
	refused new.db-journal "$cause" import new.db-journal -o new.db -f
}

@test "a capture of any format, a database or a binary file is replaced only with --force" {
	local file
	cp "$CAPTURE" perf.data
	xz -0 <"$CAPTURE" >perf.data.xz
	head -c 30 perf.data.xz >cut.xz
	cp stacks folded
	iconv -t UTF-16 <stacks >utf16
	printf 'app-7 [000] .... 1.%06d: alloc: size=1\n' 1 2 >ftrace
	printf 'app 7 1.000001: 1 cycles:\n\t4005d0 main+0x10 (/app)\n\n' >script
	pdb export stacks -o profile.pb.gz
	pdb import stacks
	sqlite3 other.sqlite 'CREATE TABLE t(x)'
	for file in perf.data perf.data.xz cut.xz folded utf16 ftrace script profile.pb.gz perf.db other.sqlite; do
		refused "$file" "--force replaces it" flame stacks -o "$file"
		pdb flame stacks -o "$file" --force
		contains "$(<"$file")" '<svg'
	done
}

@test "an export replaces one of its own kind, and no other" {
	pdb export stacks -o folded
	pdb export stacks --format pprof -o pprof
	gzip -k folded
	echo 'later 2' | pdb export - -o folded
	echo 'later 2' | pdb export - --format pprof -o pprof
	equal "$(pdb export folded) $(pdb export pprof)" 'later 2 later 2'
	refused pprof 'is a capture (pprof)' export stacks -o pprof
	refused folded 'is a capture (folded)' export stacks --format pprof -o folded
	refused folded.gz 'is a capture (folded)' export stacks --format folded -o folded.gz
}

@test "every command can write its own result again" {
	local command words format
	pdb import "$CAPTURE" --symfs "$DATA/x86_64/sysroot"
	pdb import "$DATA/arm64/perf-kgsl/perf.data.xz" -o leaks.db
	for command in info top 'callers main' 'diff perf.db perf.db' 'leaks leaks.db' annotate trace 'trace leaks.db' \
		'sql SELECT(1)' "sql SELECT('main;work'),2" "sql SELECT('main')name,(2)'1'"; do
		read -ra words <<<"$command"
		for format in table json csv markdown; do
			rm -f result
			pdb "${words[@]}" --format "$format" -o result
			pdb "${words[@]}" --format "$format" -o result
			[[ -s result ]]
		done
	done
	refused stacks 'is a capture (folded)' sql "SELECT 'main;work', 2" -o stacks
	for command in flame report 'export --format '{csv,speedscope,folded}; do
		read -ra words <<<"$command"
		pdb "${words[@]}" -o result
		pdb "${words[@]}" -o result
	done
}

@test "two outputs of one command cannot share a file" {
	ln -s both link
	run -2 pdb diff stacks stacks --flame link -o ./both
	contains "$output" "two outputs"
}

@test "symbolize replaces another database only with --force" {
	pdb import stacks
	echo 'other 1' | pdb import - -o other.db
	refused other.db 'is another database; --force' symbolize -o other.db
	pdb symbolize -o other.db --force
	pdb symbolize -o ./perf.db
	equal "$(pdb export other.db)" 'main;work 1'
}

@test "a symbolic link stays one, even if nothing is at its end yet" {
	local command
	mkdir links store
	ln -s loop loop
	ln -s absent/file nowhere
	for command in import export; do
		ln -s "../store/$command" "links/$command"
		ln -s "links/$command" "$command"
		pdb "$command" stacks -o "$command"
		equal "$(pdb export "store/$command")" 'main;work 1'
		run -1 pdb "$command" stacks -o loop
		run -1 pdb "$command" stacks -o nowhere
		[[ -L $command && -L links/$command && -L loop && -L nowhere ]]
	done
	ln -s absent store/import.old
	refused store/import 'import.old: is not a regular file' import stacks -o import
}

@test "a read-only file is replaced only with --force, and a mode is kept" {
	pdb import stacks
	echo notes | tee page >unreadable
	chmod 444 perf.db page
	refused perf.db 'is read-only' import stacks
	refused perf.db 'is read-only' symbolize
	refused page 'is read-only' flame -o page
	pdb import stacks --force
	pdb flame -o page --force
	equal "$(mode perf.db perf.db.old page)" '444 444 444'
	chmod 775 page
	chmod 660 perf.db
	pdb flame stacks -o page
	pdb symbolize
	equal "$(mode page perf.db)" '775 660'
	chmod 200 unreadable
	run -1 unprivileged pdb top -o unreadable
	contains "$output" 'cannot read what it would replace'
}

@test "-o /dev/stdout adds to a log" {
	echo 'first line' >log
	pdb export stacks -o /dev/stdout >>log
	equal "$(<log)" $'first line\nmain;work 1'
}

@test "a second import to one name is refused while the first runs" {
	echo 'earlier 1' | pdb import -
	start_import
	refused perf.db 'another pdb is writing it' import stacks --force 4>&-
	echo 'slow 1' >&4
	exec 4>&-
	wait "$importer"
	equal "$(pdb export) $(pdb export perf.db.old)" 'slow 1 earlier 1'
	equal "$(ls)" $'perf.db\nperf.db.old\npipe\nstacks'
}

@test "and at each step of the first one's commit" {
	local call pid
	for call in fsync '?unlink,unlinkat' '?link,linkat'; do
		rm -f perf.db* calls
		echo 'earlier 1' | pdb import -
		ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 \
			strace -f -qq -o calls -e "trace=$call" -e "inject=$call:signal=STOP:when=1" pdb import stacks -j 1 3>&- &
		pid=$!
		timeout 120 bash -c 'until grep -qs "stopped by SIGSTOP" calls; do sleep 0.02; done' || { wait "$pid" && false; }
		run pdb import stacks
		kill -CONT "$(awk '{ print $1; exit }' calls)"
		wait "$pid"
		equal "$status $(pdb export) $(pdb export perf.db.old)" '1 main;work 1 earlier 1'
	done
}

@test "what a killed import leaves is private, and the next one clears it away" {
	start_import
	kill -KILL "$importer"
	wait "$importer" || true
	equal "$(mode perf.db.tmp-*)" 600
	pdb import stacks
	equal "$(ls)" $'perf.db\npipe\nstacks'
}

@test "import says what it replaced" {
	lacks "$(pdb import stacks)" replaced
	contains "$(pdb import stacks)" $'replaced an earlier database, which is now perf.db.old\n'
	contains "$(pdb import stacks)" 'perf.db.old (the one before that is gone)'
	echo notes >notes
	contains "$(pdb import stacks -o notes -f)" 'replaced a file that was no database, which is now notes.old'
}

# Leaves perf.db-wal and perf.db-shm behind, with a table that only they have.
write_ahead() {
	sqlite3 perf.db '.dbconfig no_ckpt_on_close on' 'PRAGMA journal_mode = WAL' \
		"CREATE TABLE mine AS SELECT 'kept'" >/dev/null
	[[ -s perf.db-wal ]]
}

@test "SQLite's own files go with the database that they belong to" {
	pdb import "$CAPTURE"
	write_ahead
	pdb import stacks
	equal "$(ls perf.db*)" $'perf.db\nperf.db.old\nperf.db.old-shm\nperf.db.old-wal'
	equal "$(pdb export) $(sqlite3 -readonly perf.db.old 'SELECT * FROM mine')" 'main;work 1 kept'

	write_ahead
	pdb symbolize
	equal "$(sqlite3 perf.db 'SELECT * FROM mine' 'PRAGMA integrity_check')" $'kept\nok'

	rm perf.db
	cp perf.db.old-wal perf.db-wal
	echo stale >perf.db-journal
	pdb import stacks
	[[ ! -e perf.db-wal && ! -e perf.db-journal ]]
	equal "$(pdb export)" 'main;work 1'
}

@test "a limit on file size is named, wherever it strikes" {
	local blocks
	seq 20000 | sed 's/.*/main;function_& &/' >large
	for blocks in 1 100 600; do
		run -1 bash -c "ulimit -f $blocks; pdb import large"
		contains "$output" "File too large (past \`ulimit -f\`"
	done
	pdb import large
	run -1 bash -c 'ulimit -f 20; pdb export -o folded'
	contains "$output" "File too large (past \`ulimit -f\`"
	equal "$(ls)" $'large\nperf.db\nstacks'
}

@test "a full disk is named" {
	run -1 env ASAN_OPTIONS="${ASAN_OPTIONS:-}:detect_leaks=0" \
		strace -f -qq -o calls -e trace=pwrite64 -e inject=pwrite64:error=ENOSPC:when=2+ pdb import stacks
	contains "$output" 'No space left on device'
}

@test "no output is more readable than the capture, whatever was there before" {
	local command words
	for command in "${WRITERS[@]}"; do
		read -ra words <<<"$command"
		rm -f public private open*
		install -m 666 /dev/null open
		chmod 444 stacks
		pdb "${words[@]}" stacks -o public
		chmod 400 stacks
		pdb "${words[@]}" stacks -o private
		pdb "${words[@]}" stacks -o open
		equal "$command: $(mode public private open)" "$command: 644 600 600"
	done
}

@test "the most private input decides" {
	local program=root/opt/lab/pktparse
	install -m 644 "$CAPTURE" perf.data
	cp -rL --no-preserve=mode "$DATA/x86_64/sysroot" root
	install -m 600 /dev/null root/unrelated
	install -m 600 <(echo 'ffffffff81000000 T _text') kallsyms
	HOME=$PWD pdb import --symfs root
	pdb import stacks --kallsyms kallsyms -o kallsyms.db
	pdb report --base kallsyms.db --weight samples -o report
	pdb symbolize kallsyms.db -o copy.db
	pdb import - -o redirected.db <stacks
	echo 'piped 1' | pdb import - -o piped.db
	equal "$(mode perf.db redirected.db kallsyms.db report copy.db piped.db)" '644 644 600 600 600 600'
	chmod 600 "$program"
	pdb symbolize --symfs root
	pdb import stacks
	equal "$(mode perf.db perf.db.old)" '600 600'
}

@test "what only a group may read stays with that group" {
	((EUID == 0)) || skip "only root can give files to other groups"
	install -m 640 -g 4001 stacks ours
	install -m 640 -g 4002 stacks theirs
	install -m 664 -g 4002 /dev/null earlier
	pdb import ours
	pdb import ours theirs -o both.db
	pdb top -o earlier
	unprivileged pdb top -o outsider
	equal "$(stat -c %a:%g perf.db) $(mode both.db earlier outsider)" '640:4001 600 600 600'

	install -m 644 -o 4003 -g 4002 /dev/null owned
	pdb top stacks -o owned
	equal "$(stat -c %a:%u:%g owned)" 644:4003:4002
	pdb top ours -o owned
	equal "$(stat -c %a:%u owned)" 600:0
}
