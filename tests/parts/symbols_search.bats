#!/usr/bin/env bats
# Where binaries are sought, and which are trusted.

load ../cli/common
load ../cli/symbols

@test "a binary is found in every kind of tree" {
	build prog
	id=$(id_of prog)
	describe prog /usr/bin/prog "$id" >script
	for place in usr/bin/prog ".build-id/$(id_path prog)/elf" ".build-id/$(id_path prog)" \
		"$id/prog" build_dir/target/prog-1.0/prog out/renamed; do
		rm -rf tree
		install -D prog "tree/$place"
		resolve symfs tree
		expect verified "$CHAIN"
	done
	resolve symfs tree no_lines
	expect verified hidden
	contains "$output" "$(address_of prog hidden) hidden"
}

@test "binary_cache beside the capture and perf's own cache need no option" {
	build prog
	{ echo "fact path $PWD/run/perf.data"; describe prog /usr/bin/prog "$(id_of prog)"; } >script
	resolve
	expect 'not found' '[unknown]'
	install -D prog run/binary_cache/usr/bin/prog
	resolve
	expect verified "$CHAIN"
	rm -r run
	install -D prog "home/.debug/usr/bin/prog/$(id_of prog)/elf"
	link=home/.debug/.build-id/$(id_path prog)
	mkdir -p "${link%/*}"
	ln -s "../../usr/bin/prog/$(id_of prog)" "$link"
	resolve
	expect verified "$CHAIN"
}

@test "another build is refused, and the detail gives both ids" {
	build prog
	describe prog /prog "$(id_of prog)" >script
	write_source 5
	build tree/prog
	resolve symfs tree
	expect mismatch '[unknown]'
	contains "$output" "tree/prog: its build id is $(id_of tree/prog), not $(id_of prog)"
}

@test "without a build id, the architecture and segments must fit" {
	build tree/prog
	{ echo "fact arch $(uname -m)"; describe tree/prog /prog -; } >script
	resolve symfs tree
	expect unverified "$CHAIN"
	echo 'void big(void) { __asm__(".zero 200000"); }' >>prog.c
	build tree/prog
	resolve symfs tree
	expect mismatch '[unknown]'
	cp "$DATA/mips/sysroot/opt/lab/pktparse" tree/prog
	resolve symfs tree
	expect 'wrong architecture' '[unknown]'
}

@test "without a build id, two builds that fit are no choice unless the path decides" {
	build tree/a/prog
	write_source 5
	build tree/b/prog
	describe tree/a/prog /bin/prog - >script
	resolve symfs tree
	expect mismatch '[unknown]'
	describe tree/a/prog /opt/a/prog - >script
	resolve symfs tree
	expect unverified "$CHAIN"
	contains "$output" tree/a/prog:
}

@test "without a build id, this host's file must be provably the recorded one" {
	build prog
	inode=$(stat -c %i prog)
	describe prog "$PWD/prog" - "$inode" >script
	resolve
	expect 'not found' '[unknown]'
	{ made_here; describe prog "$PWD/prog" - $((inode + 1)); } >script
	resolve
	expect mismatch '[unknown]'
	{ made_here; describe prog "$PWD/prog" - "$inode"; } >script
	resolve
	expect unverified "$CHAIN"
	sleep 0.05
	touch -d 2001-01-01 prog
	resolve
	expect mismatch '[unknown]'
	contains "$output" "changed after the capture"
}

@test "a debug file is found by build id, by link, and even without its binary" {
	build prog
	describe prog /bin/prog "$(id_of prog)" >script
	install -Ds prog tree/bin/prog
	resolve symfs tree
	expect stripped '[unknown]'
	objcopy --only-keep-debug prog prog.dbg
	install -D prog.dbg "debug/.build-id/$(id_path prog).debug"
	resolve symfs tree symfs debug
	expect verified "$CHAIN"
	resolve symfs debug
	expect verified "$CHAIN"

	build prog -Wl,--build-id=none
	describe prog /bin/prog - >script
	objcopy --only-keep-debug prog prog.dbg
	objcopy -S --add-gnu-debuglink=prog.dbg prog tree/bin/prog
	install -D prog.dbg tree/bin/.debug/prog.dbg
	resolve symfs tree
	expect unverified "$CHAIN"
	echo >>tree/bin/.debug/prog.dbg
	resolve symfs tree
	expect stripped '[unknown]'
}

@test "names that dwz moved to a shared file are found" {
	build tree/prog -gdwarf-4
	build tree/other -gdwarf-4
	mkdir -p tree/usr/lib/debug/.dwz
	dwz -m tree/usr/lib/debug/.dwz/common -M /usr/lib/debug/.dwz/common tree/prog tree/other
	describe tree/prog /prog "$(id_of tree/prog)" >script
	resolve symfs tree
	expect verified "$CHAIN"
	rm -r tree/usr
	resolve symfs tree
	expect verified hidden@prog.c:10
	contains "$output" ".dwz/common: not found"
}

@test "a file without section headers takes names from a twin with the same bytes" {
	build build_dir/z/prog -Wl,--build-id=none
	describe build_dir/z/prog /bin/prog - >script
	install -D build_dir/z/prog root/bin/prog
	drop_section_headers root/bin/prog
	write_source 5
	build build_dir/a/prog -Wl,--build-id=none
	resolve symfs root symfs build_dir
	expect unverified "$CHAIN"
	resolve symfs build_dir symfs root
	expect unverified "$CHAIN"
	rm -r build_dir/z
	resolve symfs root symfs build_dir
	expect stripped '[unknown]'
}

@test "libraries are read from an APK, by name or by offset" {
	build lib/x/libone.so -shared -fPIC
	build lib/x/libtwo.so -shared -fPIC -Dinner=second
	mkdir -p tree/app
	zip -q0 tree/app/base.apk lib/x/libone.so lib/x/libtwo.so
	describe lib/x/libone.so '/app/base.apk!/lib/x/libone.so' "$(id_of lib/x/libone.so)" >script
	resolve symfs tree
	expect verified "$CHAIN"

	mapfile -t starts < <(LC_ALL=C grep -aboP '\x7fELF' tree/app/base.apk | cut -d: -f1)
	{
		describe lib/x/libone.so /app/base.apk - 0 "${starts[0]}"
		describe lib/x/libtwo.so /app/base.apk - 0 "${starts[1]}" | tail -1
	} >script
	resolve symfs tree
	contains "$output" "$CHAIN"
	expect unverified "${CHAIN/inner/second}"
}

@test "links stay inside a sysroot, and so do recorded paths" {
	build outside/prog
	install -D outside/prog tree/real/prog-1.0
	mkdir tree/bin
	ln -s /real/prog-1.0 tree/bin/prog
	describe outside/prog /bin/prog - >script
	resolve symfs tree
	expect unverified "$CHAIN"
	rm -r tree/real
	ln -sf "$PWD/outside/prog" tree/bin/prog
	resolve symfs tree
	expect 'not found' '[unknown]'
	describe outside/prog /../outside/prog - >script
	resolve symfs tree
	expect 'not found' '[unknown]'
}

@test "a FIFO is not opened" {
	build prog
	mkfifo pipe perf-42.map
	{ made_here; echo "fact path perf.data"; echo "dso jit //anon - 0 0 0 0"; echo "at 1"; } >script
	describe prog "$PWD/pipe" - >>script
	resolve
	expect 'not found' '[unknown]'
	contains "$output" "pipe: not a regular file"
	contains "$output" "perf-42.map: not a regular file"
}

@test "a return address belongs to the call before it" {
	build tree/prog
	describe tree/prog /prog - >script
	end=$(($(awk '/^at/ { print $2 }' script) + 0x$(nm -S tree/prog | awk '$4 == "hidden" { print $2 }')))
	echo "return $end" >>script
	resolve symfs tree
	expect unverified hidden@prog.c:11
}

@test "recorded names stand, and gain lines" {
	build tree/prog
	describe tree/prog /prog "$(id_of tree/prog)" | sed '$s/$/ as_recorded/' >script
	resolve
	expect recorded as_recorded
	resolve symfs tree
	expect verified "${CHAIN/hidden/as_recorded}"
}

@test "symbolizing again loses nothing" {
	build tree/prog
	install -Ds tree/prog stripped/prog
	{ describe tree/prog /prog "$(id_of tree/prog)"; echo "resolve symfs tree"; } >script
	for options in '' 'symfs stripped' 'symfs tree no_lines'; do
		resolve "$options"
		expect verified "$CHAIN"
	done
}

@test "JIT code is named from a map beside the capture or under a --symfs" {
	printf 'fact path run/perf.data\ndso jit //anon - 0 0 0 0\nat 0x1020\nreturn 0x1020\n' >script
	mkdir -p run tree/tmp
	resolve
	expect 'not found' '[unknown]'
	printf '1000 20 old\n1000 20 JS:*new a.js:1\n' >run/perf-42.map
	resolve
	expect unverified 'JS:*new a.js:1'
	contains "$output" '0x1020 [unknown]'
	mv run/perf-42.map tree/tmp
	resolve symfs tree
	expect unverified 'JS:*new a.js:1'
}

@test "a source that cannot be read is an error" {
	echo text >file
	for case in 'symfs absent:No such file' 'symfs file:not a directory' \
		'kallsyms file:no line has the form' 'vmlinux file:not an ELF file'; do
		run -1 symbolize_script <<<"resolve ${case%:*}"
		contains "$output" "--${case%:*}: "
		contains "$output" "${case#*:}"
	done
}
