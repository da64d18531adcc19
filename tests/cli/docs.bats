#!/usr/bin/env bats
# The manual against the program. Every example is read from the page or the help that shows it.

load common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	local name
	for name in x86_64/perf-{fp,offcpu,server,server-system} mipsel/perf-{fp,fp-v2,kmem-dwarf} arm64/simpleperf-kgsl; do
		import_fixture "$name" -o "${name/\//-}.db"
	done
	"$DATA/counters/simulate" >memory.log
	printf 'app 7 1.0: 1000 %s:\n\t401000 main (/app)\n\n' cycles instructions cache-misses | pdb import - -o hardware.db
	pdb import --add mipsel-perf-fp.db mipsel-perf-fp.db --label firmware=2.0 --label device=ap-1 -o all.db
	pdb import --add mipsel-perf-fp-v2.db{,,} --label firmware=2.1 --label device=ap-2 -o all.db
	pdb import - -o own-events.db <<-'END'
		app-7 [000] .... 1.000000: buf_get: dev=1 handle=1 len=64
		app-7 [000] .... 2.000000: buf_get: dev=1 handle=2 len=32
		app-7 [000] .... 3.000000: buf_put: dev=1 handle=1 id=1
	END
}

# fixture_for PAGE EXAMPLE: the recording that an example speaks of.
fixture_for() {
	case "$1 $2" in
	*buf_get*) echo own-events ;;
	*--events*) echo hardware ;;
	grouping.md*usage* | grouping.md*--field*) echo arm64/simpleperf-kgsl ;;
	why* | "README.md pdb why"*) echo x86_64/perf-server ;;
	spans.md* | *"pdb spans"*) echo x86_64/perf-server ;;
	thread-states.md* | *"pdb sched"* | *"pdb why"* | *--why*) echo x86_64/perf-server-system ;;
	*off-cpu*) echo x86_64/perf-offcpu ;;
	*kmalloc* | *slab* | *--concat*) echo mipsel/perf-kmem-dwarf ;;
	*leaks* | *sql* | *Thread*) echo arm64/simpleperf-kgsl ;;
	*diff* | *--base*) echo mipsel/perf-fp ;;
	*) echo x86_64/perf-fp ;;
	esac
}

# stage FIXTURE EXAMPLE: makes the files that the example reads.
stage() {
	local folder=$DATA/$1 words word previous='' source
	ln -s "$DATA" "$ROOT/scripts" .
	mkdir -p docs/images
	cp "$BATS_FILE_TMPDIR/${1/\//-}.db" perf.db
	read -rd '' -a words <<<"perf.data $2" || true
	for word in "${words[@]}"; do
		case "$previous $word" in
		'--symfs '*) source=$folder/sysroot ;;
		'--kallsyms '*) source=$folder/kallsyms.xz ;;
		'--proguard-mapping '*) echo 'shop.Cart -> a.b:' >"$word" && source= ;;
		'--source-dir '*) source=$ROOT/scripts/capture/workloads ;;
		*' all.db') cp "$BATS_FILE_TMPDIR/all.db" . && source= ;;
		'-o '*) source= ;;
		'leaks after.db') source=$PWD/perf.db ;;
		*' after.db' | *' branch.db') source=$BATS_FILE_TMPDIR/mipsel-perf-fp-v2.db ;;
		*.db) source=$PWD/perf.db ;;
		*.log) source=$BATS_FILE_TMPDIR/memory.log ;;
		*.data | *.data.\*) source=$(echo "$folder"/perf.data*) ;;
		*) source= ;;
		esac
		previous=$word
		word=${word/\*/1}
		[[ -z $source || -e $word ]] || { mkdir -p "$(dirname "$word")" && ln -s "$source" "$word"; }
	done
}

# Stands in for the router.
ssh() {
	cat "$DATA/x86_64/perf-pipe/perf.data"
}

# examples <MARKDOWN: each pdb command, then the output that is shown for it, each ended by a NUL.
examples() {
	awk -v quote="'" '
		function flush() {
			if (command ~ /(^|\|[ \n]+)pdb [a-z]/)
				printf "%s%c%s%c", command, 0, shown, 0
			command = shown = ""
		}
		function unfinished(text) {
			return text ~ /[\\|]$/ || gsub(/"/, "", text) % 2 || gsub(quote, "", text) % 2
		}
		/^```/ { flush(); block = block ? "" : $0; next }
		block == "```console" && !sub(/^\$ /, "") { shown = shown $0 "\n"; next }
		block || /^    / {
			sub(/^ +/, "")
			sub(/(^| +)# .*/, "")
			if (unfinished(command)) {
				command = command "\n" $0
			} else {
				flush()
				command = $0
			}
			next
		}
		{
			flush()
			for (i = split($0, spans, "`") - 1; i > 0; i--)
				if (i % 2 == 0 && spans[i] !~ /^pdb [a-z]+$/) { command = spans[i]; flush() }
		}
		END { flush() }'
}

# has_options COMMAND TEXT: every --option in the text is in that command's help.
has_options() {
	local help option
	help=$(pdb "$1" --help)
	while read -r option; do
		grep -qE -- "^  (-., )?$option( |$)" <<<"$help" || { echo "pdb $1 has no $option"; return 1; }
	done < <(grep -oP -- '--[a-z-]+' <<<"$2")
}

# shows OUTPUT SHOWN: the shown lines are in the output, in order, whatever the columns' widths.
shows() {
	local rest line
	rest=$'\n'$(tr -s ' ' <<<"$1" | sed 's/^ //')$'\n'
	while read -r line; do
		[[ -n $line && $line != ... ]] || continue
		contains "$rest" $'\n'"$line"$'\n'
		rest=${rest#*$'\n'"$line"}
	done < <(tr -s ' ' <<<"$2")
}

# run_examples PAGE <MARKDOWN: adds to $count.
run_examples() {
	local example shown
	while IFS= read -rd '' -u 4 example && IFS= read -rd '' -u 4 shown; do
		echo "$1: $example"
		# Those need a server, and tests/fleet runs them.
		[[ $1 != fleet* && $example != *"pdb fleet"* ]] || continue
		# And those a terminal, which browse.bats has.
		if [[ $example == "pdb browse"* ]]; then
			has_options browse "$example"
			continue
		fi
		# A word in capitals, outside quotes, is a placeholder.
		if grep -qzP "\\A(?:'[^']*'|\"[^\"]*\"|[^'\"])*?[ [][A-Z]{2}" <<<"$example"; then
			has_options "$(cut -d ' ' -f 2 <<<"$example")" "$example"
			continue
		fi
		cd "$(mktemp -d -p "$BATS_TEST_TMPDIR")" || return
		stage "$(fixture_for "$1" "$example")" "$example"
		run --separate-stderr eval "$example"
		# shellcheck disable=SC2154 # run sets stderr
		[[ $status == 0 || ($status == 3 && $example == *--fail-*) ]] || equal "$stderr" "status 0"
		shows "$output" "$shown"
		count=$((count + 1))
	done 4< <(examples)
}

@test "the examples of the README and the manual work, and print what is shown" {
	local page count=0
	for page in "$ROOT"/README.md "$ROOT"/docs/*.md; do
		run_examples "${page##*/}" <"$page"
	done
	((count >= 40))
}

@test "the examples in the help work" {
	local command count=0
	for command in $(command_names); do
		run_examples "$command" < <(pdb "$command" --help | sed -n '/^Examples:/,/^$/s/^  /    /p')
	done
	((count >= 30))
}

@test "the manual's tables list only options that exist, and every command" {
	local pair command
	for pair in commands:top annotate:annotate diff:diff leaks:leaks flame-graphs:flame report:report thread-states:sched spans:spans counters:counters; do
		has_options "${pair#*:}" "$(grep -oP '^\| `--(\\\||[^|])*' "$ROOT/docs/${pair%:*}.md")"
	done
	for command in $(command_names); do
		contains "$(<"$ROOT/docs/commands.md")" "| \`pdb $command "
	done
}

# documents_keys PAGE ARGUMENT...
documents_keys() {
	local page name key keys
	page=$(for name in ${1//,/ }; do cat "$ROOT/docs/$name.md"; done)
	shift
	keys=$(json 'del(.warnings, .runs[]?.facts, .runs[]?.labels[]?, .rows[]?.labels[]?, .rows[]?.fields, .objects[]?.key) |
		[paths[] | strings] | unique[]' "$@")
	for key in $keys; do
		[[ $1 != diff ]] || key=${key#total_} key=${key#p50_} key=${key#mean_}
		[[ $page == *\`$key\`* || $page == *"\`${key}[]\`"* ]] || equal "$1 has the key $key" documented
	done
}

@test "the manual has every JSON key" {
	cd "$BATS_FILE_TMPDIR"
	local by
	documents_keys commands info mipsel-perf-kmem-dwarf.db
	documents_keys commands trace mipsel-perf-kmem-dwarf.db
	documents_keys commands,browse tree x86_64-perf-fp.db
	documents_keys commands callers crc32_frame x86_64-perf-fp.db
	for by in function dso thread process comm cpu context file line directory class package label:arch; do
		documents_keys commands,grouping top --by "$by" --hide write x86_64-perf-offcpu.db
	done
	documents_keys thread-states sched x86_64-perf-server-system.db
	documents_keys thread-states sched --list x86_64-perf-server-system.db
	documents_keys why why --span handle_request --slowest 3 x86_64-perf-server.db
	for by in --limit=0 --list --histogram; do
		documents_keys spans spans "$by" x86_64-perf-server.db
	done
	documents_keys spans diff --spans x86_64-perf-server.db x86_64-perf-server.db
	documents_keys counters counters memory.log
	documents_keys counters counters --list memory.log --limit 1
	documents_keys counters diff memory.log memory.log
	documents_keys commands,labels outliers all.db
	documents_keys diff diff mipsel-perf-fp.db mipsel-perf-fp-v2.db
	documents_keys leaks leaks --list arm64-simpleperf-kgsl.db
	documents_keys leaks leaks --by usage arm64-simpleperf-kgsl.db
	documents_keys annotate annotate x86_64-perf-fp.db
	documents_keys annotate annotate --by line x86_64-perf-fp.db
}

@test "the manual lists the columns of every SQL view" {
	local view columns
	import_fixture mips/perf-fp
	for view in labels runs events notes samples frames functions thread_states spans counters; do
		columns=$(grep "^| \`$view\`" "$ROOT/docs/sql.md" | cut -d '|' -f 4 | grep -oP '\w+(?=`)')
		equal "$columns" \
			"$(sqlite3 perf.db "SELECT name FROM pragma_table_info('$view')")"
	done
}
