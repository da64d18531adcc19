#!/usr/bin/env bats
# A binary that a capture names is opened only if it is a regular file, and in bounds.

load ../cli/common
load ../cli/symbols

# resolve_traced OPTION...: as `resolve`.
resolve_traced() {
	output=$({ cat script && echo "resolve $*"; } | opened symbolize_script)
	echo "$output"
}

@test "a FIFO or a device is not opened, at any place where a binary is sought" {
	local path
	build prog
	mkdir -p tree/{bin,tmp,proc,other,.build-id/"$(dirname "$(id_path prog)")"} run
	mkfifo special tree/{bin/special,other/special,tmp/perf-42.map,kallsyms,proc/kallsyms,special.apk} \
		"tree/.build-id/$(id_path prog)" run/perf-42.map
	ln -s /dev/null device
	{
		made_here
		printf 'fact path run/perf.data\ndso jit //anon - 0 0 0 0\nat 1\n'
		printf 'dso kernel [kernel.kallsyms] - 0 4096 4096 0\nat 4100\n'
		for path in /bin/special "$PWD/special" "$PWD/device" /dev/null '/special.apk!/lib.so' /special.apk; do
			describe prog "$path" "$(id_of prog)"
		done
	} >script
	resolve_traced symfs tree
	for path in tree/{bin/special,tmp/perf-42.map,kallsyms,special.apk} run/perf-42.map /dev/null; do
		contains "$output" "$path: not a regular file"
	done
	for path in special perf-42.map tree/kallsyms tree/proc/kallsyms /dev/null "$(id_path prog)"; do
		never_opened "$path"
	done
}

@test "no recorded path or link leads out of a --symfs" {
	local path
	build outside/prog
	(cd outside && zip -q0 app.apk prog)
	echo '0 100 jitted' >outside/map
	mkdir -p tree/{bin,tmp}
	ln -s ../../outside/prog tree/bin/relative
	ln -s "$PWD/outside/prog" tree/bin/absolute
	ln -s ../outside tree/folder
	ln -s ../../outside/map tree/tmp/perf-42.map
	{
		printf 'dso jit //anon - 0 0 0 0\nat 1\n'
		for path in ../outside/prog /../outside/prog /bin/../../outside/prog /bin/relative /bin/absolute \
			/folder/prog '/../outside/app.apk!/prog' '/folder/app.apk!/prog'; do
			describe outside/prog "$path" "$(id_of outside/prog)"
		done
	} >script
	resolve_traced symfs tree
	equal "$(grep -c '^dso not found' <<<"$output")" 9
	never_opened outside
	resolve_traced symfs .
	contains "$output" "$CHAIN"
}

@test "nor does a debug link" {
	local link
	build outside/prog.debug
	describe outside/prog.debug /prog - >script
	mkdir tree
	mkfifo tree/special
	for link in ../outside/prog.debug "$PWD/outside/prog.debug" special; do
		printf '%s\0\0\0\0\0\0\0\0' "$link" >section
		objcopy --strip-all --add-section .gnu_debuglink=section outside/prog.debug tree/prog
		resolve_traced symfs tree
		contains "$output" 'dso stripped'
		never_opened outside
		never_opened special
	done
}

@test "nor does dwz's link, which may still climb within it" {
	local link
	mkdir -p outside tree/{bin,dwz}
	mkfifo tree/special
	ln -s ../outside tree/folder
	for link in ../../outside/common ../folder/common ../special ../dwz/common; do
		build tree/bin/prog -gdwarf-4
		build other -gdwarf-4
		dwz -m outside/common -M "$link" tree/bin/prog other
		[[ $link != ../dwz/common ]] || cp outside/common tree/dwz
		describe tree/bin/prog /bin/prog "$(id_of tree/bin/prog)" >script
		resolve_traced symfs tree
		never_opened outside
		never_opened special
		[[ $link == ../dwz/common ]] || contains "$output" "$link: not found"
	done
	contains "$output" "$CHAIN"
}

@test "split DWARF's file is read only if it is a regular one" {
	build tree/prog -gsplit-dwarf
	describe tree/prog /prog - >script
	resolve_traced symfs tree
	contains "$output" "$CHAIN"
	rm tree/prog.dwo
	mkfifo tree/prog.dwo
	resolve_traced symfs tree
	contains "$output" hidden@prog.c
	lacks "$output" middle
}
