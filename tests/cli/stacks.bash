# shellcheck shell=bash
# For tests that compare stacks with the true ones.

# user_stacks: "root;...;leaf count" for each stack of perf.db. The thread's name and the kernel are
# left out, and so is the start-up code of a stack that is not truncated.
user_stacks() {
	pdb export --format folded --no-inline --weight samples |
		sed -E 's/;[^;]*_\[k\]//g; s/^[^;]*;//
			/^\[truncated\]/!s/^.*;(main|thread_entry)([; ])/\1\2/
			s/;await_signal;[^;]*;on_alarm/;await_signal;[signal];on_alarm/'
}

# judge TRUTH: given lines of "leaf<tab>right stack", prints each stack of perf.db that ends in one
# of those leaves and is not right. Complains if there are few samples to go by.
judge() {
	user_stacks | awk -v truth="$1" '
		BEGIN { while ((getline line < truth) > 0) { split(line, f, "\t"); leaves[f[1]]; right[f[2]] } }
		{ depth = split($1, frames, ";") }
		$1 in right { samples += $2; next }
		frames[depth] in leaves { print }
		END { if (samples < 250) print "only " samples + 0 " right samples" }'
}

packet_parser_truth() {
	local stack recursion='main;rx_loop;app_layer;parse_payloads'
	for stack in 'link_layer;verify_frames' 'link_layer;verify_frames;crc32_frame' \
		'net_layer;verify_headers' 'net_layer;verify_headers;ip_checksum' \
		'net_layer;filter_flows' 'net_layer;filter_flows;acl_match' 'app_layer;parse_payloads'; do
		printf '%s\tmain;rx_loop;%s\n' "${stack##*;}" "$stack"
	done
	for _ in 1 2 3 4 5; do
		recursion+=';json_parse_value'
		printf 'json_parse_value\t%s\njson_scan_string\t%s;json_scan_string\n' "$recursion" "$recursion"
	done
}

# record_workload calls.c|gc.go OPTION...: builds it, records it with those options, and imports it.
record_workload() {
	local source=$DATA/workloads/$1
	shift
	export HOME=$PWD
	if [[ $source == *.go ]]; then
		GOCACHE=$BATS_RUN_TMPDIR/go go build -o workload "$source"
	else
		gcc -O1 -static -fno-omit-frame-pointer "$source" -o workload
	fi
	perf record -q -N -e cpu-clock:u -F 999 "$@" ./workload || skip "perf cannot record here"
	pdb import perf.data
}

# stacks_ending PATTERN: the distinct stacks that end in a match, without their counts.
stacks_ending() {
	user_stacks | sed 's/ [0-9]*$//; s/\.abi0//g' | grep -E "(^|;)$1\$" | sort -u
}

# pairs_of_frames <STACKS: each distinct "caller;callee".
pairs_of_frames() {
	awk -F';' '{ for (i = 1; i < NF; i++) print $i ";" $(i + 1) }' | sort -u
}
