# shellcheck shell=bash
# Builds the programs that are recorded. Each build_BOOT ARCH RUN fills RUN/sysroot, which is both
# copied into the guest and shipped. They run in the repository's root, so that the file names in
# DWARF are relative to it.
: "${here:?}" "${repo:?}" "${scratch:?}" "${triplet[*]:?}"

sources=scripts/capture/workloads
frame_pointers=(-fno-omit-frame-pointer)
no_unwind_tables=(-g0 -fno-unwind-tables -fno-asynchronous-unwind-tables)
no_pie=(-fno-pie -no-pie)
openwrt=(-Os -march=24kc -mips16 -minterlink-mips16 "${no_unwind_tables[@]}" "${no_pie[@]}"
	"-Wl,--build-id=none")

# compile ARCH OUTPUT SOURCE FLAGS...
# A tail call or a cloned function would make the right stacks differ from the source's.
compile() {
	local compiler=gcc
	[[ $3 != *.cpp ]] || compiler=g++
	cross "$1" "$compiler" -D_GNU_SOURCE -O2 -g -Wall -Wextra -Werror -Wl,--build-id \
		-fno-optimize-sibling-calls -fno-ipa-{sra,cp,icf} -fno-reorder-blocks-and-partition \
		-ffile-prefix-map="$repo"=. -ffile-prefix-map="$scratch"=. \
		-o "$2" "$sources/$3" "${@:4}"
}

# compile_with_musl MUSL ARCH OUTPUT SOURCE FLAGS...: MUSL holds include/ and lib/.
compile_with_musl() {
	compile "${@:2}" -nostdinc -isystem "$1/include" -nostdlib "${no_pie[@]}" \
		"$1"/lib/crt{1,i}.o -L"$1/lib" -Wl,--start-group -lc -lgcc -lgcc_eh -Wl,--end-group \
		"$1/lib/crtn.o"
}

unpack_musl() {
	unpack "$1" musl-dev musl
	ln -s usr/include/*-musl* include
	rm -r lib # the shared library
	ln -s usr/lib/*-musl* lib
	cp usr/share/doc/musl/copyright COPYRIGHT
}

# build_musl ARCH CONFIGURE-ARGS...: Debian's binaries have neither local symbols nor unwind tables.
build_musl() {
	local prefix=$PWD
	enter_source musl
	rm -r src/{complex,crypt,regex,locale/iconv.c} # a third of its size, and unused
	./configure --target="${triplet[$1]}" CROSS_COMPILE="${triplet[$1]}-" --prefix="$prefix" \
		--syslibdir="$prefix/lib" --disable-wrapper "${@:2}"
	parallel_make install
	cp COPYRIGHT "$prefix"
}

# ship_musl_notice MUSL RUN
ship_musl_notice() {
	install -D -m 644 "$1/COPYRIGHT" "$2/sysroot/usr/share/doc/musl/copyright"
}

# build_module ARCH RUN NAME
build_module() {
	local release kernel_arch=${1/x86_64/x86}
	release=$(kernel_package "$1")
	once "$scratch/$1/headers" unpack_kernel_headers "$1"
	cp -r "$here/modules" "$2/modules"
	make -s -C "$scratch/$1/headers/usr/src/linux-headers-$release" M="$2/modules" \
		ARCH="$kernel_arch" CROSS_COMPILE="${triplet[$1]}-" CC="${triplet[$1]}-gcc" \
		KCFLAGS="-ffile-prefix-map=$scratch=." CONFIG_DEBUG_INFO_BTF_MODULES= MODULE="$3" modules
	mkdir -p "$2/sysroot/lib/modules/$release/extra"
	cross "$1" strip -g -o "$2/sysroot/lib/modules/$release/extra/$3.ko" "$2/modules/$3.ko"
}

# strip_section_headers FILE: for little-endian ELF32, what OpenWrt's sstrip does.
strip_section_headers() {
	local type offset size end=0
	while read -r type offset _ _ size _; do
		if [[ $type == LOAD ]] && ((offset + size > end)); then
			end=$((offset + size))
		fi
	done < <(readelf -lW "$1")
	truncate -s "$end" "$1"
	dd if=/dev/zero of="$1" bs=1 seek=32 count=4 conv=notrunc status=none # e_shoff
	dd if=/dev/zero of="$1" bs=1 seek=48 count=4 conv=notrunc status=none # e_shnum, e_shstrndx
}

# compile_x86 ARCH OUTPUT SOURCE FLAGS...
# GCC gives a leaf no frame unless it uses the stack, which the stack protector makes it do.
compile_x86() {
	compile "$@" "${frame_pointers[@]}" -fstack-protector-all
}

build_cpu() {
	local lab=$2/sysroot/opt/lab
	case $1 in
	x86_64)
		compile_x86 "$1" "$lab/pktparse" pktparse.c
		compile_x86 "$1" "$lab/pktparse-v2" pktparse.c -DV2
		compile_x86 "$1" "$lab/sleeper" sleeper.c
		compile "$1" "$lab/pktparse-nofp" pktparse.c
		compile i386 "$lab/pktparse-i386" pktparse.c
		;;
	i386)
		compile_x86 "$1" "$lab/pktparse" pktparse.c
		compile "$1" "$lab/pktparse-nofp" pktparse.c
		;;
	arm64) compile "$1" "$lab/pktparse" pktparse.c "${frame_pointers[@]}" ;;
	arm)
		compile "$1" "$lab/pktparse" pktparse.c -mthumb -funwind-tables
		cross arm objcopy -R .debug_frame "$lab/pktparse"
		;;
	mips*)
		compile "$1" "$lab/pktparse" pktparse.c -fasynchronous-unwind-tables "${no_pie[@]}"
		compile "$1" "$lab/pktparse-v2" pktparse.c -fasynchronous-unwind-tables "${no_pie[@]}" -DV2
		compile "$1" "$lab/pktparse-noeh" pktparse.c -fPIE -pie
		[[ $1 == mips ]] || compile "$1" "$lab/pktparse-mips16" pktparse.c "${openwrt[@]}"
		;;
	esac
}

build_tasks() {
	compile_x86 "$1" "$2/sysroot/opt/lab/family" family.c
	compile_x86 "$1" "$2/sysroot/opt/lab/pktparse" pktparse.c
}

build_ftrace() {
	compile "$1" "$2/sysroot/opt/lab/pktparse" pktparse.c "${frame_pointers[@]}"
	[[ $1 == x86_64 ]] || once "$scratch/$1/trace-cmd" unpack_with_dependencies "$1" trace-cmd
}

build_spans() {
	local lab=$2/sysroot/opt/lab
	local -A compat=([x86_64]=i386 [arm64]=arm)
	compile "$1" "$lab/operations" operations.c -static -s
	if [[ ${compat[$1]:-} ]]; then
		install_host_packages "${compat[$1]}"
		compile "${compat[$1]}" "$lab/operations32" operations.c -static -s
	fi
	[[ $1 != x86_64 ]] || cp "$scratch/$1"/kernel/lib/modules/*/kernel/drivers/android/binder_linux.ko "$lab"
}

build_kgsl() {
	local lab=$2/sysroot/opt/lab
	compile "$1" "$lab/libgpushim.so" gpushim.c "${frame_pointers[@]}" -shared -fPIC
	compile "$1" "$lab/camsim" camsim.cpp "${frame_pointers[@]}" -fno-exceptions \
		-Wl,--as-needed -L"$lab" -lgpushim -Wl,-rpath,/opt/lab
	build_module "$1" "$2" kgslsim
}

build_leaks() {
	local lab=$2/sysroot/opt/lab musl=$scratch/$1/musl-with-tables
	once "$musl" build_musl "$1" --disable-shared CFLAGS=-fasynchronous-unwind-tables
	compile_with_musl "$musl" "$1" "$lab/heapsim" heapsim.c -static -Wl,--eh-frame-hdr
	ship_musl_notice "$musl" "$2"
	compile_x86 "$1" "$lab/pktparse" pktparse.c
	build_module "$1" "$2" pagesim
}

# The sysroot gets what a router has, and staging_dir what its build machine keeps.
build_openwrt() {
	local musl=$scratch/mipsel/musl-openwrt file
	local staging=$1/staging_dir/target-mipsel_24kc_musl/root-malta
	once "$musl" build_musl mipsel --disable-static CFLAGS="-Os -march=24kc" \
		LDFLAGS=-Wl,--build-id=none
	mkdir -p "$staging/opt/lab"
	install -D "$musl/lib/libc.so" "$staging/lib/libc.so"
	compile_with_musl "$musl" mipsel "$staging/opt/lab/flowstat" flowstat.c "${openwrt[@]}" \
		-fno-builtin -Wl,--dynamic-linker=/lib/ld-musl-mipsel.so.1
	for file in lib/libc.so opt/lab/flowstat; do
		install -D "$staging/$file" "$1/sysroot/$file"
		strip_section_headers "$1/sysroot/$file"
	done
	ln -s libc.so "$1/sysroot/lib/ld-musl-mipsel.so.1"
	ship_musl_notice "$musl" "$1"
}

build_mips_shapes() {
	local lab=$2/sysroot/opt/lab flags=(-march=24kc "${no_unwind_tables[@]}")
	compile "$1" "$lab/shapes-Os" shapes.c "${flags[@]}" -Os "${no_pie[@]}"
	compile "$1" "$lab/shapes-O2" shapes.c "${flags[@]}" -fPIE -pie
	flags+=(-mips16 -minterlink-mips16)
	compile "$1" "$lab/shapes16-Os" shapes.c "${flags[@]}" -Os "${no_pie[@]}"
	compile "$1" "$lab/shapes16-O2" shapes.c "${flags[@]}" -fPIE -pie
	[[ $1 == mips ]] || build_openwrt "$2"
}

# The -Os build is static, so that its signal trampoline and thread start ship with it.
build_shapes() {
	local lab=$2/sysroot/opt/lab musl=$scratch/$1/musl small=(-Os) fast=(-fPIE -pie)
	case $1 in
	mips*)
		build_mips_shapes "$@"
		return
		;;
	arm)
		small+=(-funwind-tables -mthumb)
		fast+=(-funwind-tables -marm)
		;;
	arm64)
		small+=(-mbranch-protection=standard -fomit-frame-pointer)
		fast+=(-mbranch-protection=standard)
		compile "$1" "$lab/shapes-fp" shapes.c "${frame_pointers[@]}" -momit-leaf-frame-pointer
		;;
	riscv64)
		small+=(-fasynchronous-unwind-tables)
		fast+=(-fasynchronous-unwind-tables "${frame_pointers[@]}")
		# The host's linker cannot read the objects of Debian 13's musl.
		once "$musl" build_musl "$1" --disable-shared CFLAGS=-fno-omit-frame-pointer
		;;
	esac
	once "$musl" unpack_musl "$1"
	compile_with_musl "$musl" "$1" "$lab/shapes-Os" shapes.c "${small[@]}" -static
	ship_musl_notice "$musl" "$2"
	compile "$1" "$lab/shapes-O2" shapes.c "${fast[@]}"
	if [[ $1 == arm ]]; then
		cross arm objcopy -R .debug_frame "$lab/shapes-Os"
		cross arm objcopy -R .debug_frame "$lab/shapes-O2"
	fi
}

# Static, so that the C library's frames, in which every wait begins, ship with them.
build_waits() {
	local lab=$2/sysroot/opt/lab musl=$scratch/$1/musl
	if [[ $1 == x86_64 ]]; then
		musl+=-with-tables
		once "$musl" build_musl "$1" --disable-shared CFLAGS=-fasynchronous-unwind-tables
		compile_with_musl "$musl" "$1" "$lab/waits" waits.c -static -Wl,--eh-frame-hdr
	else
		once "$musl" unpack_musl "$1"
	fi
	compile_with_musl "$musl" "$1" "$lab/server" server.c -static -Wl,--eh-frame-hdr
	ship_musl_notice "$musl" "$2"
}
