# shellcheck shell=bash
# Boots a guest from an initramfs, with no network. It hands back /out as a tar archive on its disk.
: "${here:?}" "${scratch:?}"

# copy_libraries ROOT PROGRAM FOLDER: whatever PROGRAM needs from ROOT, directly or not.
copy_libraries() {
	local name path
	for name in $(readelf -d "$2" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p'); do
		[[ ! -e $3/$name ]] || continue
		for path in "$1"/{,usr/}lib/{*-linux-*/,}"$name"; do
			[[ ! -e $path ]] || cp -L "$path" "$3"
		done
		[[ -e $3/$name ]] || die "$2 needs $name, which is not in $1"
		copy_libraries "$1" "$3/$name" "$3"
	done
}

# copy_program ROOT NAME INITRAMFS
copy_program() {
	cp -L "$1/usr/bin/$2" "$3/usr/bin"
	copy_libraries "$1" "$3/usr/bin/$2" "$3/lib"
}

# add_x86_64_tools INITRAMFS: the makers of the text forms, and a libc for 32-bit programs.
add_x86_64_tools() {
	local root=$scratch/x86_64/root
	copy_program "$root" addr2line "$1"
	copy_program "$root" trace-cmd "$1"
	ln -s lib "$1/lib64"
	mkdir "$1/lib/i386-linux-gnu"
	cp -L /usr/i686-linux-gnu/lib/ld-linux.so.2 "$1/lib"
	cp -L /usr/i686-linux-gnu/lib/libc.so.6 "$1/lib/i386-linux-gnu"
}

# add_simpleperf ARCH INITRAMFS
add_simpleperf() {
	if [[ -z ${SIMPLEPERF_DIR:-} ]]; then
		say "SIMPLEPERF_DIR is not set, so only perf records"
		return
	fi
	install "$SIMPLEPERF_DIR/$1/simpleperf" "$2/usr/bin"
	cc -Wall -Wextra -o "$scratch/android-properties" "$here/android-properties.c"
	"$scratch/android-properties" >"$2/android-properties"
}

# add_disk_drivers ARCH INITRAMFS: numbered in the order in which they load.
add_disk_drivers() {
	local name module order=0
	for name in virtio{_ring,,_mmio,_pci_legacy_dev,_pci_modern_dev,_pci,_blk}; do
		order=$((order + 1))
		for module in "$scratch/$1"/kernel/{,usr/}lib/modules/*/kernel/drivers/*/"$name".ko*; do
			xzcat -f "$module" >"$2/drivers/$order-$name.ko"
		done
	done
}

# make_initramfs ARCH BOOT RUN
make_initramfs() {
	local root=$scratch/$1/root tree=$3/initramfs
	mkdir -p "$tree"/{bin,usr/bin,lib,proc,sys,dev,tmp,run,root,out,drivers,data/local/tmp}
	cp -a "$3/sysroot/." "$tree"
	cp "$root"/{,usr/}bin/busybo[x] "$tree/bin"
	copy_program "$root" perf "$tree"
	add_disk_drivers "$1" "$tree"
	case $1/$2 in
	x86_64/*) add_x86_64_tools "$tree" ;;
	*/ftrace) copy_program "$scratch/$1/trace-cmd" trace-cmd "$tree" ;;
	arm*/cpu | arm*/kgsl) add_simpleperf "$1" "$tree" ;;
	esac
	cp -r "$here/guest" "$tree"
	ln -s guest/init "$tree/init"
	(cd "$tree" && find . | cpio -o -H newc -R 0:0 --quiet) >"$3/initramfs.cpio"
}

# run_guest ARCH BOOT RUN: leaves the guest's /out in RUN/out.
run_guest() {
	local machine
	read -ra machine <<<"$(qemu_machine "$1" "$2") $(qemu_cpus "$1" "$2")"
	make_initramfs "$@"
	truncate -s 400M "$3/out.tar"
	timeout --foreground -k 5 1800 "${machine[@]}" -accel tcg \
		-nic none -display none -monitor none -no-reboot -serial "file:$3/console.log" \
		-drive "if=none,id=out,format=raw,file=$3/out.tar" \
		-kernel "$scratch/$1/kernel/image" -initrd "$3/initramfs.cpio" \
		-append "$(kernel_arguments "$1" "$2")" </dev/null ||
		die "QEMU failed or ran out of time: see $3/console.log"
	grep -q '^guest: done' "$3/console.log" || die "the guest failed: see $3/console.log"
	tar -xmf "$3/out.tar" -C "$3/out" --no-same-owner
	rm "$3/out.tar" "$3/initramfs.cpio"
}
