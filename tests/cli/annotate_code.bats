#!/usr/bin/env bats
# Instructions, their targets and their lines, against GNU objdump and addr2line.

load common
load annotate

# every_function ARCH PROGRAM...: with one sample at each of objdump's instructions, annotate has
# just those instructions, with one sample each.
every_function() {
	local arch=$1 program
	shift
	for program in "$@"; do
		echo "$program"
		function_instructions "$DATA/$arch/sysroot/opt/lab/$program" | sort -u >wanted
		[[ $(wc -l <wanted) -gt 100 ]]
		sample_file "$arch" "$DATA/$arch/sysroot/opt/lab/$program" <wanted
		annotate_all | jq -r '.rows[] | select(.samples > 0 or (.text | test("^\\.(word|short|byte)") | not))
			| "\(.address[2:]) \(.samples) \(.text != "")"' | sort >got
		is_empty "$(sed 's/$/ 1 true/' wanted | sort | diff - got | head)"
	done
}

@test "every function has objdump's instructions: x86" {
	every_function x86_64 pktparse shapes-O2
	every_function i386 pktparse shapes-O2
}

@test "every function has objdump's instructions: arm64, ARM and Thumb" {
	every_function arm64 pktparse shapes-O2 camsim
	every_function arm pktparse shapes-O2 shapes-Os
}

@test "every function has objdump's instructions: MIPS32 and MIPS16, in both byte orders" {
	every_function mips pktparse shapes-O2 shapes16-O2 shapes16-Os
	every_function mipsel pktparse pktparse-mips16 shapes-Os shapes16-O2 shapes16-Os
}

@test "the samples of every function add up to top's self count" {
	for fixture in {x86_64,i386,arm64,arm,mips,mipsel}/perf-fp arm/perf-dwarf-shapes-Os \
		arm/simpleperf-dwarf mips/perf-dwarf-shapes16-Os mipsel/perf-dwarf-openwrt; do
		import_fixture "$fixture" >/dev/null 2>&1
		json '.rows[] | select(.self_samples > 0) | [.function, .dso, .self_samples, .self_weight]' \
			top --user >selves
		annotate_all --user | jq -c '[.function, .dso, ([.rows[].samples] | add), ([.rows[].weight] | add)]' >sums
		is_empty "$(grep -vxFf selves sums)"
		equal "$(wc -l <sums)" "$(jq -r '.[0]' selves | sort -u | wc -l)"
	done
}

@test "what capstone cannot decode keeps its length and its samples" {
	[[ $(uname -m) == x86_64 ]] || skip "needs an x86 assembler"
	cat >code.s <<-'EOF'
		.globl _start; .type _start, @function
		_start: tilezero %tmm1; vpxorq -64(%rdi,%rdx), %ymm17, %ymm17; ret
		.size _start, . - _start
	EOF
	gcc -nostdlib -static code.s -o program
	function_instructions program | sample_file x86_64 "$PWD/program"
	equal "$(json '[.rows[] | [.bytes, .samples]]' annotate)" \
		'[["c4e27b49c8",1],["62e1f520ef4c17fe",1],["c3",1]]'
	[[ $(json '.rows[0].text' annotate) =~ ^(tilezero.*|.byte\ 0xc4,0xe2,0x7b,0x49,0xc8)$ ]]
	contains "$(json '.rows[1].text' annotate)" '(%rdi, %rdx)'
	contains "$(json '.rows[1].text' annotate --syntax intel)" '[rdi + rdx - 0x40]'
}

@test "literal pools and branch tables are found without mapping symbols" {
	local program=$DATA/arm/sysroot/opt/lab/shapes-Os
	mkdir stripped
	objcopy --wildcard --strip-symbol='$*' "$program" stripped/shapes-Os
	function_instructions "$program" >addresses
	for folder in "$(dirname "$program")" stripped; do
		sample_file arm "$folder/shapes-Os" <addresses
		for name in with_switch main descend; do json '.rows[] | [.address, .text]' annotate $name; done \
			>"$(basename "$folder").txt"
	done
	grep -q tbb lab.txt
	grep -q '\.word' lab.txt
	diff lab.txt stripped.txt
}

@test "calls have objdump's names" {
	for arch in x86_64 i386 arm64 arm; do
		local program=$DATA/$arch/sysroot/opt/lab/pktparse
		function_instructions "$program" | sample_file "$arch" "$program"
		objdump_listing "$program" --disassemble=main | awk '$2 ~ /^(call|blx?)$/ { print $1, $NF }' >wanted
		grep -q @plt wanted
		json '.rows[] | select(.text | test("^(call.?|blx?) ")) | "\(.address[2:]) <\(.target_name)>"' \
			annotate main | diff wanted -
	done
}

@test "MIPS calls through the GOT have the names that the source gives" {
	for program in shapes-O2 shapes16-O2; do
		local file=$DATA/mips/sysroot/opt/lab/$program
		function_instructions "$file" | sample_file mips "$file"
		equal "$(json '[.rows[].target_name | values] | sort' annotate with_switch)" \
			'["leaf_first_case","leaf_last_case"]'
		contains "$(json '[.rows[].target_name]' annotate main)" '"pthread_create"'
	done
}

@test "every instruction has addr2line's line and inlined calls" {
	for arch in x86_64 arm64 arm; do
		local program=$DATA/$arch/sysroot/opt/lab/shapes-O2
		function_instructions "$program" | sample_file "$arch" "$program"
		annotate_all | jq -r '.rows[] | select(.line) | .address as $at
			| if .inlined == [] then . else .inlined[] end | "\($at) \(.line)"' >got
		[[ $(cut -d' ' -f1 got | uniq -d | wc -l) -gt 10 ]]
		cut -d' ' -f1 got | uniq | addr2line -ai -e "$program" |
			awk '/^0x/ { at = $1; sub(/0x0*/, "0x", at); next } { sub(/.*:/, "", $1); print at, $1 }' | diff - got
	done
}

@test "MIPS16 in a binary without symbols is never shown as MIPS32" {
	import_fixture mipsel/perf-dwarf-openwrt
	objdump_listing "$DATA"/mipsel/staging_dir/*/*/opt/lab/flowstat | awk '{ print $1, $2 }' >wanted
	json '.rows[] | select(.text != "") | "\(.address[2:]) \(.text | split(" ")[0])"' \
		annotate '[unknown]' --dso flowstat >got
	[[ $(wc -l <got) -gt 20 ]]
	is_empty "$(grep -vxFf wanted got)"

	# Without the mode bit, nothing says which set it is.
	echo 4004d8 | sample_file mipsel "$DATA/mipsel/sysroot/opt/lab/flowstat"
	contains "$(json '.warnings[]' annotate)" "which instruction set"
	equal "$(json '[.rows[] | [.address, .text, .samples]]' annotate)" '[["0x4004d8","",1]]'
}

@test "a module's calls are named by their relocations" {
	local module=$DATA/x86_64/sysroot/lib/modules/6.1.0-59-amd64/extra/pagesim.ko start=0xffffffffc0000000
	printf '%x\n' $((start + 0x$(nm "$module" | awk '$3 == "sim_rx_refill" { print $1 }'))) |
		write_code_capture x86_64 kernel "${module#*/sysroot}" $start 0x4000 0 >perf.data
	pdb import --symfs "$DATA/x86_64/sysroot"
	objdump -dr --disassemble=sim_rx_refill "$module" |
		awk 'is_call && /R_X86_64/ { sub(/-0x4$/, "", $NF); print $NF } { is_call = /\tcall/ }' >wanted
	grep -q __fentry__ wanted
	json '.rows[] | select(.target == null) | select(.text | test("^call")) | .target_name' annotate | diff wanted -
}

@test "the kernel has code once symbolize gets its vmlinux, wherever KASLR put it" {
	echo 'volatile int sink; void work(void) { while (sink) sink--; } void _text(void) { work(); }' >kernel.c
	gcc -O1 -g -nostdlib -static -Wl,-e,work,-Ttext=0x1000000 kernel.c -o vmlinux
	local text
	text=0x$(nm vmlinux | awk '$3 == "_text" { print $1 }')
	echo 5000000 | write_code_capture "$(uname -m)" kernel '[kernel.kallsyms]_text' 0x5000000 \
		0x10000000 $((text + 0x4000000)) >perf.data
	pdb import
	contains "$(json '.warnings[]' annotate)" --vmlinux
	pdb symbolize --vmlinux vmlinux
	equal "$(json '.rows[].address[2:]' annotate work)" "$(objdump_listing vmlinux --disassemble=work | cut -f1)"
	equal "$(json '.rows[0] | [.samples, .line]' annotate work)" '[1,1]'
}
