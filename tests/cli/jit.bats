#!/usr/bin/env bats
# JIT code: jitdumps and maps, from a runtime of our own and from Node and Java, recorded now.

load common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	HOME=$PWD perf record -q -N -e cpu-clock true >/dev/null 2>&1 && [[ $(uname -m) == x86_64 ]] || return 0
	gcc -D_GNU_SOURCE -O1 -g -fno-omit-frame-pointer -o runtime "$BATS_TEST_DIRNAME/jit/runtime.c"
}

# record [PERF_OPTION...] COMMAND...
record() {
	[[ -e $BATS_FILE_TMPDIR/runtime ]] || skip "perf cannot record x86-64 here"
	HOME=$PWD PATH=$BATS_FILE_TMPDIR:$PATH perf record -q -N -e cpu-clock -F 999 -g "$@"
}

# jit_names: of the JIT functions with samples of their own.
jit_names() {
	json '[.rows[] | select(.self_samples > 0 and (.dso | test("^(perf|jit|jitted)-"))) | .function] | unique | join(" ")' top "$@"
}

# self_samples NAME [DB]
self_samples() {
	json "[.rows[] | select(.function == \"$1\") | .self_samples] | add" top "${@:2}"
}

# perf_counts CAPTURE: "COUNT NAME" for each function of `perf inject` that perf finds samples in.
perf_counts() {
	HOME=$PWD perf script -G -i "$1" -F ip,sym,dso | sed -n 's/^ *[0-9a-f]* \(.*\) (.*jitted-.*/\1/p' |
		sort | uniq -c | sed 's/^ *//'
}

@test "a jitdump names each sample by what was at its address then, as perf inject does" {
	printf 'start\nloop of first\nloop of second\n' >script.txt
	touch -d '1 hour ago' script.txt
	record -k mono runtime dump
	pdb import
	equal "$(jit_names)" 'first second'
	HOME=$PWD perf inject --jit -i perf.data -o injected.data
	perf_counts injected.data >counts
	equal "$(self_samples first) first" "$(grep first counts)"
	(($(self_samples second) > 2 * $(self_samples first)))

	rm jit-*.dump script.txt
	pdb symbolize
	equal "$(jit_names)" 'first second'
	equal "$(json '[.rows[].bytes] | join("") | gsub(" "; "")' annotate second)" 554889e5b900001000ffc975fc5dc3
	equal "$(json '.rows | max_by(.samples) | [.line, .source]' annotate second --by line)" '[3,"loop of second"]'
	equal "$(json '.rows | max_by(.samples) | .line' annotate first --by line)" 2
	contains "$(pdb export --format folded)" 'second_[j] '
}

@test "on another clock, a reused address is not guessed at" {
	record runtime dump
	run -0 pdb import
	contains "$output" 'record with -k mono'
	# Only `second` ever lay at the address that it was moved to.
	contains "$(jit_names)" second
	contains "$(jit_names)" '[unknown]'
	(($(self_samples second) < 340))
}

@test "a jitdump that is missing, cut off or another run's is reported" {
	record -k mono runtime dump
	local dump=(jit-*.dump) fix
	mkdir away && mv "${dump[0]}" away
	pdb import
	equal "$(jit_names)" '[unknown]'
	fix=$(json '.binaries[] | select(.kind == "jit") | .fix // empty' info)
	contains "$fix" "${dump[0]}"
	fix=${fix%%,*}
	eval "${fix/DIR/away}"
	equal "$(jit_names)" 'first second'

	# Another run's header.
	cp away/*.dump . && printf X | dd of="${dump[0]}" bs=1 seek=24 conv=notrunc status=none
	sed -i s/first/other/ "${dump[0]}"
	pdb symbolize
	equal "$(jit_names)" 'first second'

	head -c -10 away/*.dump >"${dump[0]}"
	run -0 pdb import
	contains "$output" 'skipped 1 record as damaged or cut off'
	equal "$(jit_names)" '[unknown] first second'
}

@test "the files of perf inject need no build ids, and count as JIT code" {
	record -k mono runtime dump
	HOME=$PWD perf inject --jit -i perf.data -o injected.data
	perf_counts injected.data >counts
	rm jit-*.dump
	# As perf 7.3 leaves it: the build ids are for other paths.
	perl -0777 -pe 'my $start = unpack("x40 Q<", $_) + unpack("x48 Q<", $_); substr($_, $start) =~ s/jitted-/absent-/g' \
		injected.data >bare.data
	pdb import bare.data
	equal "$(json '[.binaries[] | select(.dso | startswith("jitted")) | .status] | unique[]' info)" unverified
	equal "$(self_samples first) first" "$(grep first counts)"
	contains "$(pdb export --format folded)" 'first_[j] '
	mkdir away && mv jitted-* away
	equal "$(self_samples first bare.data --symfs away) first" "$(grep first counts)"

	printf 'node 41 [001] 1.0: 1 cycles:\n\t7f1080 JS:*total cart.js:3+0x7 (/opt/jitted-41-17.so)\n\n' >text
	contains "$(pdb export text --format folded)" '_[j] 1'
}

@test "a forked child is named from its own map, and then from its parent's" {
	record runtime fork
	equal "$(jit_names perf.data)" 'inherited worker_handler'
}

@test "JIT code in a memfd is named from the map" {
	record runtime memfd Shop.Cart::Total
	equal "$(jit_names perf.data)" Shop.Cart::Total
}

@test "inlined calls in a map's names become frames" {
	record runtime map 'Lshop/Cart;::total->Lshop/Item;::price' 'Lshop/Cart;::total->Lshop/Tax;::rate'
	pdb import
	equal "$(jit_names)" 'Lshop/Cart;::total'
	equal "$(jit_names --inline)" 'Lshop/Item;::price Lshop/Tax;::rate'
}

@test "a container's map, which has the inner pid, is known by the addresses that it covers" {
	record runtime container handler
	mkdir -p root/tmp
	mv perf-7.map root/tmp
	echo '1000 100 elsewhere' >root/tmp/perf-1.map
	equal "$(jit_names perf.data)" '[unknown]'
	equal "$(jit_names perf.data --symfs root)" handler
	equal "$(jit_names perf.data --symfs root/tmp/perf-7.map)" handler
	sed s/handler/rival/ root/tmp/perf-7.map >perf-8.map
	equal "$(jit_names perf.data)" rival
	equal "$(jit_names perf.data --symfs root)" '[unknown]'
}

@test "node --perf-prof needs no perf inject" {
	command -v node >/dev/null || skip "there is no node"
	cat >cart.js <<-'EOF'
		function total(n) {
		  let sum = 0;
		  for (let i = 0; i < n; i++) sum += Math.sqrt(i);
		  return sum;
		}
		const start = process.cpuUsage().user;
		while (process.cpuUsage().user < start + 300000) total(1000000);
	EOF
	touch -d '1 minute ago' cart.js
	record -k mono node --perf-prof cart.js
	pdb import
	lacks "$(jit_names)" '[unknown]'
	local name
	name=$(json '[.rows[] | select(.dso | startswith("jit-"))][0].function' top)
	contains "$name" cart.js
	equal "$(json '.rows | max_by(.samples) | [.line, .source]' annotate "$name" --by line)" \
		'[3,"  for (let i = 0; i < n; i++) sum += Math.sqrt(i);"]'
}

@test "ProGuard's mapping restores the names of a Java program" {
	command -v proguard >/dev/null || skip "there is no proguard"
	mkdir shop
	cat >shop/Main.java <<-'EOF'
		package shop;
		class Cart {
		  static double total(int n) { double s = 0; for (int i = 0; i < n; i++) s += Math.sqrt(i); return s; }
		  static double tax(Cart c, int n) { double s = 0; for (int i = 0; i < n; i++) s += 1.0 / (i + s); return s; }
		}
		public class Main {
		  static double sum;
		  public static void main(String[] a) { for (int i = 0; i < 400; i++) sum += Cart.total(100000) + Cart.tax(null, 100000); }
		}
	EOF
	javac --release 8 -d classes shop/Main.java
	proguard -injars classes -outjars small.jar -dontwarn -dontoptimize -dontpreverify -printmapping mapping.txt \
		-keep 'class shop.Main { public static void main(...); }'
	record java -Xverify:none -XX:-Inline -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -cp small.jar shop.Main
	mv "/tmp/perf-$(json '.rows[0].pid' top perf.data --by process).map" .
	pdb import
	lacks "$(jit_names)" Cart
	pdb symbolize --proguard-mapping mapping.txt
	contains "$(jit_names)" 'double shop.Cart.total(int)'
	contains "$(jit_names)" 'double shop.Cart.tax(shop.Cart, int)'
	equal "$(jit_names perf.data --proguard-mapping mapping.txt)" "$(jit_names)"
	pdb symbolize
	equal "$(jit_names perf.data --proguard-mapping mapping.txt)" "$(jit_names)"
}

@test "a mapping's overloads, inlined calls and moved methods, in each form of name" {
	cat >mapping.txt <<-'EOF'
		# compiler: R8
		shop.Cart -> a.b:
		    int count -> c
		    1:3:int shop.Item.price():10:12 -> c
		    1:3:int total():20 -> c
		    4:4:int total():21:21 -> c
		    void add(shop.Cart) -> d
		    void remove(int) -> d
		    1:2:void shop.Tax.rate():5:6 -> e
	EOF
	printf '%s 1\n' a.b.c a.b.d 'void a.b.d(a.b)' a/b.e 'a.b.<init>' a.z.c >stacks
	local wanted='["a.z.c","shop.Cart.<init>","shop.Cart.add|remove","shop.Cart.total","shop/Tax.rate","void shop.Cart.add(shop.Cart)"]'
	equal "$(json '[.rows[].function] | sort' top stacks --proguard-mapping mapping.txt)" "$wanted"
	{ printf '\xef\xbb\xbf\r\n' && sed 's/$/ \r/; s/^    /\t/' mapping.txt; } | gzip >saved.gz
	equal "$(json '[.rows[].function] | sort' top stacks --proguard-mapping saved.gz)" "$wanted"
	run -1 pdb import stacks --proguard-mapping stacks
	contains "$output" '--proguard-mapping stacks: line 1 is neither'
}
