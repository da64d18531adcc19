#!/usr/bin/env bats
# Pipes, permissions, odd names and other processes.

load common
load permissions

CAPTURE=$DATA/x86_64/perf-zstd/perf.data
COMMANDS=(info top 'callers main' flame 'diff perf.db perf.db' leaks annotate trace 'report -o -' export
	'export --format pprof' 'sql SELECT(1)')

import_for_all_commands() {
	pdb import "$CAPTURE" "$DATA/arm64/perf-kgsl/perf.data.xz" --symfs "$DATA/x86_64/sysroot"
}

teardown() {
	chmod -R u+w "$BATS_TEST_TMPDIR"
}

@test "a failed write to standard output is an error in every command" {
	local command words status
	import_for_all_commands
	for command in "${COMMANDS[@]}" "import $CAPTURE -o other.db" symbolize --version --help 'top --help'; do
		read -ra words <<<"$command"
		status=0
		pdb "${words[@]}" >/dev/full 2>errors || status=$?
		equal "$command: $status" "$command: 1"
		contains "$(<errors)" "cannot write to standard output: No space left on device"
	done
}

@test "so is a closed one, and what was meant for it does not land in a file" {
	pdb import "$CAPTURE" -o wanted.db
	run -1 bash -c "pdb import '$CAPTURE' >&-"
	cmp wanted.db perf.db
}

@test "a reader that has had enough ends pdb quietly, and leaves no temporary file" {
	mkdir temporary
	seq 50000 | sed 's/.*/main;function_& &/' >capture
	# Even where the parent ignores SIGPIPE, as Python and systemd do.
	TMPDIR=temporary env --ignore-signal=PIPE pdb top capture --limit 0 2>errors | head -n 1 >first
	equal "${PIPESTATUS[0]}" 141
	contains "$(<first)" samples
	is_empty "$(<errors)$(ls temporary)"
}

@test "a read-only folder can be queried, and refuses an import" {
	local command words
	mkdir folder
	cd folder
	import_for_all_commands
	cp "$CAPTURE" perf.data
	chmod a-w .
	run ! unprivileged touch new
	for command in "${COMMANDS[@]}" 'top perf.data' 'symbolize -o ../copy.db' 'import -o ../new.db'; do
		read -ra words <<<"$command"
		unprivileged pdb "${words[@]}" >/dev/null
	done
	cp perf.db ../before
	for command in import symbolize 'top -o report'; do
		read -ra words <<<"$command"
		run -1 unprivileged pdb "${words[@]}"
		contains "$output" "cannot create: Permission denied"
	done
	cmp ../before perf.db
}

@test "names may hold spaces, quotes, URI syntax and any letters" {
	local name="file:é 名 'a\"?mode=ro#%41"
	mkdir "$name"
	cp "$CAPTURE" "$name/$name.data"
	cp -rL "$DATA/x86_64/sysroot" "$name/$name"
	pdb import "$CAPTURE" --symfs "$DATA/x86_64/sysroot"
	pdb export >wanted
	contains "$(<wanted)" crc32_frame
	pdb import "$name/$name.data" -o "$name.db"
	pdb symbolize "$name.db" --symfs "$name/$name"
	pdb export "$name.db" -o "$name/$name.txt"
	cmp wanted "$name/$name.txt"
	TMPDIR=$name pdb export "$name/$name.data" --symfs "$name/$name" | cmp wanted -
}

@test "symbolize does not put an older database back over a newer import" {
	local pid status=0
	pdb import "$CAPTURE"
	mkfifo pipe
	pdb symbolize --kallsyms pipe 2>errors 3>&- &
	pid=$!
	exec 4>pipe
	echo 'newer 1' | pdb import - 4>&-
	echo 'ffffffff81000000 T _text' >&4
	exec 4>&-
	wait "$pid" || status=$?
	equal "$status $(pdb export)" '1 newer 1'
	contains "$(<errors)" "perf.db: it was replaced"
}
