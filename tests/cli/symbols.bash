# shellcheck shell=bash
# Small programs, and the commands that describe them to symbolize_script.

# write_source FACTOR: prog.c, in which line 3 is inlined through line 6 into line 10.
write_source() {
	cat >prog.c <<EOF
#include <stdio.h>
volatile int sink;
static inline __attribute__((always_inline)) void inner(int n) { sink = n * ${1:-3}; }
static inline __attribute__((always_inline)) void middle(int n)
{
	inner(n);
}
static __attribute__((noinline)) void hidden(int n)
{
	middle(n);
}
__attribute__((noinline)) void exported(int n) { hidden(n); puts("x"); sink++; }
int main(int argc, char **argv) { (void)argv; exported(argc); return 0; }
EOF
}

# build OUTPUT [FLAG...]
build() {
	[[ -e prog.c ]] || write_source 3
	mkdir -p "$(dirname "$1")"
	gcc -O1 -g -fcf-protection=none -rdynamic -Wl,--build-id prog.c -o "$@" 2>&1
}

# address_of FILE SYMBOL
address_of() {
	printf '%#x\n' "0x$(nm "$1" | awk -v name="$2" '$3 == name { print $1 }')"
}

id_of() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# id_path FILE: its place in a build-id tree.
id_path() {
	id_of "$1" | sed 's|..|&/|'
}

# describe FILE RECORDED_PATH BUILD_ID [INODE [ARCHIVE_OFFSET]]: a map of its code, and a sample
# at the start of `hidden`.
describe() {
	local offset address size shift=${5:-0}
	read -r offset address size < <(readelf -lW "$1" | awk '/LOAD.*R E/ { print $2, $3, $5 }')
	echo "dso user $2 $3 ${4:-0} $((0x10000000 + (address & ~4095)))" \
		"$(((offset % 4096 + size + 4095) & ~4095)) $(((offset & ~4095) + shift))"
	echo "at $(($(address_of "$1" hidden) - address + offset + shift))"
}

made_here() {
	printf 'fact hostname %s\nfact kernel_release %s\nrecorded_at %s\n' \
		"$(uname -n)" "$(uname -r)" "$(date +%s%N)"
}

# resolve [OPTION...]: symbolizes the file `script`. Sets $state and $frames of its last dso.
# shellcheck disable=SC2034
resolve() {
	output=$({ cat script; echo "resolve $*"; } | HOME=$PWD/home symbolize_script)
	echo "$output"
	state=$(sed -n 's/^dso //p' <<<"$output" | tail -1)
	frames=$(tail -1 <<<"$output" | cut -d' ' -f2-)
}

# expect STATE FRAMES
expect() {
	equal "$state: $frames" "$1: $2"
}

# shellcheck disable=SC2034
CHAIN='inner@prog.c:3 < middle@prog.c:6 < hidden@prog.c:10'

# drop_section_headers FILE: as OpenWrt's sstrip does, for a 64-bit file.
drop_section_headers() {
	strip "$1"
	head -c 8 /dev/zero | dd of="$1" bs=1 seek=40 conv=notrunc status=none
	head -c 4 /dev/zero | dd of="$1" bs=1 seek=60 conv=notrunc status=none
}

# opened COMMAND...: runs it, with the paths that it opened in the file `opened`.
opened() {
	ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 HOME=$PWD/home \
		strace -f -qq -y -e trace='?open,openat' -o opened "$@"
}

never_opened() {
	[[ -s opened ]]
	lacks "$(<opened)" "$1"
}
