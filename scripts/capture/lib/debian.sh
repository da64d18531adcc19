# shellcheck shell=bash
# Debian's packages: installed for the host, and unpacked in the scratch folder for the guests.
: "${scratch:?}" "${debian_arch[*]:?}" "${kernel_flavour[*]:?}"

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		sudo "$@"
	fi
}

install_host_packages() {
	local package missing=()
	if ! grep -qx VERSION_CODENAME=bookworm /etc/os-release || [[ $(uname -m) != x86_64 ]]; then
		die "the guests are made from Debian 12's packages: run this on Debian 12 for amd64"
	fi
	for package in $(host_packages "$1"); do
		[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0
	say "installing ${missing[*]}"
	as_root apt-get -qq update
	as_root apt-get -o DPkg::Lock::Timeout=600 -y --no-install-recommends install "${missing[@]}"
}

# once FOLDER COMMAND...: runs COMMAND in an empty FOLDER, unless it has already succeeded there.
once() {
	local folder=$1
	[[ ! -e $folder.done ]] || return 0
	say "making $folder"
	rm -rf "$folder"
	mkdir -p "$folder"
	(
		trap 'say "that failed: see $folder.log"' EXIT
		cd "$folder" || exit
		"${@:2}" >"$folder.log" 2>&1
		trap - EXIT
	)
	touch "$folder.done"
}

# Prints "URI SUITE" for each of Debian's own archives that the host uses.
host_archives() {
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --format '$(REPO_URI) $(RELEASE)' 'Origin: Debian' | sort -u
}

# apt_in FOLDER ARCH PROGRAM ARGS...: runs apt with a state of its own, apart from the host's.
apt_in() {
	"$3" -o Dir::State="$1" -o Dir::State::status="$1/status" -o Dir::Cache="$1" \
		-o Dir::Etc::SourceList="$1/sources.list" -o Dir::Etc::SourceParts=- \
		-o APT::Architecture="${debian_arch[$2]}" -o APT::Architectures="${debian_arch[$2]}" \
		-o APT::Sandbox::User="$(id -un)" "${@:4}"
}

make_apt_state() {
	[[ $(host_archives) ]] || as_root apt-get update
	mkdir -p lists/partial archives/partial
	touch status
	host_archives | sed 's/.*/deb & main\ndeb-src & main/' >sources.list
	# RISC-V came with Debian 13.
	[[ $1 != riscv64 ]] || host_archives | sed -n 's/\(.*\) bookworm$/deb \1 trixie main/p' >sources.list
	apt_in "$PWD" "$1" apt-get update
}

# guest_apt ARCH PROGRAM ARGS...
guest_apt() {
	once "$scratch/$1/apt" make_apt_state "$1"
	apt_in "$scratch/$1/apt" "$@"
}

unpack_downloads() {
	local deb
	for deb in ./*.deb; do
		dpkg-deb -x "$deb" .
		rm "$deb"
	done
}

# unpack ARCH PACKAGE...: into the current folder.
unpack() {
	guest_apt "$1" apt-get download "${@:2}"
	unpack_downloads
}

unpack_with_dependencies() {
	mkdir partial
	guest_apt "$1" apt-get -o Dir::Cache::archives="$PWD" -y --download-only \
		--no-install-recommends install "${@:2}"
	unpack_downloads
}

# enter_source PACKAGE: unpacks a source package in the current folder and changes into it.
enter_source() {
	guest_apt x86_64 apt-get source "$1/bookworm"
	cd "$1"-*/ || exit
}

unpack_kernel() {
	unpack "$1" "linux-image-$(kernel_package "$1")"
	ln -s boot/vmlinu[xz]-* image
}

# The guest's headers, with the host's build of Kbuild's tools.
unpack_kernel_headers() {
	local release common
	release=$(kernel_package "$1")
	common=linux-headers-${release%-"${kernel_flavour[$1]}"}-common
	unpack "$1" "linux-headers-$release" "$common"
	unpack x86_64 linux-kbuild-6.1
	echo "include $PWD/usr/src/$common/Makefile" >"usr/src/linux-headers-$release/Makefile"
}

# Debian 12's QEMU hangs when it counts a MIPS guest's instructions. The backported one is unpacked,
# with whichever of its libraries the host lacks, and not installed.
unpack_mips_qemu() {
	mkdir -p lists/partial archives/partial
	cp /var/lib/dpkg/status .
	host_archives | sed -n 's/.* bookworm$/deb & main\ndeb &-backports main/p' >sources.list
	apt_in "$PWD" x86_64 apt-get update
	apt_in "$PWD" x86_64 apt-get -y --download-only --no-install-recommends -t bookworm-backports \
		install qemu-system-mips
	mv archives/*.deb .
	unpack_downloads
}

# prepare_system ARCH: leaves the guest's programs in ARCH/root and its kernel in ARCH/kernel/image.
prepare_system() {
	local packages=(linux-perf busybox-static)
	[[ $1 != mips* ]] || once "$scratch/mips-qemu" unpack_mips_qemu
	if [[ $1 == mips ]]; then
		build_mips_system
		return
	fi
	[[ $1 != x86_64 ]] || packages+=(binutils trace-cmd)
	once "$scratch/$1/root" unpack_with_dependencies "$1" "${packages[@]}"
	once "$scratch/$1/kernel" unpack_kernel "$1"
}
