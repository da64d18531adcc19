# shellcheck shell=bash
# For tests that scripts/test-fleet runs. Each gets an empty database on its servers.

load ../cli/common

servers() {
	ls "${CLICKHOUSE_FOLDER:?run these tests with scripts/test-fleet}"
}

endpoint() {
	echo "127.0.0.1:$(<"$CLICKHOUSE_FOLDER/${1:-1}/port")"
}

# ask SQL [SERVER]
ask() {
	curl -sS --noproxy '*' --fail-with-body --data-binary "$1" "http://$(endpoint "${2:-1}")/?database=$DATABASE"
}

is_sharded() {
	[[ -d $CLICKHOUSE_FOLDER/2 ]]
}

is_up() {
	grep -qsF "$CLICKHOUSE_FOLDER" "/proc/$(<"$CLICKHOUSE_FOLDER/$1/pid")/cmdline"
}

kill_server() {
	kill -KILL "$(<"$CLICKHOUSE_FOLDER/$1/pid")"
	while is_up "$1"; do sleep 0.02; done
}

start_servers() {
	local server
	for server in $(servers); do is_up "$server" || "$CLICKHOUSE_FOLDER/$server/start"; done
}

setup() {
	local server
	cd "$BATS_TEST_TMPDIR" || return
	export HOME=$PWD DATABASE=test_$BATS_SUITE_TEST_NUMBER
	unset PDB_FLEET_PASSWORD
	start_servers
	for server in $(servers); do
		! is_sharded || PDB_FLEET=http://$(endpoint "$server")/$DATABASE pdb fleet init --cluster fleet
	done
	PDB_FLEET=http://default@$(endpoint)/$DATABASE
	export PDB_FLEET
}

# devices COUNT [STACKS]: writes N.folded for N from 1. Each has 1,000 samples in `main;work`, N in
# `main;hot;leaf`, and one in each of STACKS stacks that only it has.
devices() {
	awk -v count="$1" -v stacks="${2:-0}" 'BEGIN {
		for (n = 1; n <= count; n++) {
			file = n ".folded"
			printf "main;work 1000\nmain;hot;leaf %d\n", n >file
			for (i = 0; i < stacks; i++)
				printf "main;own_%d;f%d 1\n", n, i >file
			close(file)
		}
	}'
}

# The fleet's captures and samples, by `list`, and its samples by `top`.
counts() {
	echo "$(json '"\(.rows | length) \([.rows[].samples] | add // 0)"' fleet list) $(json .samples fleet top)"
}
