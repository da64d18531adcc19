#!/usr/bin/env bats
# What is read from one binary, against binutils.

load ../cli/common
load ../cli/symbols

instructions() {
	objdump -d -j .text "$1" | awk '/^ +[0-9a-f]+:\t.*\t/ { sub(":", "", $1); print $1 }'
}

# Both print "ADDRESS FRAME..." for the addresses that have a line; callers are named too.
our_chains() {
	name_addresses "$@" | awk -F'\t' '$4 ~ /:[1-9]/ {
		line = $1
		for (i = 3; i < NF; i += 2) line = line " " (i + 1 < NF ? $i "@" : "") $(i + 1)
		print line }'
}

addr2line_chains() {
	addr2line -aif -e "$1" | c++filt | sed 's/ (discriminator.*//' | awk '
		function flush() { if (known) print line " " place }
		/^0x/ { flush(); sub(/^0x0*/, ""); line = $0; place = ""; next }
		{ if (place) line = line " " name "@" place
		  first = !place; name = $0; getline place
		  if (first) known = place ~ /:[1-9]/ }
		END { flush() }'
}

# agrees FILE [REFERENCE]
agrees() {
	instructions "${2:-$1}" >addresses
	addr2line_chains "${2:-$1}" <addresses >wanted
	grep -q @ wanted
	our_chains "$1" <addresses | diff - wanted
}

# stubs_agree FILE [REFERENCE]
stubs_agree() {
	objdump -d "${2:-$1}" | sed -n 's/^0*\([0-9a-f]*\) <\([a-z_]*@plt\)>:$/\1\t\2/p' |
		grep -v "${IGNORED:-^$}" >wanted
	[[ -s wanted ]]
	cut -f1 wanted | name_addresses "$1" | cut -f1,2 | diff - wanted
}

@test "lines and inline frames agree with addr2line in each DWARF version" {
	for flags in -gdwarf-2 -gdwarf-4 -gdwarf-5 -no-pie; do
		build prog -O2 "$flags"
		agrees prog
	done
}

@test "clang's output, which has no address ranges table, is read" {
	command -v clang || skip "clang is not installed"
	write_source 3
	clang -O2 -gdwarf-4 prog.c -o prog
	agrees prog
}

@test "compressed debug sections are read" {
	build prog
	for method in zlib zlib-gnu zstd; do
		objcopy --compress-debug-sections="$method" prog packed
		agrees packed prog
	done
}

@test "C++ names are c++filt's, in inline frames and lambdas too" {
	cat >prog.cpp <<-'EOF'
		volatile int sink;
		namespace outer {
		template <class T> struct box { T value; void put() const { sink = value; } };
		__attribute__((noinline)) void take(box<long> b, const char *) { b.put(); }
		}
		int (*volatile call)(int);
		void make() { call = [](int n) { outer::box<int>{ n }.put(); return n; }; }
		int main(int n, char **v) { outer::take({ n }, *v); }
	EOF
	g++ -O1 -g prog.cpp -o prog
	nm -S prog | awk 'NF == 4 && $3 ~ /[Tt]/ { sub(/^0*/, "", $1); print $1 "\t" $4 }' | c++filt >wanted
	cut -f1 wanted | name_addresses prog | cut -f1,2 | diff - wanted
	instructions prog | name_addresses prog >got
	contains "$(grep -F 'outer::take' got)" $'\touter::box<long>::put() const\t'
	contains "$(grep lambda got)" $'\touter::box<int>::put() const\t'
}

@test "the lines of a discarded function do not cover real code" {
	write_source 3
	{ echo 'void unused(void) {'; yes 'sink++;' | head -2000; echo '}'; } >>prog.c
	gcc -O1 -g -ffunction-sections -Wl,--gc-sections prog.c -o prog
	instructions prog | name_addresses prog | awk -F'\t' '$2 == "hidden" { print $NF }' >got
	equal "$(sed 's/.*://' got | sort -u | xargs)" "10 11"
}

@test "the answers do not depend on the number of threads" {
	for i in $(seq 12); do
		echo "static inline int g(int n) { return n * $i + 1; } int f$i(int n) { return g(n) ^ 5; }" >"u$i.c"
	done
	gcc -O2 -g -shared u*.c -o lib.so
	agrees lib.so
	our_chains lib.so 5 <addresses | diff - wanted
}

@test "PLT stubs have objdump's names in each layout" {
	for flags in -Wl,-z,lazy -Wl,-z,now -Wl,-z,ibtplt -no-pie; do
		build prog "$flags"
		stubs_agree prog
	done
}

@test "ARM and arm64 stubs are named in the order of their relocations" {
	for layout in 'arm 20 12' 'arm64 32 16'; do
		read -r arch header size <<<"$layout"
		file=$DATA/$arch/sysroot/opt/lab/pktparse
		start=0x$(readelf -SW "$file" | sed -n 's/.* \.plt *PROGBITS *\([0-9a-f]*\).*/\1/p')
		readelf -rW "$file" | awk '/JUMP_SLOT/ { sub(/@.*/, "", $5); print $5 "@plt" }' >wanted
		for i in $(seq "$(wc -l <wanted)"); do
			printf '%x\n' $((start + header + i * size - 1))
		done | name_addresses "$file" | cut -f2 | diff - wanted
	done
}

@test "MIPS stubs are named, in both byte orders" {
	for file in "$DATA"/mips{,el}/sysroot/opt/lab/pktparse; do
		readelf --dyn-syms -W "$file" | awk '$7 == "UND" && $2 !~ /^0*$/ {
			sub(/^0*/, "", $2); sub(/@.*/, "", $8); print $2 "\t" $8 "@plt" }' >wanted
		[[ -s wanted ]]
		cut -f1 wanted | name_addresses "$file" | cut -f1,2 | diff - wanted
	done
}

@test "without section headers, exported functions and stubs keep their names" {
	for style in gnu sysv; do
		build prog "-Wl,--hash-style=$style"
		cp prog bare
		drop_section_headers bare
		for name in exported main hidden; do address_of prog "$name"; done >addresses
		equal "$(name_addresses bare <addresses | cut -f2 | xargs)" "exported main ??"
		IGNORED=finalize stubs_agree bare prog
	done
}

@test "MiniDebugInfo names what is not exported" {
	build prog
	objcopy --only-keep-debug prog mini
	objcopy -S --keep-symbol hidden mini
	xz mini
	objcopy -S --add-section .gnu_debugdata=mini.xz prog small
	for name in exported hidden; do address_of prog "$name"; done >addresses
	equal "$(name_addresses small <addresses | cut -f2 | xargs)" "exported hidden"
}

@test "a symbol without a size ends with its section" {
	printf '.section one,"ax"\nopen: .zero 8\n.section two,"ax"\n.zero 8\n' >lib.s
	gcc -shared -nostdlib lib.s -o lib.so
	start=$(address_of lib.so open)
	equal "$(printf '%x\n' $((start + 7)) $((start + 8)) | name_addresses lib.so | cut -f2 | xargs)" "open ??"
}

@test "an exported label does not name the stripped code after it" {
	printf '.text\n.globl marker\nmarker: .zero 8\nlocal: .zero 8\n' >lib.s
	gcc -shared -nostdlib lib.s -o lib.so
	address_of lib.so local >address
	strip lib.so
	equal "$(name_addresses lib.so <address | cut -f2)" "??"
}

# build_split COMPILER OPTION...: `whole` and `split` have the same code, from two units.
build_split() {
	local compiler=$1 unit
	shift
	write_source 3
	sed 's/\bmain\b/second/; s/^\(volatile int sink\)/extern \1/' prog.c >other.c
	for unit in prog other; do
		"$compiler" -O2 -g "$@" -c "$unit.c" -o "whole-$unit.o"
		"$compiler" -O2 -g -gsplit-dwarf "$@" -c "$unit.c"
	done
	cc -z muldefs whole-prog.o whole-other.o -o whole
	cc -z muldefs prog.o other.o -o split
}

@test "split DWARF gives the same inline frames, from .dwo files or from a package" {
	local compiler version
	for compiler in gcc clang; do
		for version in 4 5; do
			build_split "$compiler" "-gdwarf-$version"
			instructions whole >addresses
			our_chains whole <addresses >wanted
			grep -q @ wanted
			our_chains split <addresses | diff - wanted
			# The two makers of packages each read only some of what compilers write.
			case $compiler$version in
			gcc4) dwp -e split ;;
			clang*) llvm-dwp -e split -o split.dwp ;;
			*) continue ;;
			esac
			rm ./*.dwo
			our_chains split <addresses | diff - wanted
			rm split.dwp
			lacks "$(our_chains split <addresses)" @
		done
	done
}
