#!/usr/bin/env bats
# Names and comparisons, on programs that real compilers build and real runtimes run.

load common
load diff

SOURCES=$BATS_TEST_DIRNAME/languages

# record NAME COMMAND...: leaves NAME.db, or skips the test.
record() {
	local name=$1
	shift
	HOME=$PWD perf record -q -N -e cpu-clock:u -F 3999 -g -o "$name.data" "$@" >/dev/null 2>&1 ||
		skip "perf cannot record here"
	pdb import "$name.data" -o "$name.db" 2>/dev/null
}

# record_cpp NAME [OPTION...]
record_cpp() {
	local name=$1
	shift
	mkdir "$name"
	g++ -O1 -g -fno-omit-frame-pointer "$@" "$SOURCES/shop.cpp" -o "$name/shop"
	record "$name" "$name/shop"
}

# record_js NAME FILE
record_js() {
	# shellcheck disable=SC2016
	record "$1" sh -c 'echo $$ >pid && exec node --perf-basic-prof --interpreted-frames-native-stack \
		--no-turbo-inlining "$0"' "$2"
	rm -f "/tmp/perf-$(<pid).map"
}

# shown ARGUMENT...: the first column of text in each row of a table.
shown() {
	pdb "$@" --format markdown | awk -F' \\| ' '/^\| ---/ { on = 1; next }
		on && /^\|/ { print $(NF - 1) }' | sed 's/\\\(.\)/\1/g; s/&lt;/</g; s/&gt;/>/g; s/&amp;/\&/g'
}

# labels ARGUMENT...: what the frames of a flame graph read.
labels() {
	pdb flame "$@" | sed -n 's,.*</title>.*<text [^>]*>\([^<]*\)</text>.*,\1,p' |
		sed 's/&lt;/</g; s/&gt;/>/g; s/&amp;/\&/g' | sort -u
}

# Each row's name differs, and `callers` and --focus find that very row by it.
check_typed_back() {
	local database=$1 dso=$2 name row=0
	pdb top "$database" --dso "$dso" --limit 8 --format json >top.json
	shown top "$database" --dso "$dso" --limit 8 >names
	[[ -s names ]]
	is_empty "$(sort names | uniq -d)"
	while IFS= read -r name; do
		equal "$(json '[.function, .file, .self_samples]' callers "$name" "$database" --dso "$dso")" \
			"$(jq -c ".rows[$row] | [.function, .file, .self_samples]" top.json)"
		(($(json .samples top "$database" --dso "$dso" --focus "$name") >= \
			$(jq ".rows[$row].total_samples" top.json)))
		row=$((row + 1))
	done <names
}

# verdicts BEFORE AFTER: "function verdict" for each of the program's rows that is slower or moved.
# How fast a loop runs depends on where it lies, so only a doubling counts.
verdicts() {
	json '[.rows[] | select(.verdict == "slower" or .verdict == "moved") |
		"\(.function) \(.verdict)"] | sort | join(", ")' diff "$@" --min-change 150
}

passes() {
	pdb diff "$@" --min-change 150 --fail-above 150 >/dev/null
}

@test "C++ names are short and distinct, and can be typed back" {
	record_cpp plain
	run -0 shown top plain.db --dso shop
	for name in shop::total shop::lookup 'shop::add(int)' 'shop::add(string const&)' 'shop::operator<' \
		'shop::store(double const&)' 'shop::store(map<string, int> const&)' 'shop::checkout::{lambda#2}'; do
		grep -qxF "$name" <<<"$output"
	done
	contains "$(pdb top plain.db --full-names)" 'void shop::store<double>(double const&)'
	lacks "$(pdb top plain.db)" 'char_traits'
	check_typed_back plain.db shop
	equal "$(json .function annotate 'add(int)' plain.db)" 'shop::add(int)'

	contains "$(labels plain.db --width 8000)" 'shop::operator<'
	labels plain.db --width 700 --root none >frames
	grep -q '…$' frames
	while IFS= read -r name; do
		run pdb callers "$name" plain.db
		[[ $name == all ]] || lacks "$output" 'no function'
	done <frames

	run -1 pdb callers shop::add plain.db
	equal "$output" "pdb: 'shop::add' could be any of these 2 functions:
  shop::add(int)
  shop::add(string const&)"
	run -1 pdb callers lokup plain.db
	equal "$output" "pdb: no function 'lokup'; did you mean 'shop::lookup'?"
}

@test "a C++ edit that only moves cost passes the gate, and new work fails it" {
	record_cpp plain
	record_cpp edited -DTHIRD_LAMBDA -DBY_REFERENCE -DRENAMED
	passes plain.db edited.db
	run -0 verdicts plain.db edited.db
	lacks "$output" slower
	contains "$output" 'shop::checkout()::{lambda()#2}::operator()() const moved'
	contains "$output" 'shop::total() moved, shop::total_price() moved'
	equal "$(row 'shop::lookup(shop::Key const&)' .presence plain.db edited.db)" both

	record_cpp extracted -DEXTRACTED
	passes plain.db extracted.db
	passes extracted.db plain.db
	contains "$(verdicts plain.db extracted.db)" 'shop::add_tax() moved'

	record_cpp more -DNEW_WORK
	run -3 pdb diff plain.db more.db --fail-above 150
	contains "$output" 'over --fail-above 150%: shop::audit:'
}

@test "statics of one name are rows of their own, and free is free" {
	cc -O1 -g -fno-omit-frame-pointer -c "$SOURCES/statics.c" -o parse.o
	cc -O1 -g -fno-omit-frame-pointer -DSECOND "$SOURCES/statics.c" parse.o -o statics
	record statics ./statics
	equal "$(json '[.rows[] | select(.function == "step") | .file | sub(".*/"; "")] | sort' \
		top statics.db)" '["statics.c","store.c"]'
	check_typed_back statics.db statics
	contains "$(json .file annotate 'step (store.c)' statics.db)" store.c
	run -1 pdb callers step statics.db
	contains "$output" $'\n  step (statics.c)\n  step (store.c)'
	equal "$(json '[.rows[] | select(.function == "step") | .presence]' diff statics.db statics.db)" \
		'["both","both"]'
	equal "$(json '[.rows[].function | select(test("^c?free$"))]' top statics.db)" '["free"]'
}

@test "Rust names lose their hashes in either mangling" {
	command -v rustc || skip "rustc is not installed"
	local mangling
	for mangling in '' -Csymbol-mangling-version=v0; do
		rustc -O -Cdebuginfo=1 -Cforce-frame-pointers=yes ${mangling:+"$mangling"} "$SOURCES/shop.rs"
		record rust ./shop
		equal "$(shown top rust.db --limit 3 | sort | paste -sd' ')" \
			'shop::cart::Cart::price shop::cart::total shop::tax::add'
		check_typed_back rust.db shop
		labels rust.db --width 500 >frames
		grep -q total frames
		run -1 grep -E '^…?h[0-9a-f]{4}|[0-9a-f]{12}' frames
	done
	run -1 pdb callers 'total::{closure#0}' rust.db
	contains "$output" 'is only inlined, mostly in shop::cart::total'
}

@test "Rust closures with line tables only are told apart by their files" {
	rustc -Cdebuginfo=line-tables-only --version >/dev/null 2>&1 || skip "rustc is older than 1.71"
	rustc -O -Cdebuginfo=line-tables-only -Cforce-frame-pointers=yes "$SOURCES/shop.rs"
	record rust ./shop
	equal "$(json '[.rows[] | select(.function == "{closure#0}" and .total_samples > 9) |
		.file | sub(".*/"; "")] | map(select(. == "shop.rs" or . == "tax.rs")) | sort' \
		top rust.db --inline)" '["shop.rs","tax.rs"]'
	contains "$(json '.callers[0].function' callers '{closure#0} (tax.rs)' rust.db --inline)" tax::add
}

@test "Go names keep their package and type" {
	GOCACHE=$BATS_SUITE_TMPDIR/go go build -o shop "$SOURCES/shop.go"
	record go ./shop
	run -0 shown top go.db --sort total
	grep -qxF main.work <<<"$output"
	check_typed_back go.db shop
	equal "$(json .function callers work go.db)" main.work
}

@test "Java names keep their end, and overloads their parameters" {
	javac -d . "$SOURCES/Shop.java"
	# shellcheck disable=SC2016
	record java sh -c 'echo $$ >pid && exec java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit \
		-XX:+PreserveFramePointer -XX:-Inline -Xbatch -cp . com.example.shop.Shop'
	rm -f "/tmp/perf-$(<pid).map"
	equal "$(shown top java.db --limit 0 | grep Shop.total | sort | paste -sd' ')" \
		'com.example.shop.Shop.total(String, long[]) com.example.shop.Shop.total(int)'
	check_typed_back java.db "perf-$(<pid).map"
	equal "$(json .function callers 'Shop.total(int)' java.db)" 'void com.example.shop.Shop.total(int)'
}

@test "a JavaScript function is one row in all its tiers, wherever its line moves" {
	cp "$SOURCES/shop.js" shop.js
	record_js before shop.js
	equal "$(json '[.rows[] | select(.function | test("total .*shop.js"))] | length' top before.db)" 1
	(($(pdb export before.db --format folded | grep -o '[~^*]total [^;]*js' | sort -u | wc -l) > 1))
	shown top before.db | grep -qxF 'total (shop.js:3)'
	check_typed_back before.db "perf-$(<pid).map"

	sed -i '1i // A comment.' shop.js
	record_js after shop.js
	passes before.db after.db --focus shop.js
	equal "$(json '[.rows[] | select(.function | test("total .*shop.js")) | .presence]' \
		diff before.db after.db)" '["both"]'
}
