#!/usr/bin/env bats
# make install, uninstall and dist, and the man page and completions that they deliver.

load common

# The build may have been made with other flags, so nothing is compiled or linked again.
run_make() {
	MAKEFLAGS='' make -s -C "$ROOT" -o "$BUILD/pdb" -o "$BUILD/fill-template" BUILD="$BUILD" "$@"
}

long_options() {
	pdb "$1" --help | grep -oP '^  (-\w, )?\K--[\w-]+' || true
}

# As one line, without overstrikes.
render_man_page() {
	mandoc -T ascii -O width=1000 "$1" | sed 's/.\x08//g' | tr -s ' \n' ' '
}

sorted_words() {
	tr ' ' '\n' <<<"$1" | sed 's|[=/]$||; /^$/d' | LC_ALL=C sort -u | paste -sd ' '
}

# completions SHELL LINE...: types each line into an interactive shell, with the completions that
# are installed in ./usr, and prints a line of all that it offers there.
completions() {
	local shell=$1 home=$BATS_TEST_TMPDIR line typed
	shift
	cat >"$home/.bashrc" <<-'END'
		source /usr/share/bash-completion/bash_completion
		bind '"\C-t": insert-completions'
	END
	cat >"$home/.zshrc" <<-'END'
		fpath=(~/usr/share/zsh/site-functions $fpath)
		autoload compinit && compinit -u
		zle -C insert-all complete-word _generic
		zstyle ':completion:insert-all::::' completer _all_matches _complete
		zstyle ':completion:insert-all:*' insert true
		bindkey -e && bindkey '^T' insert-all
	END
	: >"$home/typed"
	{
		printf '%s\024\001echo \005 >>~/typed\n' "$@"
		echo exit
	} | HOME=$home ZDOTDIR=$home XDG_DATA_DIRS=$home/usr/share TERM=xterm \
		timeout 60 script -qec "$shell -i" /dev/null >/dev/null
	for line; do
		read -r typed
		sorted_words "${typed#"${line% *}"}"
	done <"$home/typed"
}

# offers SHELL [LINE WORDS]...
offers() {
	local shell=$1 lines=() wanted=()
	shift
	while (($#)); do
		lines+=("$1")
		wanted+=("$(sorted_words "$2")")
		shift 2
	done
	diff <(printf '%s\n' "${wanted[@]}") <(completions "$shell" "${lines[@]}")
}

check_completions() {
	local shell=$1 command cases=() files='a.db b.data sysroot'
	run_make PREFIX="$PWD/usr" install
	mkdir -p work/sysroot && cd work && touch a.db b.data || return
	for command in $(command_names); do
		cases+=("pdb $command --" "$(long_options "$command") --help")
	done
	offers "$shell" "${cases[@]}" \
		'pdb ' "$(command_names) help" \
		'pdb s' 'sched spans sql symbolize' \
		'pdb help ca' callers \
		'pdb --v' --version \
		'pdb top --sort ' 'self total' \
		'pdb top --format ' 'table json csv markdown' \
		'pdb export --format ' 'folded pprof speedscope csv trace-event db' \
		'pdb top --format=j' --format=json \
		'pdb leaks --preset p' 'page-pool pages percpu' \
		'pdb import --arch m' 'mips mips64' \
		'pdb top ' "$files" \
		'pdb top --kernel -e kmem:kfree a' a.db \
		'pdb top --comm a' a \
		'pdb top a.db b' b \
		'pdb flame -o a' a.db \
		'pdb import --symfs ' sysroot \
		'pdb import a.db b.data a' a.db \
		'pdb diff a.db b' b.data \
		'pdb callers a' a \
		'pdb callers cam::run a' a.db \
		'pdb annotate a' a.db
}

@test "make install goes to /usr/local, and uninstall takes all of it back" {
	unset PREFIX
	run_make DESTDIR="$PWD/staged root" install
	cd "staged root/usr/local"
	contains "$(bin/pdb top "$DATA/x86_64/perf-fp/perf.data")" cpu-clock
	ls share/man/man1/pdb.1 share/bash-completion/completions/pdb share/zsh/site-functions/_pdb \
		share/doc/pdb/docs/recording.md
	run_make DESTDIR="$BATS_TEST_TMPDIR/staged root" uninstall
	is_empty "$(find . -type f -o -name pdb)"
}

@test "another program called pdb is neither replaced nor removed" {
	mkdir -p usr/bin
	echo "Python's debugger" >usr/bin/pdb
	for target in install uninstall; do
		run ! run_make PREFIX="$PWD/usr" "$target"
		contains "$output" "is another program; choose a name, as in PROGRAM=perfdb"
	done
	equal "$(find usr -type f -exec cat {} +)" "Python's debugger"
}

@test "under another name, the man page and the completions follow" {
	rm -rf "$BUILD/manual/perf-db"
	run_make PREFIX="$PWD/usr" PROGRAM=perf-db install
	usr/bin/perf-db --version
	is_empty "$(find usr -name '*pdb*')"
	local page
	page=$(render_man_page usr/share/man/man1/perf-db.1)
	contains "$page" "perf-db top --limit 20"
	contains "$page" "| perf-db import -"
	lacks "$page" "pdb top"
	offers bash 'perf-db top --so' --sort
	offers zsh 'perf-db top --so' --sort
	run_make PREFIX="$PWD/usr" PROGRAM=perf-db uninstall
	is_empty "$(find usr -type f)"
}

@test "the man page is valid, and has every line of every command's help" {
	run_make PREFIX="$PWD/usr" install
	is_empty "$(mandoc -T lint -W warning usr/share/man/man1/pdb.1 | grep -v 'missing date')"
	local page command line
	page=$(render_man_page usr/share/man/man1/pdb.1)
	for command in $(command_names); do
		while read -r line; do
			contains "$page" "${line#Usage: }"
		done < <(pdb "$command" --help | grep -vE ':$|^$' | tr -s ' ')
	done
	contains "$page" "$(pdb --version | cut -d ' ' -f 1,2)"
}

@test "bash completes commands, options, their values and files" {
	check_completions bash
}

@test "zsh completes commands, options, their values and files" {
	check_completions zsh
}

@test "make dist packs the last commit, which builds and installs without git" {
	[[ -e $ROOT/.git ]] || skip "this is not a git checkout"
	local release
	release=pdb-$(pdb --version | cut -d ' ' -f 2)
	run_make BUILD="$PWD" dist
	tar -xzf "$release.tar.gz"
	diff <(git -C "$ROOT" ls-tree -r --name-only HEAD | sort) \
		<(find "$release" ! -type d -printf '%P\n' | sort)
	env -u BUILD MAKEFLAGS='' make -s -j2 -C "$release" CFLAGS=-O0 LDFLAGS= PREFIX="$PWD/usr" install
	rm -r "$release"
	contains "$(usr/bin/pdb top "$DATA/x86_64/perf-fp/perf.data")" cpu-clock
}
