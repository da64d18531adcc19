#!/usr/bin/env bats
# Where instructions begin and where they lead, against GNU objdump.

load ../cli/common
load ../cli/annotate

# same_instructions FILE: its .text splits as objdump splits it, with the same direct targets.
same_instructions() {
	objdump_listing "$1" -j .text >theirs
	list_instructions "$1" >ours
	[[ -s ours ]]
	is_empty "$(diff <(cut -f1 theirs) <(cut -f1 ours) | head)"
	is_empty "$(paste theirs ours | awk -F'\t' '
		{ target = "-"; sub(/ *(\/\/.*)?$/, "", $2) }
		match($2, /[0-9a-f]+ <[^ ]*>$/) && $2 !~ /# |@ |^(adrp?|ldr(sw)?|prfm) / {
			target = substr($2, RSTART); sub(/ .*/, "", target)
		}
		target != $4' | head)"
}

@test "all of this machine's libc has objdump's boundaries and targets" {
	same_instructions "$(gcc -print-file-name=libc.so.6)"
}

@test "so do the static programs and a MIPS libc" {
	for file in "$DATA"/{x86_64,i386,arm64,arm,mips}/sysroot/opt/lab/shapes-Os \
		/usr/mipsel-linux-gnu/lib/libc.so.6; do
		echo "$file"
		same_instructions "$file"
	done
}

@test "x86 encodings that are rare in libc have their length" {
	[[ $(uname -m) == x86_64 ]] || skip "needs an x86 assembler"
	cat >both.s <<-'EOF'
		vpternlogd $1, %zmm1, %zmm2, %zmm3; vaddph %zmm1, %zmm2, %zmm3; kmovd %k1, %eax; vzeroupper
		vpshufd $1, 0x12345(%eax,%ebx,4), %ymm1; vpcmov %xmm1, %xmm2, %xmm3, %xmm4; pfadd %mm1, %mm2
		bextr $0x1234, %eax, %ebx; extrq $1, $2, %xmm1; insertq $1, $2, %xmm1, %xmm2; enter $8, $0
		testb $1, (%eax); testw $1, 4(%eax); notl (%eax); fstcw (%eax); fwait; nop; ret $4
		palignr $3, %xmm1, %xmm2; crc32w %ax, %ebx; sha1rnds4 $1, %xmm1, %xmm2; endbr64; 1: loop 1b
	EOF
	cat >64.s <<-'EOF'
		movabs 0x1122334455667788, %eax; movabs $1, %rax; mov %cr3, %rax; tilezero %tmm1
	EOF
	cat >32.s <<-'EOF'
		les (%eax), %ebx; bound %eax, (%ebx); mov 0x1234(%bx), %eax; ljmp $1, $2; aam; mov 4, %eax
	EOF
	for bits in 64 32; do
		echo '.globl _start; _start:' | cat - both.s $bits.s | as --$bits -o code.o
		same_instructions code.o
	done
}

@test "the MIPS16 decoder agrees with objdump on every halfword, and on extended instructions" {
	list_mips16 code.bin >ours
	printf '.set mips16\n.type f, @function\nf: .insn\n.incbin "code.bin"\n' |
		mipsel-linux-gnu-as -mips32r2 -o code.o
	mipsel-linux-gnu-objdump -dz --no-show-raw-insn code.o |
		sed -nE 's/([0-9a-f]+) <.*>$/0x\1/; s/\t/ /g; s/ *$//; s/^ *([0-9a-f]+: )/\1/p' >theirs
	(($(wc -l <theirs) > 300000))
	diff ours theirs
}
