# shellcheck shell=dash source-path=SCRIPTDIR
# The unwinder's fixtures.
# shellcheck source=common.sh
. /guest/common.sh

# The big-endian guest's perf hangs when it unwinds MIPS16.
[ "$ARCH" != mips ] || max_stack=1

# with_dumps NAME PROGRAM DUMP-SIZE
with_dumps() {
	profile "$1" -F 499 --call-graph "dwarf,$3" -m 512 "$2" 40
}

for program in /opt/lab/shapes*-O?; do
	with_dumps "perf-dwarf-${program##*/}" "$program" 8192
done

case $ARCH in
arm64) profile perf-fp-lr -F 499 -g --user-regs=lr /opt/lab/shapes-fp 40 ;;
riscv64) profile perf-fp -F 499 -g /opt/lab/shapes-O2 40 ;;
mipsel) with_dumps perf-dwarf-openwrt /opt/lab/flowstat 4096 ;;
esac
