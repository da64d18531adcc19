# shellcheck shell=bash
# Loaded by every command-line test. Each test starts in an empty folder of its own.

bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
BUILD=${BUILD:-build}
[[ $BUILD == /* ]] || BUILD=$ROOT/$BUILD
export DATA=$ROOT/testdata
# pdb, and the programs built from tests/tools.
PATH=$BUILD:$BUILD/tests/tools:$PATH
# scripts/test-silence leaves the real pdb to setup_file, and gives the tests a silent one.
[[ ! ${SILENT_BUILD:-} || ! ${BATS_TEST_NAME:-} ]] || BUILD=$SILENT_BUILD PATH=$SILENT_BUILD:$PATH

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

check_json_answered() {
	[[ ! -e $BATS_TEST_TMPDIR.failed ]] || { cat "$BATS_TEST_TMPDIR.failed"; return 1; }
}

teardown() {
	check_json_answered
}

# import_fixture ARCH/NAME [OPTION...]: imports it with its symbols, by default into perf.db.
import_fixture() {
	local folder=$DATA/$1
	shift
	pdb import "$folder"/perf.data* --symfs "$folder/sysroot" --kallsyms "$folder/kallsyms.xz" "$@"
}

# json FILTER ARGUMENT...: runs a pdb command and applies a jq filter to its JSON.
json() {
	local filter=$1 text
	shift
	text=$(pdb "$@" --format json) && [[ $text ]] && jq -rc "$filter" <<<"$text" && return
	# Inside $(...) nobody sees the status, so teardown fails the test.
	echo "no answer from: pdb $*" >>"$BATS_TEST_TMPDIR.failed"
	return 1
}

command_names() {
	pdb --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p'
}

# equal GOT WANTED: two commands that both failed are not equal, so nothing must not be wanted.
equal() {
	[[ $2 ]] || { printf 'nothing to compare with; is_empty checks for that. Got:\n%s\n' "$1"; return 1; }
	[[ $1 == "$2" ]] || { printf 'got:\n%s\nwanted:\n%s\n' "$1" "$2"; return 1; }
}

# is_empty TEXT
is_empty() {
	[[ ! $1 ]] || { printf 'expected nothing, and got:\n%s\n' "$1"; return 1; }
}

# contains TEXT PART
contains() {
	[[ $2 ]] || { printf 'nothing to look for in:\n%s\n' "$1"; return 1; }
	[[ $1 == *"$2"* ]] || { printf 'expected "%s" in:\n%s\n' "$2" "$1"; return 1; }
}

# lacks TEXT PART
lacks() {
	[[ $1 != *"$2"* ]] || { printf 'did not expect "%s" in:\n%s\n' "$2" "$1"; return 1; }
}
