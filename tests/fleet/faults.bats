#!/usr/bin/env bats
# No capture is lost, doubled or seen in part, whatever fails.

load fleet

@test "a capture counts once: repeated, imported again, relabelled, or pushed twice at once" {
	devices 30 100
	pdb import ./*.folded --label firmware=1
	local pids=() pid
	for _ in 1 2 3; do
		pdb fleet push &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
	equal "$(counts)" '30 33465 33465'
	equal "$(json '[.pushed, .repeated]' fleet push)" '[0,30]'
	pdb import 7.folded --label firmware=2 -o again.db
	equal "$(json '[.pushed, .relabelled]' fleet push again.db)" '[0,1]'
	equal "$(counts)" '30 33465 33465'
	equal "$(json .samples fleet top --where firmware=2) $(json .captures fleet list --where firmware=1)" '1107 29'
}

@test "a recording stays one capture with and without its symbols" {
	pdb fleet push "$DATA"/mipsel/perf-dwarf/perf.data*
	import_fixture mipsel/perf-dwarf
	pdb fleet push
	equal "$(json .captures fleet list)" 1
}

# is_whole: whatever captures there are have all their samples.
is_whole() {
	local captures listed summed
	[[ $(json .captures fleet list) != 0 ]] || return 0
	read -r captures listed summed <<<"$(counts)"
	((captures <= 30))
	equal "$summed" "$listed"
}

@test "a client that is killed at any request leaves only whole captures" {
	devices 30 100
	pdb import ./*.folded
	local send
	# LeakSanitizer cannot run under strace.
	for ((send = 1; ; send++)); do
		ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -e trace=sendto -e "inject=sendto:signal=KILL:when=$send" \
			pdb-fleet push && break
		is_whole
		((send < 100))
	done
	((send > 5))
	equal "$(counts)" '30 33465 33465'
}

@test "a server that is killed during a push fails it, and a repeat completes it" {
	devices 30 100
	pdb import ./*.folded
	pdb fleet push 1.folded
	local last pid status=0
	last=$(servers | tail -n 1)
	# The pipe holds the push up, once it has begun.
	mkfifo pipe
	pdb fleet push perf.db pipe 2>message &
	pid=$!
	exec 4>pipe
	kill_server "$last"
	cat 2.folded >&4
	exec 4>&-
	wait "$pid" || status=$?
	equal "$status" 1
	contains "$(<message)" 'can safely be repeated'
	start_servers
	equal "$(counts)" '1 1101 1101'
	pdb fleet push
	kill_server "$last"
	start_servers
	equal "$(counts)" '30 33465 33465'
}

@test "totals whose capture was never written are not seen" {
	devices 3
	pdb fleet push 1.folded 2.folded
	local server
	for server in $(servers); do
		ask "RENAME TABLE captures$(! is_sharded || echo _local) TO set_aside" "$server"
		ask "CREATE TABLE captures$(! is_sharded || echo _local) AS set_aside" "$server"
	done
	pdb fleet push 2.folded 3.folded
	equal "$(ask 'SELECT sum(samples) FROM totals')" 4008
	equal "$(counts)" '2 2005 2005'
}

@test "a query that lacks a shard, or some of a capture's rows, fails" {
	devices 10
	pdb fleet push ./*.folded
	local command table=totals
	if is_sharded; then
		table=totals_local
		kill_server 2
		for command in list top 'trend leaf' 'pull -o pulled.db' 'push 1.folded'; do
			# shellcheck disable=SC2086 # its words
			run -1 pdb fleet $command
			contains "$output" 'shard cannot be reached'
		done
		start_servers
	fi
	ask "RENAME TABLE $table TO set_aside"
	ask "CREATE TABLE $table AS set_aside"
	for command in top 'trend leaf' 'pull -o pulled.db'; do
		# shellcheck disable=SC2086
		run -1 pdb fleet $command
		contains "$output" 'does not have the totals'
	done
	[[ ! -e pulled.db ]]
}

@test "the password comes from the environment or .netrc, and is in no message" {
	export PDB_FLEET=${PDB_FLEET/default/guarded}
	PDB_FLEET_PASSWORD='open sesame' pdb fleet list
	PDB_FLEET_PASSWORD=hunter2 run -1 pdb fleet list
	contains "$output" 'refused the user or the password'
	lacks "$output" hunter2
	local address
	for address in "http://guarded:hunter2@$(endpoint)/$DATABASE" "guarded:hunter2@$(endpoint)" "http://guarded:hunter2@$(endpoint)/a b"; do
		PDB_FLEET=$address run ! pdb fleet list
		lacks "$output" hunter2
	done
	echo 'machine 127.0.0.1 login guarded password "open sesame"' >.netrc
	equal "$(json .captures fleet list)" 0
}

@test "there is no default server, and no proxy is used" {
	PDB_FLEET='' run -2 pdb fleet list
	contains "$output" 'set PDB_FLEET'
	# The server's other port speaks no HTTP.
	local other
	other=$(sed -n 's/.*<tcp_port>\([0-9]*\).*/\1/p' "$CLICKHOUSE_FOLDER/1/config.xml")
	equal "$(no_proxy='' NO_PROXY='' http_proxy=http://127.0.0.1:$other json .captures fleet list)" 0
}

@test "a certificate that nobody vouches for is refused" {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test \
		-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem 2>/dev/null
	timeout 30 openssl s_server -www -accept 127.0.0.1:0 -naccept 1 -key key.pem -cert cert.pem >listening 2>&1 3>&- &
	until grep -q ^ACCEPT listening; do sleep 0.05; done
	PDB_FLEET=https://$(sed -n 's/^ACCEPT //p' listening)/profiles run -1 pdb fleet list
	contains "$output" 'certificate'
}

@test "a newer schema is refused" {
	devices 1
	pdb fleet push 1.folded
	ask "INSERT INTO schema_version$(! is_sharded || echo _local) VALUES (99)" "$(servers | tail -n 1)"
	run -1 pdb fleet push 1.folded
	contains "$output" 'schema version 99'
	run -1 pdb fleet top
	contains "$output" 'upgrade pdb'
}

@test "a full disk is named, and loses nothing" {
	! is_sharded || skip "it has a server of its own"
	unshare -rm true 2>/dev/null || skip "no small file system can be mounted here"
	devices 2
	mkdir small
	cat >steps <<-'END'
		pdb fleet push 1.folded
		cat /dev/zero >small/filler
		pdb fleet push 2.folded 2>message
		rm small/filler
		pdb fleet push 1.folded 2.folded --format json >pushed
	END
	# shellcheck disable=SC2016 # the inner shell expands these
	unshare -rm bash -c 'mount -t tmpfs -o size=8m none small && TMPDIR=$PWD/small "$0" env TMPDIR="$PWD" bash steps' \
		"$ROOT/scripts/with-clickhouse"
	contains "$(<message)" "disk is full"
	equal "$(jq -c '[.pushed, .repeated]' pushed)" '[1,1]'
}
