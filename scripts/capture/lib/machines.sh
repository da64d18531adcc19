# shellcheck shell=bash
# What differs between the architectures.
: "${scratch:?}"

declare -A triplet=(
	[x86_64]=x86_64-linux-gnu [i386]=i686-linux-gnu
	[arm]=arm-linux-gnueabihf [arm64]=aarch64-linux-gnu
	[mips]=mips-linux-gnu [mipsel]=mipsel-linux-gnu [riscv64]=riscv64-linux-gnu
)
declare -A debian_arch=(
	[x86_64]=amd64 [i386]=i386 [arm]=armhf [arm64]=arm64 [mips]=mips [mipsel]=mipsel
	[riscv64]=riscv64
)
declare -A kernel_flavour=(
	[x86_64]=amd64 [i386]=686-pae [arm]=armmp [arm64]=arm64 [mipsel]=4kc-malta [riscv64]=riscv64
)

# cross ARCH TOOL ARGS...
cross() {
	"${triplet[$1]}-$2" "${@:3}"
}

# host_packages ARCH: what the host needs to build for ARCH and to emulate it.
host_packages() {
	echo build-essential dpkg-dev cpio xz-utils
	[[ $1 == x86_64 ]] || echo "gcc-${triplet[$1]} libc6-dev-${debian_arch[$1]}-cross"
	case $1 in
	x86_64) echo qemu-system-x86 gcc-i686-linux-gnu libc6-dev-i386-cross ;;
	i386) echo qemu-system-x86 ;;
	arm) echo qemu-system-arm ;;
	arm64) echo qemu-system-arm g++-aarch64-linux-gnu ;;
	riscv64) echo qemu-system-misc ;;
	mips) echo linux-source-6.1 bc bison flex m4 libssl-dev ;;
	esac
}

# kernel_package ARCH: the versioned name behind Debian's metapackage, less "linux-image-".
kernel_package() {
	guest_apt "$1" apt-cache depends "linux-image-${kernel_flavour[$1]}" |
		sed -n 's/.*Depends: linux-image-//p'
}

# qemu_machine ARCH BOOT: the emulator and its machine, as words.
qemu_machine() {
	local pci="-vga none -device virtio-blk-pci,drive=out"
	local mmio="-device virtio-blk-device,drive=out"
	case $1/$2 in
	x86_64/*) echo "qemu-system-x86_64 -cpu Nehalem,+rdrand -m 1024 $pci" ;;
	i386/*) echo "qemu-system-i386 -cpu coreduo -m 768 $pci" ;;
	arm/*) echo "qemu-system-arm -M virt,highmem=off -cpu cortex-a15 -m 768 $mmio" ;;
	# With SVE, perf 6.1 asks for a register that cpu-clock cannot sample.
	arm64/shapes) echo "qemu-system-aarch64 -M virt -cpu max,pauth-impdef=on,sve=off -m 1024 $mmio" ;;
	arm64/*) echo "qemu-system-aarch64 -M virt -cpu cortex-a53 -m 1024 $mmio" ;;
	riscv64/*) echo "qemu-system-riscv64 -M virt -m 1024 $mmio" ;;
	mips*)
		local usr=$scratch/mips-qemu/usr
		echo "env LD_LIBRARY_PATH=$usr/lib/x86_64-linux-gnu" \
			"QEMU_MODULE_DIR=$usr/lib/x86_64-linux-gnu/qemu" \
			"$usr/bin/qemu-system-$1 -M malta -cpu 24Kf -m 256 -audio none $pci"
		;;
	esac
}

# qemu_cpus ARCH BOOT: how many CPUs, and whether their clock counts instructions.
#
# With -icount, load on the host costs no samples, and a sample can land on any instruction, where
# plain TCG interrupts only between basic blocks. It hangs an x86 guest that starts a second CPU.
qemu_cpus() {
	case $1/$2 in
	*/cpu | */shapes | */waits | mips*/*) echo "-icount shift=2,sleep=off -rtc clock=vm" ;;
	*) echo "-smp 2" ;;
	esac
}

# kernel_arguments ARCH BOOT. Boots without KASLR share one kallsyms, which is a large file.
kernel_arguments() {
	local console=ttyS0 kaslr=nokaslr
	[[ $1 != arm* ]] || console=ttyAMA0
	[[ $1 != arm64 ]] || kaslr=
	echo "console=$console quiet panic=-1 $kaslr ARCH=$1 BOOT=$2"
}
