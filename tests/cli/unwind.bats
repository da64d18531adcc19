#!/usr/bin/env bats
load common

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

# Every sample's stack and every stack's addresses, which do not depend on symbols.
addresses() {
	pdb sql --format csv --limit 0 'SELECT stack FROM sample ORDER BY id' 2>/dev/null
	pdb sql --format csv --limit 0 'SELECT parent, address FROM stack
		JOIN location ON location.id = stack.location ORDER BY stack.id' 2>/dev/null
}

@test "every stack of the packet parser is right, on each architecture and with each kind of table" {
	packet_parser_truth >truth
	for fixture in {x86_64,i386,arm,arm64,mips,mipsel}/perf-dwarf x86_64/perf-dwarf-compat \
		{mips,mipsel}/perf-dwarf-noeh mipsel/perf-dwarf-mips16 {arm,arm64}/simpleperf-dwarf-raw; do
		import_fixture "$fixture"
		equal "$fixture: $(judge truth)" "$fixture: "
	done
}

@test "every shape of frame gives the right stack, threads and signal handlers too" {
	for folder in "$DATA"/*/perf-dwarf-shapes*; do
		import_fixture "${folder#"$DATA"/}"
		equal "$folder: $(judge "$folder/truth.tsv")" "$folder: "
		stacks=$(user_stacks)
		contains "$stacks" ';leaf_thread '
		contains "$stacks" ';leaf_signal '
	done
}

@test "ARM and MIPS programs unwind the same without symbols or tables" {
	mkdir -p stripped/opt/lab
	for folder in "$DATA"/{arm,mipsel}/perf-dwarf-shapes*; do
		program=opt/lab/${folder##*/perf-dwarf-}
		objcopy --strip-all -R '.eh_frame*' -R '.ARM.ex*' "$folder/sysroot/$program" "stripped/$program"
		pdb import "$folder"/perf.data* --symfs "$folder/sysroot"
		addresses >wanted
		pdb import "$folder"/perf.data* --symfs stripped
		addresses >got
		(($(wc -l <wanted) > 1000))
		lacks "$(user_stacks)" run_rounds
		diff got wanted
	done
}

@test "an OpenWrt program unwinds through musl, without section headers" {
	import_fixture mipsel/perf-dwarf-openwrt
	lacks "$(user_stacks)" '[truncated]'
	addresses >stripped

	import_fixture mipsel/perf-dwarf-openwrt --symfs "$DATA/mipsel/staging_dir"
	addresses | diff stripped -
	stacks=$(user_stacks)
	while read -r stack callee _; do
		contains "$stacks" "$stack;$callee"
		equal "$(grep -E ";${stack##*;}[; ]" <<<"$stacks" | grep -v "^${stack}[; ]")" ''
	done < <(tail -n +2 "$DATA/mipsel/perf-dwarf-openwrt/truth.tsv")
}

@test "a system call in a missing libc is traced to the MIPS function that made it" {
	for arch in mips mipsel; do
		import_fixture "$arch/perf-kmem-dwarf"
		# Each of the 25 pipes takes two allocations.
		equal "$(pdb export --format folded --no-inline --weight samples --event kmem:kmalloc |
			awk '/;main;kmem_mode;session_leak_pipe;/ { n += $NF } END { print n }')" 50
		# The frame of close() is as large as its caller's, and holds the same return address.
		lacks "$(pdb export --format folded --event kmem:kfree)" 'session_open_close;session_open_close'
	done
}

@test "an arm64 frame-pointer chain gets its leaf's caller from the link register" {
	packet_parser_truth | grep -v json_ >truth
	import_fixture arm64/perf-fp
	equal "$(judge truth)" ''
}
