#!/usr/bin/env bats
# The kernel and its modules, from kallsyms, vmlinux and .ko files.

load ../cli/common
load ../cli/symbols

# kernel_at START [LENGTH [BUILD_ID]]
kernel_at() {
	echo "dso kernel [kernel.kallsyms] ${3:--} 0 $1 ${2:-0x3000} $1 _text"
}

write_kallsyms() {
	cat >kallsyms <<-'EOF'
		c0100000 T _text
		c0100100 T early
		c0102000 t late
		c0103000 T _etext
		bf000000 t probe	[my_driver]
		bf000080 t remove	[my_driver]
	EOF
}

build_vmlinux() {
	write_source 3
	echo 'int puts(const char *text) { return *text; }' >>prog.c
	gcc -O1 -g -nostdlib -static -Wl,--build-id,-e,main,-Ttext=0x1000000,--defsym=_text=0x1000000 \
		prog.c -o vmlinux
}

@test "kallsyms from another boot is moved by the anchor" {
	write_kallsyms
	xz -k kallsyms
	for start in 0xc0100000 0xc0101000 0xc8000000; do
		{ kernel_at $start; echo "at $((start + 0x1fff))"; } >script
		resolve kallsyms kallsyms.xz
		expect unverified early
	done
}

@test "kallsyms from another kernel is refused" {
	write_kallsyms
	for map in '0xc0100000 0x3400' '0xc0100400 0x3000'; do
		read -r start length <<<"$map"
		{ kernel_at "$start" "$length"; echo "at 0xc0102000"; } >script
		resolve kallsyms kallsyms
		expect mismatch '[unknown]'
	done
}

@test "a map that runs on to a module says nothing of the kernel's size" {
	write_kallsyms
	{ kernel_at 0xc0100000 0x200000; echo "at 0xc0102000"; } >script
	resolve kallsyms kallsyms
	expect unverified late
}

@test "a run that spans a restart is named on each boot of the same kernel" {
	write_kallsyms
	for case in '-:unverified:late' 'abcd:mismatch:[unknown]'; do
		IFS=: read -r id wanted_state wanted_name <<<"$case"
		{ kernel_at 0xc0100000; kernel_at 0xc0101000 0x3000 "$id"; echo "at 0xc0103000"; } >script
		resolve kallsyms kallsyms
		expect "$wanted_state" "$wanted_name"
	done
}

@test "without an anchor, kallsyms is placed by the map's start, or checked by recorded names" {
	write_kallsyms
	printf 'dso kernel [kernel.kallsyms] - 0 0xc0101000 0x3000 0\nat 0xc0102000\n' >script
	resolve kallsyms kallsyms
	expect unverified early
	printf 'dso kernel [kernel.kallsyms] - 0 0 -1 0\n' >script
	printf 'at %s\n' '0xc0100000 a' '0xc0100100 b' '0xc0100200 c' 0xc0102000 >>script
	resolve kallsyms kallsyms
	expect recorded '[unknown]'
}

@test "without an anchor, a kallsyms that covers no sample is a mismatch" {
	write_kallsyms
	printf 'dso kernel [kernel.kallsyms] - 0 0 -1 0\nat 0xc8102000\n' >script
	resolve kallsyms kallsyms
	expect mismatch '[unknown]'
}

@test "a module is named from kallsyms only where it was recorded" {
	write_kallsyms
	{ kernel_at 0xc0100000; echo "dso module /lib/my-driver.ko.xz - 0 0xbf000000 0x4000 0"; echo "at 0xbf000090"; } >script
	resolve kallsyms kallsyms
	expect unverified remove
	sed -i 's/my-driver/other/' script
	resolve kallsyms kallsyms
	expect mismatch '[unknown]'
}

@test "an address in no map takes a module's name only from the same boot" {
	write_kallsyms
	for case in 0xc0100000:remove '0xc8000000:[unknown]'; do
		{ kernel_at "${case%:*}"; echo "dso kernel - - 0 0 0 0"; echo "at 0xbf000090"; } >script
		resolve kallsyms kallsyms
		expect unverified "${case#*:}"
	done
}

@test "hidden addresses are called so" {
	{ kernel_at 0 0; echo "at 0xc0102000"; } >script
	resolve
	expect hidden '[unknown]'
	write_kallsyms
	sed -i 's/^......../00000000/' kallsyms
	{ kernel_at 0xc0100000; echo "at 0xc0102000"; } >script
	resolve kallsyms kallsyms
	expect hidden '[unknown]'
}

@test "kallsyms is found in binary_cache and in a perf archive" {
	write_kallsyms
	id=00112233445566778899aabbccddeeff00112233
	{ echo "fact path run/perf.data"; kernel_at 0xc0100000 0x3000 $id; echo "at 0xc0102000"; } >script
	install -D kallsyms "archive/.build-id/00/${id:2}/kallsyms"
	resolve symfs archive
	expect verified late
	install -D kallsyms run/binary_cache/kallsyms
	resolve
	expect unverified late
}

@test "this host's kallsyms serve only its own kernel" {
	read -r start _ < <(grep -m1 ' _text$' /proc/kallsyms) || skip "no /proc/kallsyms"
	((0x$start)) || skip "kernel addresses are hidden"
	read -r address _ < <(grep -m1 ' T schedule$' /proc/kallsyms)
	printf '%s\nat %#x\n' "$(kernel_at "0x$start" 0)" "0x$address" >map
	cp map script
	resolve
	expect 'not found' '[unknown]'
	{ made_here; cat map; } >script
	resolve
	expect unverified schedule
}

@test "vmlinux gives lines under KASLR, at its own addresses" {
	build_vmlinux
	address=$(address_of vmlinux hidden)
	{ kernel_at 0x5000000 0 "$(id_of vmlinux)"; echo "at $((address + 0x4000000))"; } >script
	resolve vmlinux vmlinux
	expect verified "$CHAIN"
	contains "$output" "$address inner"
	install -D vmlinux tree/linux-6.1/vmlinux
	resolve symfs tree
	expect verified "$CHAIN"
	sed -i "s/$(id_of vmlinux)/0123456789abcdef/" script
	resolve vmlinux vmlinux
	expect mismatch '[unknown]'
}

@test "a vmlinux that may have moved needs the kernel's place" {
	build_vmlinux
	{ kernel_at 0 0; echo "at $(address_of vmlinux hidden)"; } >script
	resolve vmlinux vmlinux
	expect unverified "$CHAIN"
	objcopy --add-symbol kaslr_init=0xfff100 --add-symbol _stext=0xfff000 vmlinux
	resolve vmlinux vmlinux
	expect hidden '[unknown]'
	printf '04fff000 T _stext\n05000000 t hidden\n' >kallsyms
	{ kernel_at 0 0; echo "at $(($(address_of vmlinux hidden) + 0x4000000))"; } >script
	resolve vmlinux vmlinux kallsyms kallsyms
	expect unverified "$CHAIN"
}

@test "a .ko gives names and lines, compressed or not" {
	write_source 3
	mkdir tree
	gcc -O1 -g -ffunction-sections -c prog.c -o tree/my-driver.ko
	printf 'dso module [my_driver] - 0 0xbf000000 0x4000 0\nat 0xbf000000\n' >script
	resolve symfs tree
	expect unverified "$CHAIN"
	xz tree/my-driver.ko
	resolve symfs tree
	expect unverified "$CHAIN"
}

@test "a real .ko is laid out as its kernel laid it out" {
	xz -dc "$DATA/arm64/perf-kgsl/kallsyms.xz" | awk '$4 == "[kgslsim]" && $2 ~ /[Tt]/ && $3 !~ /^\$/' | sort >listed
	start=0x$(head -1 listed | cut -c1-13)000
	{ echo "dso module [kgslsim] - 0 $start 0x6000 0"; awk '{ print "at 0x" $1 }' listed; } >script
	resolve symfs "$DATA/arm64/sysroot"
	equal "$(awk '/^0/ { print $2 }' <<<"$output")" "$(awk '{ print $3 }' listed)"
}
