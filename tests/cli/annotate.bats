#!/usr/bin/env bats
# pdb annotate: choosing the function, source text, the listing, and what the database keeps.

load common
load annotate

SOURCES=$ROOT/scripts/capture/workloads

# build_program: `program`, from src/work.c, with a sample at each instruction of `work`.
build_program() {
	mkdir -p src
	cat >src/work.c <<-'EOF'
		volatile int sink;
		void work(void) { sink = 1; /* MARK */ }
		int main(void) { work(); }
	EOF
	touch -d '1 hour ago' src/work.c
	gcc -O1 -g -fdebug-prefix-map="$PWD=${1:-$PWD}" src/work.c -o program
	objdump_listing program --disassemble=work | cut -f1 | sample_file "$(uname -m)" "$PWD/program"
}

@test "the default is the hottest function, and a lone operand may be the database" {
	import_fixture x86_64/perf-fp -o other.db
	equal "$(json .function annotate other.db)" "$(json '.rows[0].function' top other.db)"
	mv other.db perf.db
	touch acl_match
	equal "$(json .function annotate acl_match)" acl_match
	equal "$(json .function annotate checksum)" ip_checksum
}

@test "a name that cannot be annotated says why" {
	import_fixture x86_64/perf-fp
	run -1 pdb annotate json_
	contains "$output" json_parse_value
	contains "$output" json_scan_string
	run -1 pdb annotate crc32_frmae
	contains "$output" "did you mean 'crc32_frame'"
	run -1 pdb annotate acl_match --focus crc32_frame
	contains "$output" "acl_match is in none of the stacks"
	run -1 pdb annotate crc32_shift_byte
	contains "$output" "inlined, mostly in crc32_frame"
	equal "$(json '[.rows[].samples] | add' annotate crc32_shift_byte --inline)" \
		"$(json '.rows[] | select(.function == "crc32_shift_byte").self_samples' top --inline)"
}

@test "filters apply, and runs of one program share a listing" {
	local folder=$DATA/mipsel/perf-dwarf-mips16
	pdb import "$folder/perf.data.xz" "$folder/perf.data.xz" --symfs "$folder/sysroot"
	equal "$(json '[.rows[] | [.address, .samples]]' annotate)" \
		"$(json '[.rows[] | [.address, 2 * .samples]]' annotate --run 2)"
}

@test "the source view has top's samples for each line" {
	import_fixture x86_64/perf-fp
	equal "$(json '[.rows[] | select(.samples > 0) | [.line, .samples]] | sort' annotate crc32_frame --by line)" \
		"$(json '[.rows[] | select(.function // "" | test("^crc32")) | select(.self_samples > 0)
			| [.line, .self_samples]] | sort' top --by line)"
	run pdb annotate crc32_frame --by line --source-dir "$SOURCES"
	contains "$output" "crc32_shift_byte(crc ^ *bytes++)"
	lacks "$output" movzbl
}

@test "the listing has source, inlined calls and loops" {
	import_fixture x86_64/perf-fp
	run pdb annotate crc32_frame --source-dir "$SOURCES"
	contains "$output" "↳ crc32_shift_byte: crc = (crc >> 1)"
	[[ $output =~ \ 1450\ [│\ ]*╭▸.*\ 1463\ [│\ ]*╰─\ +jne\ +1450 ]]
	lacks "$output" $'\e'
	run pdb annotate crc32_frame
	contains "$output" "pktparse.c:31 ↳ crc32_shift_byte"
	contains "$output" "--source-dir"
}

@test "on a terminal it has colour and fits" {
	import_fixture x86_64/perf-fp
	script -qec "stty cols 60; TERM=xterm NO_COLOR= pdb annotate --source-dir '$SOURCES'" /dev/null >screen
	grep -q $'\e\[1;31m' screen
	[[ $(sed -n '/Share/,/^.\?$/p' screen | sed 's/\x1b\[[0-9;]*m//g' | LC_ALL=C.UTF-8 wc -L) == 60 ]]
}

@test "a long function shows its hot regions, but all in JSON and with --full" {
	local program=$DATA/x86_64/sysroot/opt/lab/shapes-Os hot count
	objdump_listing "$program" --disassemble=printf_core | cut -f1 >addresses
	hot=$(sed -n 200p addresses) count=$(wc -l <addresses)
	echo "$hot" | sample_file x86_64 "$program"
	run pdb annotate
	contains "$output" " $hot "
	contains "$output" "--full"
	[[ ${#lines[@]} -lt 60 ]]
	equal "$(json '.rows | length' annotate --limit 1)" "$count"
	equal "$(pdb annotate --full | grep -cwFf addresses)" "$count"
	equal "$(pdb annotate --format csv | wc -l)" $((count + 1))
	contains "$(pdb annotate --format markdown)" "| 100.00% | 0x$hot |"
}

@test "source files are found by --source-dir and --source-map" {
	build_program /build/tree
	equal "$(json '.rows[0] | [.file, .line, .source]' annotate)" '["/build/tree/src/work.c",2,null]'
	for option in --source-dir=. --source-dir=src --source-map=/build/tree=. --source-map=/build/tree/src/=src; do
		contains "$(json '.rows[0].source' annotate $option)" MARK
	done
	equal "$(json '.rows[0].source' annotate --source-map=/build/tree/s=./s)" null
	run -2 pdb annotate --source-map nonsense
	run -1 pdb annotate --source-dir absent
}

# build_naming FILE: `program`, whose DWARF says that its source is FILE.
build_naming() {
	printf '#line 1 "%s"\nint main(void) { return 0; }\n' "$1" >named.c
	gcc -g named.c -o program
	function_instructions program | sample_file "$(uname -m)" "$PWD/program"
}

@test "source is read only beneath the allowed folders, and the advice reaches the rest" {
	local top=$PWD file option
	mkdir -p work/{.ssh,src} elsewhere work-too
	for file in work/{.secrets,.ssh/key,src/open.c} elsewhere/key work-too/key; do
		echo SECRET >"$file"
	done
	ln -s ../elsewhere/key work/link.c
	ln -s .secrets work/visible.c
	ln -s src work/.alias
	cd work
	for file in "$top"/work/{.secrets,.ssh/key,link.c,visible.c,.alias/open.c,../elsewhere/key} \
		"$top"/{elsewhere,work-too}/key .secrets; do
		echo "$file"
		build_naming "$file"
		equal "$(json '.rows[0] | [.line, .source]' annotate main)" '[1,null]'
		equal "$(json '.rows[0].source' annotate main --source-dir .)" null
		run -0 pdb report -o report.html
		lacks "$output" 'holds source'
		option=$(grep -oP 'pdb reads; \K.*(?= lets pdb read it)' <<<"$output")
		contains "$(pdb annotate main)" "$option"
		eval "set -- $option"
		equal "$(json '.rows[0].source' annotate main "$@")" SECRET
	done
	build_naming "$top/work/src/open.c"
	run -0 pdb report -o report.html
	contains "$output" "holds source lines of $(realpath src/open.c);"
	pdb import --symfs . --no-source
	equal "$(cd / && json '.rows[0].source' annotate main "$top/work/perf.db")" null
	build_naming /usr/include/stdio.h
	equal "$(json '.rows[0].source' annotate main)" "$(head -n 1 /usr/include/stdio.h)"
}

@test "a working folder may itself be hidden" {
	mkdir .cache
	cd .cache
	build_program
	contains "$(json '.rows[0].source' annotate)" MARK
}

@test "the database keeps the sampled functions' source, and an edit changes nothing" {
	build_program
	pdb annotate --by line --format json >before
	contains "$(jq -r '.rows[].source' before)" MARK
	grep -q MARK perf.db
	run -1 grep -q 'volatile int sink' perf.db
	sed -i '1i /* one line more */' src/work.c
	touch -d '1 hour' src/work.c
	pdb symbolize --symfs .
	pdb annotate --by line --format json | diff before -
	pdb annotate --by line --source-dir src --format json | diff before -
	rm src/work.c
	pdb annotate --by line --format json | diff before -
	pdb import --add perf.data --symfs .
	contains "$(json '.rows[].source' annotate --by line)" MARK
}

@test "a file that was edited between the build and the capture is shown only on request" {
	build_program
	touch -d '20 minutes ago' program
	sed -i '1i /* one line more */' src/work.c
	touch -d '10 minutes ago' src/work.c
	lacks "$(pdb import --symfs .)" source
	equal "$(json '.rows[0] | [.line, .source]' annotate)" '[2,null]'
	equal "$(json '.rows[0].source' annotate --source-dir .)" null
	eval "set -- $(pdb annotate | grep -oP 'may have moved; \K.*(?= shows it all the same)')"
	equal "$(json '.rows[0].source' annotate "$@")" 'volatile int sink;'
	contains "$(json '.warnings[]' annotate "$@")" "work.c is newer than the code"
}

@test "source goes into a database only from where it may be read, and makes it as private" {
	build_program
	chmod 644 perf.data
	contains "$(pdb import --symfs .)" 'sampled functions of 1 file'
	chmod 600 src/work.c
	pdb import --symfs . -o private.db
	equal "$(stat -c %a private.db)" 600
	pdb import --symfs . --no-source -o bare.db
	pdb symbolize bare.db --symfs .
	run -1 grep -q MARK bare.db
	mkdir elsewhere && cd elsewhere
	pdb import ../perf.data --symfs ..
	run -1 grep -q MARK perf.db
	pdb symbolize --symfs .. --source-dir ../src
	contains "$(json '.rows[0].source' annotate)" MARK
}

@test "only regular text files of bounded size are source, and their text stays text" {
	build_program
	pdb import --symfs . --no-source
	printf '\n\033[2J MARK\n' >src/work.c
	touch -d '1 hour ago' src/work.c
	contains "$(pdb annotate)" '\x1b[2J MARK'
	for replace in 'mkfifo' 'mkdir' 'ln -s /dev/zero' 'truncate -s 1G' 'cp program'; do
		rm -r src/work.c
		$replace src/work.c
		equal "$(json '.rows[0] | [.line, .source]' annotate)" '[2,null]'
	done
}

@test "it needs only the database, and symbolize keeps what it cannot better" {
	build_program
	pdb annotate --format json >before
	equal "$(jq -r .function before)" work
	strip -g program
	pdb symbolize --symfs .
	pdb annotate --format json | diff before -
	strip program
	pdb symbolize --symfs .
	rm program
	pdb symbolize
	pdb annotate --format json | diff before -
}

@test "symbolize adds the code and the lines that import lacked" {
	import_fixture arm/perf-fp -o whole.db
	import_fixture arm/perf-fp --no-lines
	run -1 pdb annotate --by line
	pdb import "$DATA"/arm/perf-fp/perf.data* -o bare.db
	contains "$(json '.warnings[]' annotate bare.db)" "pdb symbolize bare.db --symfs"
	equal "$(json '[.rows[].samples] | add' annotate bare.db)" "$(json '.rows[0].self_samples' top bare.db)"
	for database in perf.db bare.db; do
		pdb symbolize $database --symfs "$DATA/arm/sysroot"
		equal "$(json .rows annotate crc32_frame $database)" "$(json .rows annotate crc32_frame whole.db)"
	done
}

@test "text input has no code, and says so" {
	echo 'main;work 5' >stacks.folded
	equal "$(json '[.rows[] | [.address, .samples]]' annotate work stacks.folded)" '[[null,5]]'
	contains "$(pdb annotate work stacks.folded)" "only names"
}

@test "damaged code gives an error" {
	import_fixture x86_64/perf-fp -o good.db
	for change in "code SET bytes = NULL" "code SET size = size + 1" "code SET address = -2" \
		"code SET ranges = x''" "code SET ranges = x'0102'" "code SET ranges = x'007f'" \
		"code SET ranges = x'0002ffff0302'" "code SET places = x'01010101'" \
		"code SET places = x'00ff7f0101', lines = x'0001'" "code SET lines = x'00ff7f'" \
		"code SET targets = x'00000000'" "code SET targets = x'80'" "code_name SET text = NULL"; do
		cp good.db perf.db
		sqlite3 perf.db "UPDATE $change"
		reseal perf.db
		run -1 pdb annotate
		contains "$output" "the database is damaged: table code"
	done
}

@test "two builds of one function in a database are pointed out" {
	pdb import "$DATA"/x86_64/perf-dwarf-shapes-O2/perf.data* "$DATA"/x86_64/perf-dwarf-shapes-O2/perf.data* --symfs "$DATA/x86_64/sysroot"
	lacks "$(json .warnings annotate)" "different pieces"
	pdb import "$DATA"/{x86_64,i386}/perf-fp/perf.data* --symfs "$DATA/x86_64/sysroot" --symfs "$DATA/i386/sysroot"
	contains "$(json .warnings annotate crc32_frame)" "2 different pieces of code"
	lacks "$(json .warnings annotate crc32_frame --run 2)" "different pieces"
}

@test "a line's total is that of its callees too, also in a function with no samples of its own" {
	import_fixture x86_64/perf-fp --source-dir "$ROOT/scripts/capture/workloads"
	local callee
	for callee in link_layer net_layer app_layer; do
		equal "$(json "[.rows[] | select(.source // \"\" | contains(\"$callee(\")) | .total_samples] | add" \
			annotate rx_loop --by line)" "$(json .total_samples callers "$callee")"
		equal "$(json ".rows[] | select(.target_name == \"$callee\") | .total_samples" annotate rx_loop)" \
			"$(json .total_samples callers "$callee")"
	done
	equal "$(json '[.self_samples, .total_samples]' annotate main)" \
		"$(json '[.self_samples, .total_samples]' callers main)"
	contains "$(pdb annotate rx_loop --by line)" 'Self  Total'
}

@test "a recursive call counts each sample once" {
	import_fixture x86_64/perf-fp
	equal "$(json '[.rows[] | select(.target_name == "json_parse_value") | .total_samples] | max' annotate json_parse_value)" \
		"$(pdb export --weight samples | awk '/json_parse_value;json_parse_value/ { n += $NF } END { print n }')"
}
